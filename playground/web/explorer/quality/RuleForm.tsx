import { useState } from "react";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { Severity } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { useColumnNames } from "../asset/columnNames";
import { t } from "../i18n";
import { TableField } from "../search/TableField";
import {
  Checkbox,
  EnumOptions,
  FormSheet,
  Input,
  Select,
  TextArea,
  type Values,
} from "../ui/forms";
import { HOURLY } from "../ui/text";
import { type CheckName, checkOf, CHECKS, readCheck, type Setting } from "./checks";

const CreateRule = graphql(`
  mutation CreateRule($input: CreateQualityRuleInput!) {
    createQualityRule(input: $input) {
      id
    }
  }
`);

export function RuleForm({ tableId, onClose }: { tableId: string; onClose: () => void }) {
  const [name, setName] = useState<CheckName>("notNull");
  const columns = useColumnNames(tableId).data;
  const mayWriteSql = useMay("WRITE_RULE_SQL");
  const { column, settings } = checkOf(name);

  const save = (values: Values) =>
    request(CreateRule, {
      input: {
        tableId,
        name: values.text("name"),
        column: values.verbatim("column") || null,
        severity: values.text("severity") as Severity,
        check: readCheck(name, values),
        rowFilter: values.optional("rowFilter"),
        schedule: values.optional("schedule"),
      },
    });

  return (
    <FormSheet title={t("New rule")} submit={t("Create rule")} save={save} onClose={onClose}>
      <Input name="name" label={t("Name")} required autoFocus />
      <Select
        label={t("Check")}
        value={name}
        onChange={({ target }) => setName(target.value as CheckName)}
      >
        {Object.entries(CHECKS).map(([value, { title }]) => (
          <option key={value} value={value} disabled={value === "customSql" && !mayWriteSql}>
            {t(title)}
          </option>
        ))}
      </Select>
      {column && (
        <Select name="column" label={t("Column")} required={column === "required"}>
          <option />
          {columns?.map((each) => (
            <option key={each.id} value={each.name}>
              {each.name}
            </option>
          ))}
        </Select>
      )}
      {settings.map((setting) => (
        <SettingField key={name + setting.name} {...setting} />
      ))}
      {mayWriteSql && (
        <Input
          name="rowFilter"
          className="mono"
          label={t("Only rows where")}
          placeholder="status = 'paid'"
        />
      )}
      <Select name="severity" label={t("Severity")} defaultValue="WARNING">
        <EnumOptions values={["CRITICAL", "WARNING", "INFO"]} />
      </Select>
      <Input
        name="schedule"
        className="mono"
        label={t("Schedule")}
        hint={t("A cron expression in UTC. Leave it empty to run only on request.")}
        defaultValue={HOURLY}
      />
    </FormSheet>
  );
}

function SettingField({ control, label, ...setting }: Setting) {
  const field = { ...setting, label: t(label) };
  switch (control) {
    case "number":
      return <Input type="number" step="any" {...field} />;
    case "count":
      return <Input type="number" min={0} placeholder="0" {...field} />;
    case "text":
      return <Input {...field} />;
    case "sql":
      return <TextArea className="mono" rows={6} {...field} />;
    case "lines":
      return <TextArea {...field} />;
    case "flag":
      return <Checkbox {...field} />;
    case "table":
      return <TableField {...field} />;
    default:
      return (
        <Select {...field}>
          <EnumOptions values={control} />
        </Select>
      );
  }
}
