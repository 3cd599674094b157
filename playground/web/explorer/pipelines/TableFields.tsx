// The tables of a new pipeline, each with fields of its own.

import { Plus, X } from "lucide-react";
import { use, useState } from "react";

import type { PipelineTableInput } from "../api/generated/graphql";
import { t } from "../i18n";
import { IconButton } from "../ui/controls";
import { DraftContext } from "../ui/drafts";
import { Input, TextArea } from "../ui/fields";
import type { Values } from "../ui/values";

export const readTables = (values: Values): PipelineTableInput[] =>
  values.all("table").map((key) => ({
    from: values.text(`from ${key}`),
    to: values.optional(`to ${key}`),
    columns: [
      ...values.lines(`mask ${key}`).map((name) => ({ name, mask: true })),
      ...values.lines(`drop ${key}`).map((name) => ({ name, drop: true })),
    ],
  }));

export function TableFields() {
  const draft = use(DraftContext);
  const [keys, setKeys] = useState(draft?.getAll("table").map(Number) ?? [0]);
  return (
    <>
      {keys.map((number) => {
        const key = String(number);
        return (
          <fieldset key={key} className="card padded stack">
            <input type="hidden" name="table" value={key} />
            <div className="row">
              <Input
                name={`from ${key}`}
                label={t("Table to copy")}
                placeholder="public.orders"
                required
              />
              <Input name={`to ${key}`} label={t("The copy's name")} />
              {keys.length > 1 && (
                <IconButton
                  icon={X}
                  label={t("Leave this table out")}
                  onPress={() => setKeys(keys.filter((each) => each !== number))}
                />
              )}
            </div>
            <div className="field-row">
              <TextArea
                name={`mask ${key}`}
                rows={2}
                label={t("Columns to mask")}
                hint={t("One to a line.")}
              />
              <TextArea name={`drop ${key}`} rows={2} label={t("Columns to leave out")} />
            </div>
          </fieldset>
        );
      })}
      <button
        className="button self-start"
        type="button"
        onClick={() => setKeys([...keys, Math.max(...keys) + 1])}
      >
        <Plus size={14} />
        {t("Another table")}
      </button>
    </>
  );
}
