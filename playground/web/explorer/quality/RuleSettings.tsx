import type { ReactNode } from "react";
import { Link } from "wouter";

import type { RuleFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { number } from "../i18n/format";
import { paths } from "../paths";
import { useAssetName } from "../search/AssetField";
import { Facts } from "../ui/text";
import { checkOf, type Setting } from "./checks";
import { kindOf, textOf } from "./settings";

export function RuleSettings({ rule }: { rule: RuleFragment }) {
  const kind = kindOf(rule.check);
  const settings = kind
    ? checkOf(kind).settings.map((setting) => ({
        ...setting,
        text: textOf(rule.check, kind, setting),
      }))
    : [];
  return (
    <Facts
      of={[
        [t("Check"), kind && t(checkOf(kind).title)],
        [t("Run by"), (rule.check as { reported?: { by: string } }).reported?.by],
        ...settings
          .filter(({ text }) => text)
          .map((setting): [string, ReactNode] => [t(setting.label), <Value {...setting} />]),
        [t("Only rows where"), rule.rowFilter && <code className="written">{rule.rowFilter}</code>],
        [t("Compares with"), rule.baselineRowCount !== null && number(rule.baselineRowCount)],
        [t("Why it matters"), rule.description],
      ]}
    />
  );
}

function Value({ control, text }: Setting & { text: string }) {
  if (control === "flag") return t("Yes");
  if (control === "table") return <TableLink id={text} />;
  return Array.isArray(control) ? word(text) : <code className="written">{text}</code>;
}

function TableLink({ id }: { id: string }) {
  return (
    <Link className="link" href={paths.asset(id)}>
      {useAssetName(id)}
    </Link>
  );
}
