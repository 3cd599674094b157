// Between a check as the API has it, and the text in its fields.

import { Refusal } from "../api/client";
import type { CheckInput } from "../api/generated/graphql";
import { t } from "../i18n";
import type { Values } from "../ui/values";
import { type CheckName, checkOf, CHECKS, type Setting } from "./checks";

type Tree = Record<string, unknown>;

/** Nothing for a check that another tool runs and reports. */
export const kindOf = (check: unknown) =>
  Object.keys(check as Tree).find((name): name is CheckName => name in CHECKS);

/** The name of a setting's field, which is the path that the gateway's errors give for it. */
export const pathOf = (kind: CheckName, { name }: Setting) => `check.${kind}.${name}`;

const valueAt = (check: unknown, path: string) =>
  path.split(".").reduce<unknown>((tree, key) => (tree as Tree | undefined)?.[key], { check });

/** A saved setting as its field shows it. One that is unset or off is blank. */
export function textOf(check: unknown, kind: CheckName, setting: Setting) {
  const value = valueAt(check, pathOf(kind, setting)) as
    string | number | boolean | string[] | null | undefined;
  if (!value) return "";
  if (setting.control === "hours") return String(Number(value) / 3600);
  return Array.isArray(value) ? value.join("\n") : String(value);
}

function read(values: Values, path: string, { control }: Setting) {
  if (control === "flag") return values.checked(path);
  if (!values.text(path)) return undefined;
  if (control === "count") return Number(values.text(path));
  if (control === "hours") return Math.round(Number(values.text(path)) * 3600);
  return control === "lines" ? values.lines(path) : values.verbatim(path);
}

/** The gateway refuses the same, in the names of its API. */
function ensureBounds({ min, max, equals }: Tree) {
  if (Boolean(min ?? max) === Boolean(equals))
    throw new Refusal(t("Fill in “At least”, “At most” or both, or else “Or exactly”."));
  if (Number(min) > Number(max)) throw new Refusal(t("“At least” is above “At most”."));
}

/** A field that was not edited keeps its `saved` value, which text may not hold exactly. */
export function readCheck(kind: CheckName, values: Values, saved?: unknown) {
  const check: Tree = {};
  for (const setting of checkOf(kind).settings) {
    const path = pathOf(kind, setting);
    const kept = values.isChanged(path) ? undefined : valueAt(saved, path);
    const [outer = "", inner] = setting.name.split(".");
    const tree = inner ? ((check[outer] ??= {}) as Tree) : check;
    tree[inner ?? outer] = kept ?? read(values, path, setting);
  }
  const bounds = (check.bounds ?? check) as Tree;
  if ("min" in bounds) ensureBounds(bounds);
  return { [kind]: check } as unknown as CheckInput;
}
