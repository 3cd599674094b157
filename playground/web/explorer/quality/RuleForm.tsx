import { SEVERITIES } from "../alerts/AlertRow";
import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { RuleFragment, Severity } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { useColumnNames } from "../asset/columnNames";
import { versioned } from "../history/History";
import { t } from "../i18n";
import { EnumOptions, Input, ScheduleField, Select, TextArea } from "../ui/fields";
import { Form } from "../ui/forms";
import { Sheet } from "../ui/Sheet";
import { Loaded } from "../ui/states";
import type { Values } from "../ui/values";
import { CheckFields } from "./CheckFields";
import type { CheckName } from "./checks";
import { readCheck } from "./settings";

const CreateRule = graphql(`
  mutation CreateRule($input: CreateQualityRuleInput!) {
    createQualityRule(input: $input) {
      id
    }
  }
`);

const UpdateRule = graphql(`
  mutation UpdateRule($id: ID!, $input: UpdateQualityRuleInput!, $version: String) {
    updateQualityRule(id: $id, input: $input, version: $version) {
      id
    }
  }
`);

interface Props {
  tableId: string;
  rule?: RuleFragment;
  onClose: () => void;
}

async function save(values: Values, { tableId, rule }: Props, version?: string) {
  const kind = values.text("check") as CheckName;
  const check = readCheck(kind, values, rule?.check);
  const input = {
    name: values.text("name"),
    description: values.optional("description"),
    column: values.verbatim("column") || null,
    severity: values.text("severity") as Severity,
    rowFilter: values.optional("rowFilter"),
    schedule: values.optional("schedule"),
  };
  if (!rule) return request(CreateRule, { input: { ...input, tableId, check } });

  const changes = { ...values.changesIn(input), ...(values.isAnyChanged("check") && { check }) };
  return request(UpdateRule, { id: rule.id, version, input: changes });
}

export function RuleForm(props: Props) {
  const { tableId, rule, onClose } = props;
  const columns = useColumnNames(tableId);
  const mayWriteSql = useMay("WRITE_RULE_SQL");
  return (
    <Sheet title={rule?.name ?? t("New rule")} onClose={onClose}>
      <Loaded answer={columns}>
        {(all) => (
          <Form
            name={`rule ${rule?.id ?? tableId}`}
            submit={t(rule ? "Save" : "Create rule")}
            saved={versioned(rule)}
            save={(values, version) => save(values, props, version)}
            onClose={onClose}
          >
            <Input name="name" label={t("Name")} defaultValue={rule?.name} required autoFocus />
            <CheckFields columns={all.map(({ name }) => name)} saved={rule} />
            {mayWriteSql && (
              <TextArea
                name="rowFilter"
                className="mono"
                rows={1}
                label={t("Only rows where")}
                placeholder="status = 'paid'"
                defaultValue={rule?.rowFilter ?? ""}
              />
            )}
            <Select
              name="severity"
              label={t("Severity")}
              defaultValue={rule?.severity ?? "WARNING"}
            >
              <EnumOptions values={SEVERITIES} />
            </Select>
            <ScheduleField of={rule} />
            <TextArea
              name="description"
              rows={2}
              label={t("Why it matters")}
              defaultValue={rule?.description ?? ""}
            />
          </Form>
        )}
      </Loaded>
    </Sheet>
  );
}
