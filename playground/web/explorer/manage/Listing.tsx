import { History, Pencil } from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import { Link } from "wouter";

import type { Action } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { usePanel, useViewState } from "../paths";
import { Card } from "../ui/Card";
import { Delete } from "../ui/Confirm";
import { AddButton, IconButton } from "../ui/controls";
import { Finder, mentions } from "../ui/Finder";
import { type Answer, Empty, Loaded } from "../ui/states";

/** More than this would be slow to draw, and typing finds the rest. */
const SHOWN = 200;

/** With no item, the form makes a new one. */
export interface EditorProps<Item> {
  item?: Item;
  onClose: () => void;
}

interface Props<Item> {
  title: string;
  lead: string;
  items: Answer<Item[]>;
  /** What else an item is found by. */
  otherNames?: (item: Item) => (string | null)[];
  add: { label: string; needs: Action };
  Editor: ComponentType<EditorProps<Item>>;
  mayEdit?: (item: Item) => boolean;
  remove?: {
    may: (item: Item) => boolean;
    consequence: string;
    run: (item: Item) => Promise<unknown>;
  };
  /** Buttons of the item's own. */
  actions?: (item: Item) => ReactNode;
  children: (item: Item) => ReactNode;
}

/** Named things to find, add, edit and delete. */
export function Listing<Item extends { id: string; name: string }>(props: Props<Item>) {
  const { title, lead, items, otherNames, add, Editor, mayEdit, remove, actions, children } = props;
  const [params] = useViewState();
  const [adding, editing] = [usePanel("add"), usePanel("edit")];
  const mayAdd = useMay(add.needs);
  const edited = items.data?.find((item) => item.id === editing.shown);

  const entry = (item: Item) => (
    <article key={item.id} className="item top entry" aria-label={item.name}>
      <div className="grow stack">{children(item)}</div>
      {actions?.(item)}
      {"version" in item && (
        <Link
          className="button icon"
          href={`/manage/history?subject=${item.id}`}
          aria-label={t("History of {{name}}", { name: item.name })}
          title={t("History")}
        >
          <History size={16} />
        </Link>
      )}
      {mayEdit?.(item) && (
        <IconButton
          icon={Pencil}
          label={t("Edit {{name}}", { name: item.name })}
          onPress={() => editing.open(item.id)}
        />
      )}
      {remove?.may(item) && (
        <Delete name={item.name} consequence={remove.consequence} run={() => remove.run(item)} />
      )}
    </article>
  );
  const tools = (
    <span className="row">
      <Finder param="find" label={t("Find")} />
      {mayAdd && <AddButton label={add.label} onClick={adding.open} />}
    </span>
  );
  return (
    <Card title={title} count={items.data?.length} actions={tools}>
      <p className="muted padded lead">{lead}</p>
      <Loaded answer={items}>
        {(all) => {
          const found = all.filter((item) =>
            mentions(params.get("find"), [item.name, ...(otherNames?.(item) ?? [])]),
          );
          if (!found.length)
            return <Empty title={t(all.length ? "Nothing matches" : "None yet")} />;
          return (
            <>
              {found.slice(0, SHOWN).map(entry)}
              {found.length > SHOWN && <p className="item muted">{t("Type to find the rest")}</p>}
            </>
          );
        }}
      </Loaded>
      {adding.shown && <Editor onClose={adding.close} />}
      {edited && <Editor item={edited} onClose={editing.close} />}
    </Card>
  );
}
