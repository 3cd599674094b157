import { CornerDownRight, Plus, X } from "lucide-react";
import { Button, MenuTrigger, Popover } from "react-aria-components";
import { Link } from "wouter";

import { request } from "../api/client";
import { useChange, usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Picker } from "../ui/Picker";
import { Loaded, Problem } from "../ui/states";
import type { Asset } from "./details";
import { createAndAttach, type Label, LABEL_KINDS, type LabelKind } from "./labelKinds";

interface Props {
  asset: Asset;
  kind: LabelKind;
}

type Edit = (edit: () => Promise<unknown>) => void;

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
  const editing = useChange((edit: () => Promise<unknown>) => edit());
  const mayAttach = useMay("ATTACH");
  return (
    <section className="stack tight" aria-label={t(kind.title)}>
      <h2>{t(kind.title)}</h2>
      <div className="row wrap">
        {labels.map((label) => (
          <Chip key={label.id} asset={asset} kind={kind} label={label} edit={editing.mutate} />
        ))}
        {mayAttach ? (
          <MenuTrigger>
            <Button className="chip add" aria-label={t(kind.add)}>
              <Plus size={13} />
              {t("Add")}
            </Button>
            <Popover className="popover" placement="bottom start">
              <Choices asset={asset} kind={kind} edit={editing.mutate} />
            </Popover>
          </MenuTrigger>
        ) : (
          !labels.length && <span className="muted">{t("None")}</span>
        )}
      </div>
      <Problem error={editing.error} />
    </section>
  );
}

function Chip({ asset, kind, label, edit }: Props & { label: Label; edit: Edit }) {
  const mayDetach = useMay("DETACH");
  const name = label.displayName ?? label.name;
  const flows = "tagFlows" in asset ? asset.tagFlows : [];
  const giver = flows.find(({ tag }) => tag?.id === label.id)?.inheritedFrom?.qualifiedName;
  const inherited = giver && t("Inherited from {{name}}", { name: giver });
  return (
    <span className="chip" title={inherited}>
      <Link className="row" href={kind.path(label)}>
        {kind.icon(label)}
        <span className="truncate">{name}</span>
      </Link>
      {inherited ? (
        <CornerDownRight size={12} role="img" aria-label={inherited} />
      ) : (
        mayDetach && (
          <button
            aria-label={t("Remove {{name}}", { name })}
            onClick={() => edit(() => request(kind.detach, { asset: asset.id, label: label.id }))}
          >
            <X size={12} />
          </button>
        )
      )}
    </span>
  );
}

function Choices({ asset, kind, edit }: Props & { edit: Edit }) {
  const all = usePages(kind.all, {}, (data) => data.labels, { all: true });
  const mayCreate = useMay("CREATE_LABEL");
  const attached = new Set(asset[kind.field].map(({ id }) => id));
  return (
    <Loaded answer={all}>
      {(labels) => (
        <Picker
          label={t(kind.add)}
          options={labels.filter(({ id }) => !attached.has(id))}
          render={(label) => (
            <>
              {kind.icon(label)}
              {label.name}
            </>
          )}
          onPick={(label) => edit(() => request(kind.attach, { asset: asset.id, label }))}
          onCreate={
            mayCreate ? (name) => edit(() => createAndAttach(kind, asset.id, name)) : undefined
          }
        />
      )}
    </Loaded>
  );
}
