import { Plus, X } from "lucide-react";
import { type ReactNode, use, useState } from "react";

import { t } from "../i18n";
import { IconButton } from "./controls";
import { DraftContext } from "./drafts";
import { Hidden } from "./fields";
import type { Values } from "./values";

interface Props<Item> {
  name: string;
  label: string;
  addLabel: string;
  saved?: Item[];
  /** How many there must be. */
  least?: number;
  /** One group's fields, whose names begin with `path`, as in `tables.0.from`. */
  children: (path: string, item?: Item) => ReactNode;
}

/** The `path` of each group that a form was sent with. */
export const groupsOf = (values: Values, name: string) =>
  values
    .text(name)
    .split(",")
    .filter(Boolean)
    .map((key) => `${name}.${key}`);

/** A group of fields that a form has any number of. */
export function Repeated<Item>({
  name,
  label,
  addLabel,
  saved = [],
  least = 0,
  children,
}: Props<Item>) {
  const typed = use(DraftContext)?.get(name) as string | null | undefined;
  const [keys, setKeys] = useState(
    typed?.split(",").filter(Boolean).map(Number) ?? [
      ...Array(Math.max(least, saved.length)).keys(),
    ],
  );
  // No key is given out twice, or a new group would start with the values of one that was removed.
  const [next, setNext] = useState(Math.max(saved.length - 1, ...keys) + 1);

  function add() {
    setKeys([...keys, next]);
    setNext(next + 1);
  }

  return (
    <>
      <Hidden name={name} value={keys.join()} />
      {keys.map((key) => (
        <fieldset key={key} className="repeated stack tight" aria-label={label}>
          <div className="row spread">
            <small>{label}</small>
            {keys.length > least && (
              <IconButton
                icon={X}
                label={t("Remove {{name}}", { name: label })}
                onPress={() => setKeys(keys.filter((each) => each !== key))}
              />
            )}
          </div>
          {children(`${name}.${String(key)}`, saved[key])}
        </fieldset>
      ))}
      <button className="button self-start" type="button" onClick={add}>
        <Plus size={14} />
        {addLabel}
      </button>
    </>
  );
}
