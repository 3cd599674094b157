import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { SheetPageFragment } from "../api/generated/graphql";
import { t } from "../i18n";
import { SourceField } from "../sources/SourceField";
import { Card } from "../ui/Card";
import { downloadCsv } from "../ui/download";
import { Problem } from "../ui/states";

graphql(`
  fragment SheetPage on SheetPage {
    csv
    pageInfo {
      ...Page
    }
  }
`);

const ExportDictionary = graphql(`
  query ExportDictionary($source: String, $after: String) {
    page: exportDictionary(filter: { source: $source }, after: $after) {
      ...SheetPage
    }
  }
`);

const ExportTerms = graphql(`
  query ExportTerms($after: String) {
    page: exportTerms(after: $after) {
      ...SheetPage
    }
  }
`);

interface Export {
  name: string;
  pageAfter: (after: string | null) => Promise<{ page: SheetPageFragment }>;
}

async function exportSheet({ name, pageAfter }: Export) {
  const parts = [];
  let after: string | null = null;
  do {
    const { csv, pageInfo }: SheetPageFragment = (await pageAfter(after)).page;
    parts.push(csv);
    after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
  } while (after);
  downloadCsv(name, parts);
}

export function SheetExport() {
  const [source, setSource] = useState("");
  const exporting = useMutation({ mutationFn: exportSheet });
  const dictionary: Export = {
    name: source || "dictionary",
    pageAfter: (after) => request(ExportDictionary, { source: source || null, after }),
  };
  const glossary: Export = {
    name: "glossary",
    pageAfter: (after) => request(ExportTerms, { after }),
  };
  return (
    <Card title={t("Export a spreadsheet")}>
      <fieldset className="padded stack" disabled={exporting.isPending}>
        <SourceField
          label={t("Tables of")}
          blank={t("Every source")}
          value={source}
          onChange={({ target }) => setSource(target.value)}
        />
        <div className="row wrap">
          <button className="button" onClick={() => exporting.mutate(dictionary)}>
            <Download size={14} />
            {t("Tables and columns")}
          </button>
          <button className="button" onClick={() => exporting.mutate(glossary)}>
            <Download size={14} />
            {t("Glossary")}
          </button>
        </div>
        <Problem error={exporting.error} />
      </fieldset>
    </Card>
  );
}
