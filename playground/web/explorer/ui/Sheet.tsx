import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Dialog, Heading, Modal, ModalOverlay } from "react-aria-components";

import { t } from "../i18n";
import { IconButton } from "./controls";

export interface SheetProps {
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
