import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Dialog, DialogTrigger, Heading, Modal, ModalOverlay } from "react-aria-components";

import { useChange } from "../api/hooks";
import { t } from "../i18n";
import { IconButton } from "./controls";
import { Problem } from "./states";

interface Props {
  question: string;
  /** What will happen, and what cannot be undone. */
  consequence: ReactNode;
  /** The words on the button that goes ahead. */
  answer: string;
  run: () => Promise<unknown>;
}

/** Asks before a change that is hard to take back. Its child is the button that opens it. */
export function Confirm({ children, ...props }: Props & { children: ReactNode }) {
  return (
    <DialogTrigger>
      {children}
      <ModalOverlay className="overlay">
        <Modal className="card padded confirm">
          <Dialog role="alertdialog" className="stack">
            {({ close }) => <Question {...props} close={close} />}
          </Dialog>
        </Modal>
      </ModalOverlay>
    </DialogTrigger>
  );
}

function Question({ question, consequence, answer, run, close }: Props & { close: () => void }) {
  const running = useChange(run);
  return (
    <>
      <Heading slot="title" className="headline">
        {question}
      </Heading>
      <p>{consequence}</p>
      <Problem error={running.error} />
      <fieldset className="row" disabled={running.isPending}>
        <button
          className="button danger"
          onClick={() => running.mutate(undefined, { onSuccess: close })}
        >
          {answer}
        </button>
        <button className="button" onClick={close}>
          {t("Cancel")}
        </button>
      </fieldset>
    </>
  );
}

export function Delete({ name, ...props }: { name: string } & Pick<Props, "consequence" | "run">) {
  return (
    <Confirm question={t("Delete {{name}}?", { name })} answer={t("Delete")} {...props}>
      <IconButton icon={Trash2} label={t("Delete {{name}}", { name })} />
    </Confirm>
  );
}
