// Forms are the browser's own, and are read when they are sent.

import { X } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { Dialog, Heading, Modal, ModalOverlay } from "react-aria-components";

import { useChange } from "../api/hooks";
import { t, word } from "../i18n";
import { IconButton } from "./controls";
import { Problem } from "./states";

/** A form's values, as the API takes them: what is blank is null. */
export function valuesOf(form: HTMLFormElement | null) {
  const data = new FormData(form ?? undefined);
  const verbatim = (name: string) => (data.get(name) ?? "") as string;
  const text = (name: string) => verbatim(name).trim();
  return {
    verbatim,
    text,
    optional: (name: string) => text(name) || null,
    checked: (name: string) => data.has(name),
    lines: (name: string) =>
      text(name)
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
  };
}

export type Values = ReturnType<typeof valuesOf>;

interface Labelled {
  label: string;
  hint?: string;
}

function Field({
  label,
  hint,
  control,
}: Labelled & { control: (ids: { id: string; "aria-describedby"?: string }) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Input({ label, hint, ...input }: Labelled & ComponentProps<"input">) {
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => <input autoComplete="off" {...ids} {...input} />}
    />
  );
}

export function TextArea({ label, hint, ...area }: Labelled & ComponentProps<"textarea">) {
  return (
    <Field label={label} hint={hint} control={(ids) => <textarea rows={3} {...ids} {...area} />} />
  );
}

export function Select({ label, hint, ...select }: Labelled & ComponentProps<"select">) {
  return <Field label={label} hint={hint} control={(ids) => <select {...ids} {...select} />} />;
}

export function EnumOptions({ values }: { values: readonly string[] }) {
  return values.map((value) => (
    <option key={value} value={value}>
      {word(value)}
    </option>
  ));
}

export function Checkbox({ label, ...input }: { label: string } & ComponentProps<"input">) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...input} />
      {label}
    </label>
  );
}

interface SheetProps {
  title: string;
  onClose: () => void;
  children?: ReactNode;
}

/** A panel over the side of the page. A click outside closes it, unless it holds a form. */
export function Sheet({
  title,
  onClose,
  isDismissable,
  children,
}: SheetProps & { isDismissable?: boolean }) {
  return (
    <ModalOverlay className="overlay" isOpen isDismissable={isDismissable} onOpenChange={onClose}>
      <Modal className="sheet">
        <Dialog className="stack">
          <header className="row spread">
            <Heading slot="title">{title}</Heading>
            <IconButton icon={X} label={t("Close")} onPress={onClose} />
          </header>
          {children}
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}

interface FormProps {
  submit: string;
  save: (values: Values) => Promise<unknown>;
  onClose: () => void;
  children?: ReactNode;
}

/** Closes once it has saved. If that fails it says why, and keeps what was typed. */
export function Form({ submit, save, onClose, children }: FormProps) {
  const saving = useChange(save);
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // A refetch may unmount this form before it ends, which would drop a callback to `mutate`.
        saving.mutateAsync(valuesOf(event.currentTarget)).then(onClose, () => undefined);
      }}
    >
      {children}
      <Problem error={saving.error} />
      <div className="row">
        <button className="button primary" disabled={saving.isPending}>
          {submit}
        </button>
        <button className="button" type="button" onClick={onClose}>
          {t("Cancel")}
        </button>
      </div>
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
