import { CornerDownRight, Mail, Plus, X } from "lucide-react";
import { type MouseEvent, useState } from "react";
import { Button, MenuTrigger, Popover } from "react-aria-components";
import { Link } from "wouter";

import { request } from "../api/client";
import type { EditFragment } from "../api/generated/graphql";
import { useChange } from "../api/hooks";
import { useMay } from "../api/session";
import { removalOf, revert } from "../history/edits";
import { t } from "../i18n";
import { Problem } from "../ui/states";
import { TermStatus } from "./chips";
import type { Asset } from "./details";
import { type Label, LABEL_KINDS, type LabelKind } from "./labelKinds";
import { LabelPicker } from "./LabelPicker";
import { TagFlows } from "./TagFlows";

interface Props {
  asset: Asset;
  kind: LabelKind;
}

const nameOf = (label: Label) => label.displayName ?? label.name;

/** By the second click of a double click, another label may have moved under the pointer. */
function ignoreSecondClick(event: MouseEvent) {
  if (event.detail < 2 || !event.currentTarget.contains(event.target as Node)) return;
  event.preventDefault();
  event.stopPropagation();
}

export function Labels({ asset }: { asset: Asset }) {
  return (
    <div className="stack">
      {LABEL_KINDS.map((kind) => (
        <LabelList key={kind.field} asset={asset} kind={kind} />
      ))}
    </div>
  );
}

function LabelList({ asset, kind }: Props) {
  const labels: Label[] = asset[kind.field];
  const [removed, setRemoved] = useState<{ name: string; edit: EditFragment }>();
  const editing = useChange((edit: () => Promise<unknown>) => edit());
  const mayAttach = useMay("ATTACH");

  const attach = (idOfLabel: () => Promise<string>) =>
    editing.mutate(async () => {
      await request(kind.attach, { asset: asset.id, label: await idOfLabel() });
      setRemoved(undefined);
    });
  const detach = (label: Label) =>
    editing.mutate(async () => {
      await request(kind.detach, { asset: asset.id, label: label.id });
      const edit = await removalOf(asset.id, kind.edit, label.name);
      setRemoved(edit && { name: nameOf(label), edit });
    });
  const undo = (edit: EditFragment) =>
    editing.mutate(() => revert(edit).then(() => setRemoved(undefined)));

  return (
    <section className="stack tight" aria-label={t(kind.title)} onClickCapture={ignoreSecondClick}>
      <h2>{t(kind.title)}</h2>
      <div className="row wrap">
        {labels.map((label) => (
          <Chip key={label.id} asset={asset} kind={kind} label={label} detach={detach} />
        ))}
        {mayAttach ? (
          <MenuTrigger>
            <Button className="chip add" aria-label={t(kind.add)}>
              <Plus size={13} />
              {t("Add")}
            </Button>
            <Popover className="popover" placement="bottom start">
              <LabelPicker
                kind={kind}
                taken={labels.map(({ id }) => id)}

                onPick={attach}
              />
            </Popover>
          </MenuTrigger>
        ) : (
          !labels.length && <span className="muted">{t("None")}</span>
        )}
      </div>
      {labels.map(
        ({ id, email }) =>
          email && (
            <small key={id} className="row">
              <Mail size={12} />
              <a
                className="quiet-link"
                href={`mailto:${encodeURIComponent(email).replace("%40", "@")}`}
              >
                {email}
              </a>
            </small>
          ),
      )}
      {kind.field === "tags" && "tagFlows" in asset && (
        <TagFlows columnId={asset.id} flows={asset.tagFlows} />
      )}
      {removed && (
        <small role="status">
          {t("Removed {{name}}.", { name: removed.name })}{" "}
          <button className="link" onClick={() => undo(removed.edit)}>
            {t("Undo")}
          </button>
        </small>
      )}
      <Problem error={editing.error} />
    </section>
  );
}

function Chip({
  asset,
  kind,
  label,
  detach,
}: Props & { label: Label; detach: (label: Label) => void }) {
  const mayDetach = useMay(label.mask ? "UNMASK" : "DETACH");
  const name = nameOf(label);
  const flows = "tagFlows" in asset ? asset.tagFlows : [];
  const giver = flows.find(({ tag }) => tag?.id === label.id)?.inheritedFrom?.qualifiedName;
  const inherited = giver && t("Inherited from {{name}}", { name: giver });
  return (
    <span className="chip" title={inherited}>
      <Link className="row" href={kind.path(label)}>
        {kind.icon(label)}
        <span className="truncate">{name}</span>
        <TermStatus status={label.status} />
      </Link>
      {inherited ? (
        <CornerDownRight size={12} role="img" aria-label={inherited} />
      ) : (
        mayDetach && (
          <button aria-label={t("Remove {{name}}", { name })} onClick={() => detach(label)}>
            <X size={12} />
          </button>
        )
      )}
    </span>
  );
}
