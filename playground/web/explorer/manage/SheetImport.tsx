import { useRef } from "react";

import { apiError, Refusal, request } from "../api/client";
import { graphql } from "../api/generated";
import type { SheetReportFragment } from "../api/generated/graphql";
import { useChange } from "../api/hooks";
import { t } from "../i18n";
import { number } from "../i18n/format";
import { Card } from "../ui/Card";
import { Checkbox, Input, Select } from "../ui/fields";
import { Problem } from "../ui/states";
import { Facts, Prose } from "../ui/text";
import { valuesOf } from "../ui/values";

graphql(`
  fragment SheetReport on SheetImport {
    rowCount
    changedRowCount
    createdLabels
    keptCount
    uneditedRowCount
    ignoredColumns
    changes {
      row
      name
      field
      before
      after
    }
  }
`);

const ImportDictionary = graphql(`
  mutation ImportDictionary($input: SheetInput!, $dryRun: Boolean!) {
    report: importDictionary(input: $input, dryRun: $dryRun) {
      ...SheetReport
    }
  }
`);

const ImportTerms = graphql(`
  mutation ImportTerms($input: SheetInput!, $dryRun: Boolean!) {
    report: importTerms(input: $input, dryRun: $dryRun) {
      ...SheetReport
    }
  }
`);

const MAX_BYTES = 5 * 2 ** 20;
/** How many changes or bad rows are listed. */
const SHOWN = 500;

const base64Of = (file: File) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(",")[1] ?? "");
    reader.onerror = () => reject(new Refusal(t("The file could not be read. Choose it again.")));
    reader.readAsDataURL(file);
  });

async function importSheet(data: FormData, dryRun: boolean) {
  const [values, file] = [valuesOf(data), data.get("file") as File];
  if (file.size > MAX_BYTES) throw new Refusal(t("The file is larger than 5 MiB."));
  const input = {
    file: { base64: await base64Of(file) },
    encoding: values.optional("encoding"),
    sheet: values.optional("sheet"),
    replace: values.checked("replace"),
    overwrite: values.checked("overwrite"),
    createLabels: values.checked("createLabels"),
  };
  const document = values.text("holds") === "terms" ? ImportTerms : ImportDictionary;
  return (await request(document, { input, dryRun })).report;
}

/** A file is imported only after its changes have been shown. */
export function SheetImport() {
  const form = useRef<HTMLFormElement>(null);
  const importing = useChange((dryRun: boolean) =>
    importSheet(new FormData(form.current ?? undefined), dryRun),
  );
  const { data: report, variables: isPreview, error } = importing;
  const badRows = (apiError(error)?.extensions.rows ?? []) as { row: number; message: string }[];

  return (
    <Card title={t("Import a spreadsheet")}>
      <form
        ref={form}
        className="padded stack"
        inert={importing.isPending}
        onChange={() => importing.reset()}
        onSubmit={(event) => {
          event.preventDefault();
          importing.mutate(true);
        }}
      >
        <Input
          name="file"
          type="file"
          accept=".csv,.xlsx"
          label={t("A CSV or .xlsx file")}
          required
        />
        <div className="field-row">
          <Select name="holds" label={t("It holds")}>
            <option value="dictionary">{t("Tables and columns")}</option>
            <option value="terms">{t("Terms")}</option>
          </Select>
          <Input name="encoding" label={t("Encoding")} placeholder="utf-8" />
          <Input name="sheet" label={t("Sheet")} />
        </div>
        <Checkbox
          name="createLabels"
          label={t("Create the owners, tags and terms that it names")}
        />
        <Checkbox name="replace" label={t("Remove what its cells leave out")} />
        <Checkbox
          name="overwrite"
          label={t("Overwrite what was edited in the catalog since the export")}
        />
        <div className="row">
          <button className="button" disabled={importing.isPending}>
            {t("Preview the changes")}
          </button>
          {isPreview && report && report.changedRowCount > 0 && (
            <button
              className="button primary"
              type="button"
              onClick={() => importing.mutate(false)}
            >
              {t("Import")}
            </button>
          )}
        </div>
        <Problem error={error} />
        {badRows.slice(0, SHOWN).map(({ row, message }, index) => (
          <p key={index}>
            <strong>{t("Row {{row}}", { row })}</strong> · <Prose text={message} />
          </p>
        ))}
      </form>
      {report && <Report report={report} isPreview={isPreview} />}
    </Card>
  );
}

function Report({ report, isPreview }: { report: SheetReportFragment; isPreview: boolean }) {
  const { changes, keptCount, uneditedRowCount } = report;
  const counts = { changed: number(report.changedRowCount), total: number(report.rowCount) };
  return (
    <>
      <div className="padded stack">
        <p className="notice" role="status" data-tone={isPreview ? "info" : "good"}>
          {t(
            isPreview
              ? "Nothing is imported yet. Rows that would change: {{changed}} of {{total}}."
              : "Imported. Rows that changed: {{changed}} of {{total}}.",
            counts,
          )}
        </p>
        <Facts
          of={[
            [t("New labels"), report.createdLabels.join(", ")],
            [t("Ignored columns"), report.ignoredColumns.join(", ")],
            [t("Rows as exported"), uneditedRowCount > 0 && number(uneditedRowCount)],
            [t("Left out, but kept"), keptCount > 0 && number(keptCount)],
          ]}
        />
      </div>
      {changes.length > 0 && (
        <div className="table-scroll" tabIndex={0}>
          <table>
            <thead>
              <tr>
                {(["Row", "Name", "Field", "Before", "After"] as const).map((heading) => (
                  <th key={heading}>{t(heading)}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {changes.slice(0, SHOWN).map(({ row, name, field, before, after }, index) => (
                <tr key={index}>
                  {[row, name, field, before, after].map((cell, index) => (
                    <td key={index}>{cell}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {changes.length > SHOWN && (
        <p className="padded muted">
          {t("+{{count, number}} more", { count: changes.length - SHOWN })}
        </p>
      )}
    </>
  );
}
