import { Minus, Plus } from "lucide-react";
import { useState } from "react";
import { Button, MenuTrigger, Popover } from "react-aria-components";

import { request } from "../api/client";
import { useChange } from "../api/hooks";
import { LABEL_KINDS, type LabelKind } from "../asset/labelKinds";
import { LabelPicker } from "../asset/LabelPicker";
import { t } from "../i18n";
import { Checkbox } from "../ui/fields";
import { Problem } from "../ui/states";

interface Props {
  /** The ids of the assets that are listed, and of those among them that are ticked. */
  listed: string[];
  selected: string[];
  select: (ids: string[]) => void;
}

interface Edit {
  link: LabelKind["attach"];
  idOfLabel: () => Promise<string>;
}

/** Gives the ticked assets a label, or takes one off. It stops at the first that is refused. */
export function BulkEdit({ listed, selected, select }: Props) {
  const [progress, setProgress] = useState<{ done: number; total: number }>();
  const editing = useChange(async ({ link, idOfLabel }: Edit) => {
    setProgress({ done: 0, total: selected.length });
    const label = await idOfLabel();
    for (const [index, asset] of selected.entries()) {
      await request(link, { asset, label });
      setProgress({ done: index + 1, total: selected.length });
    }
  });

  const menu = (kind: LabelKind, isRemoving: boolean) => (
    <MenuTrigger key={kind.field}>
      <Button
        className="button"
        aria-label={t(isRemoving ? kind.remove : kind.add)}
        isDisabled={!selected.length || editing.isPending}
      >
        {isRemoving ? <Minus size={13} /> : <Plus size={13} />}
        {t(kind.title)}
      </Button>
      <Popover className="popover" placement="bottom start">
        <LabelPicker
          kind={kind}
          isRemoving={isRemoving}
          onPick={(idOfLabel) =>
            editing.mutate({ link: isRemoving ? kind.detach : kind.attach, idOfLabel })
          }
        />
      </Popover>
    </MenuTrigger>
  );
  return (
    <div className="padded stack tight bulk-edit">
      <div className="row wrap">
        <span className="grow">
          <Checkbox
            label={t("{{done}} of {{total}} selected", {
              done: selected.length,
              total: listed.length,
            })}
            checked={selected.length > 0 && selected.length === listed.length}
            onChange={({ target }) => select(target.checked ? listed : [])}
          />
        </span>
        {LABEL_KINDS.map((kind) => menu(kind, false))}
        {LABEL_KINDS.map((kind) => menu(kind, true))}
      </div>
      {progress && (
        <small role="status">{t("Done for {{done}} of {{total}} assets.", progress)}</small>
      )}
      <Problem error={editing.error} />
    </div>
  );
}
