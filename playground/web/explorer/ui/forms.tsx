// Forms are the browser's own, and are read when they are sent.

import { useMutation } from "@tanstack/react-query";
import type { ReactNode, SubmitEvent } from "react";

import { apiError, hasCode, Refusal } from "../api/client";
import { useChange } from "../api/hooks";
import { t } from "../i18n";
import { DraftContext, drafts, useDraft } from "./drafts";
import { Sheet, type SheetProps } from "./Sheet";
import { Problem } from "./states";
import type { Values } from "./values";

interface FormProps {
  /** What its draft is kept under: the same whenever the same thing is edited. */
  name: string;
  submit: string;
  /** A slow step that changes nothing. If the form is left meanwhile, nothing is saved. */
  check?: (values: Values) => Promise<unknown>;
  /** For what is saved already: its version now, and what to show if a colleague changed it. */
  saved?: { version: string; theirs?: ReactNode };
  save: (values: Values, version?: string) => Promise<unknown>;
  onClose: () => void;
  /** For a form whose result takes its place. */
  staysOpen?: boolean;
  children?: ReactNode;
}

const isStale = (error: Error | null) =>
  hasCode(error, "CONFLICT") && apiError(error)?.extensions.field === "version";

/** The gateway names the argument at fault. This names the field that it came from instead. */
function inWordsOf(form: HTMLFormElement | null, error: Error) {
  const { message, extensions } = apiError(error) ?? {};
  const path = extensions?.field;
  if (typeof path !== "string" || isStale(error) || !message?.startsWith(`${path}: `)) return error;
  const field = [...(form?.querySelectorAll<HTMLInputElement>("[name]") ?? [])].find(({ name }) =>
    `.${path}`.endsWith(`.${name}`),
  );
  field?.focus();
  const label = field?.labels?.[0]?.textContent;
  return new Refusal(message.replace(`${path}: `, () => (label ? `${label}: ` : "")));
}

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "center" });

/** Closes once it has saved. If that fails it says why, and keeps what was typed. */
export function Form({
  name,
  submit,
  check,
  saved,
  save,
  onClose,
  staysOpen,
  children,
}: FormProps) {
  const { form, restored, version, keep, values } = useDraft(name, saved?.version);
  const reword = (error: unknown) => Promise.reject(inWordsOf(form.current, error as Error));
  const checking = useMutation({ mutationFn: async (sent: Values) => check?.(sent).catch(reword) });
  const saving = useChange(async (sent: Parameters<typeof save>) => {
    await save(...sent).catch(reword);
    drafts.delete(name);
  });

  const conflict = isStale(saving.error) && saved;

  function send(event: SubmitEvent) {
    event.preventDefault();
    const sent = values();
    // The button that overrules a colleague carries the version that it was shown with.
    const read = event.submitter?.dataset.version ?? version;
    saving.reset();
    // A callback to `mutate` is dropped when the form has gone, and one to `then` is not.
    checking.mutate(sent, {
      onSuccess: () =>
        void saving
          .mutateAsync([sent, read])
          .then(staysOpen ? undefined : onClose, () => undefined),
    });
  }

  function cancel() {
    drafts.delete(name);
    checking.reset();
    onClose();
  }

  return (
    <form ref={form} className="stack" onInput={keep} onSubmit={send}>
      {restored && (
        <p className="notice" data-tone="info">
          {t("You typed this earlier, and it is not saved yet.")}
        </p>
      )}
      <DraftContext value={restored?.typed}>{children}</DraftContext>
      {conflict && (
        <div className="stack tight" ref={reveal}>
          <p className="notice" role="alert" data-tone="warn">
            {t("Someone changed this while you were editing, so nothing was saved.")}
          </p>
          {conflict.theirs}
        </div>
      )}
      <footer className="stack tight">
        {!conflict && <Problem error={checking.error ?? saving.error} />}
        <div className="row wrap">
          <button
            className="button primary"
            disabled={checking.isPending || saving.isPending || Boolean(conflict)}
          >
            {submit}
          </button>
          {conflict && (
            <button className="button" data-version={conflict.version}>
              {t("Save my changes anyway")}
            </button>
          )}
          {/* What has been sent cannot be called back. */}
          <button className="button" type="button" disabled={saving.isPending} onClick={cancel}>
            {t("Cancel")}
          </button>
        </div>
      </footer>
    </form>
  );
}

export function FormSheet({ title, ...form }: SheetProps & FormProps) {
  return (
    <Sheet title={title} onClose={form.onClose}>
      <Form {...form} />
    </Sheet>
  );
}
