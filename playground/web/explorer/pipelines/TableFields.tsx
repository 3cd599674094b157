// A pipeline's tables, each with what happens to its columns and rows on the way.

import { graphql } from "../api/generated";
import type {
  CastType,
  Comparison,
  CopiedTableFragment,
  PipelineTableInput,
} from "../api/generated/graphql";
import { t } from "../i18n";
import { Checkbox, EnumOptions, Input, Select, TextArea } from "../ui/fields";
import { groupsOf, Repeated } from "../ui/Repeated";
import type { Values } from "../ui/values";

graphql(`
  fragment CopiedTable on PipelineTable {
    fromName
    toName
    to {
      name
    }
    columns {
      name
      rename
      cast
      drop
      mask
    }
    rowFilter {
      column
      is
      values
    }
  }
`);

const CASTS: CastType[] = ["TEXT", "INTEGER", "FLOAT", "BOOLEAN"];
const COMPARISONS: Comparison[] = [
  "IN",
  "NOT_IN",
  "LESS",
  "AT_MOST",
  "AT_LEAST",
  "GREATER",
  "IS_NULL",
  "IS_NOT_NULL",
];

export const readTables = (values: Values): PipelineTableInput[] =>
  groupsOf(values, "tables").map((table) => ({
    from: values.text(`${table}.from`),
    to: values.optional(`${table}.to`),
    columns: groupsOf(values, `${table}.columns`).map((column) => ({
      name: values.text(`${column}.name`),
      rename: values.optional(`${column}.rename`),
      cast: values.optional(`${column}.cast`) as CastType | null,
      mask: values.checked(`${column}.mask`),
      drop: values.checked(`${column}.drop`),
    })),
    rowFilter: groupsOf(values, `${table}.rowFilter`).map((condition) => {
      const field = `${condition}.values`;
      // A saved value may be blank or end in a space, and must be sent again as it is.
      const lines = values.isChanged(field)
        ? values.lines(field)
        : values.verbatim(field).split("\n");
      const is = values.text(`${condition}.is`) as Comparison;
      return {
        column: values.text(`${condition}.column`),
        is,
        values: is.endsWith("NULL") ? [] : lines,
      };
    }),
  }));

export function TableFields({ saved }: { saved?: CopiedTableFragment[] }) {
  return (
    <Repeated
      name="tables"
      label={t("Table")}
      addLabel={t("Another table")}
      saved={saved}
      least={1}
    >
      {(path, table) => (
        <>
          <div className="field-row">
            <Input
              name={`${path}.from`}
              label={t("Table to copy")}
              placeholder="public.orders"
              defaultValue={table?.fromName}
              required
            />
            <Input
              name={`${path}.to`}
              label={t("The copy's name")}
              defaultValue={table?.to?.name}
            />
          </div>
          <Repeated
            name={`${path}.columns`}
            label={t("Column")}
            addLabel={t("Mask or change a column")}
            saved={table?.columns}
          >
            {columnFields}
          </Repeated>
          <Repeated
            name={`${path}.rowFilter`}
            label={t("Only rows where")}
            addLabel={t("Filter the rows")}
            saved={table?.rowFilter}
          >
            {conditionFields}
          </Repeated>
        </>
      )}
    </Repeated>
  );
}

const columnFields = (path: string, column?: CopiedTableFragment["columns"][number]) => (
  <>
    <div className="field-row">
      <Input name={`${path}.name`} label={t("Its name")} defaultValue={column?.name} required />
      <Input name={`${path}.rename`} label={t("Rename to")} defaultValue={column?.rename ?? ""} />
      <Select name={`${path}.cast`} label={t("Cast to")} defaultValue={column?.cast ?? ""}>
        <option />
        <EnumOptions values={CASTS} />
      </Select>
    </div>
    <div className="row">
      <Checkbox name={`${path}.mask`} label={t("Mask it")} defaultChecked={column?.mask} />
      <Checkbox name={`${path}.drop`} label={t("Leave it out")} defaultChecked={column?.drop} />
    </div>
  </>
);

const conditionFields = (path: string, condition?: CopiedTableFragment["rowFilter"][number]) => (
  <>
    <div className="field-row">
      <Input
        name={`${path}.column`}
        label={t("Column")}
        defaultValue={condition?.column}
        required
      />
      <Select name={`${path}.is`} label={t("Test")} defaultValue={condition?.is}>
        <EnumOptions values={COMPARISONS} />
      </Select>
    </div>
    <TextArea
      name={`${path}.values`}
      rows={2}
      label={t("Values, one to a line")}
      defaultValue={condition?.values.join("\n")}
    />
  </>
);
