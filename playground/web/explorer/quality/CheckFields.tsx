import { useState } from "react";

import { useMay } from "../api/session";
import { t } from "../i18n";
import { AssetField } from "../search/AssetField";
import { useStartValue } from "../ui/drafts";
import { Checkbox, EnumOptions, Input, Select, TextArea } from "../ui/fields";
import { type CheckName, checkOf, CHECKS, type Setting } from "./checks";
import { kindOf, pathOf, textOf } from "./settings";

interface Props {
  columns: string[];
  saved?: { check: unknown; column: { name: string } | null };
}

/** The kind of check, and then the fields that this kind has. */
export function CheckFields({ columns, saved }: Props) {
  const start = useStartValue("check", kindOf(saved?.check ?? {}) ?? "notNull");
  const [kind, setKind] = useState(start as CheckName);
  const mayWriteSql = useMay("WRITE_RULE_SQL");
  const { column, settings } = checkOf(kind);
  // A column that has been dropped is still the rule's.
  const names = new Set([...columns, ...(saved?.column ? [saved.column.name] : [])]);

  return (
    <>
      <Select
        name="check"
        label={t("Check")}
        value={kind}
        onChange={({ target }) => setKind(target.value as CheckName)}
      >
        {Object.entries(CHECKS).map(([value, { title }]) => (
          <option key={value} value={value} disabled={value === "customSql" && !mayWriteSql}>
            {t(title)}
          </option>
        ))}
      </Select>
      {column && (
        <Select
          name="column"
          label={t("Column")}
          required={column === "required"}
          defaultValue={saved?.column?.name}
        >
          <option />
          {[...names].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </Select>
      )}
      {settings
        .filter(({ control }) => control !== "sql" || mayWriteSql)
        .map((setting) => (
          <SettingField
            key={pathOf(kind, setting)}
            {...setting}
            name={pathOf(kind, setting)}
            saved={textOf(saved?.check, kind, setting)}
          />
        ))}
    </>
  );
}

function SettingField({ control, label, saved, ...setting }: Setting & { saved: string }) {
  const field = { ...setting, label: t(label), defaultValue: saved || undefined };
  switch (control) {
    case "number":
    case "hours":
      return <Input type="number" step="any" {...field} />;
    case "count":
      return <Input type="number" min={0} placeholder="0" {...field} />;
    case "text":
      return <Input {...field} />;
    case "sql":
      return <TextArea className="mono" rows={setting.required ? 6 : 1} {...field} />;
    case "lines":
      return <TextArea {...field} />;
    case "flag":
      return <Checkbox name={field.name} label={field.label} defaultChecked={Boolean(saved)} />;
    case "table":
      return <AssetField kind="TABLE" {...field} />;
    default:
      return (
        <Select {...field}>
          {!setting.required && <option />}
          <EnumOptions values={control} />
        </Select>
      );
  }
}
