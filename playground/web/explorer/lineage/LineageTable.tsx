import { Download } from "lucide-react";
import Papa from "papaparse";
import { useState } from "react";

import { graphql } from "../api/generated";
import type { LineageRowsQuery } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import type { Asset } from "../asset/details";
import { t, type Text, word } from "../i18n";
import { number } from "../i18n/format";
import { useViewState } from "../paths";
import { AssetLink } from "../ui/assets";
import { Card } from "../ui/Card";
import { downloadCsv } from "../ui/download";
import { Finder, mentions } from "../ui/Finder";
import { shownKind } from "../ui/kinds";
import { Empty, Loaded, More } from "../ui/states";
import { fileName, Past, Traced } from "./notes";
import { MAX_ROWS, reach, type View, WHOLE_PATH } from "./view";

const LineageRows = graphql(`
  query LineageRows(
    $id: ID!
    $upstream: Int!
    $downstream: Int!
    $maxNodes: Int!
    $asOf: DateTime
    $jobs: Boolean!
  ) {
    node(id: $id) {
      id
      ... on Asset {
        ...AssetLink
        lineage(
          upstream: $upstream
          downstream: $downstream
          maxNodes: $maxNodes
          asOf: $asOf
          includeJobs: $jobs
        ) {
          truncated
          nodes {
            depth
            asset {
              ...AssetLink
              owners {
                name
                displayName
              }
            }
          }
        }
      }
    }
  }
`);

type Start = Extract<LineageRowsQuery["node"], { lineage: unknown }>;
type Row = NonNullable<Start["lineage"]>["nodes"][number];

/** How many rows are drawn at a time. Filtering and the export cover all. */
const PAGE = 200;

const HEADINGS: Text[] = ["Name", "Kind", "Source", "Direction", "Depth", "Status", "Owners"];

const cellsOf = ({ asset, depth }: Row) => [
  asset.qualifiedName,
  word(shownKind(asset)),
  asset.source?.name ?? "",
  depth ? t(depth < 0 ? "Upstream" : "Downstream") : "",
  String(Math.abs(depth)),
  word(asset.status),
  asset.owners.map(({ name, displayName }) => displayName ?? name).join(", "),
];

/** The walk that the graph draws or, with a column lit, its path. */
export function LineageTable({ asset, view }: { asset: Asset; view: View }) {
  const { column, direction, depth, asOf, jobs } = view;
  const answer = useAnswer(LineageRows, {
    id: column ?? asset.id,
    ...reach(direction, column ? WHOLE_PATH : depth),
    maxNodes: MAX_ROWS,
    asOf,
    jobs,
  });
  return (
    <div className="page stack">
      <Past view={view} />
      <Loaded answer={answer}>
        {({ node }) => node && "lineage" in node && <Rows start={node} view={view} />}
      </Loaded>
    </div>
  );
}

function Rows({ start, view }: { start: Start; view: View }) {
  const [params] = useViewState();
  const [limit, setLimit] = useState(PAGE);
  const all = start.lineage?.nodes.filter(({ asset }) => asset.id !== start.id) ?? [];
  const found = all
    .filter((row) => mentions(params.get("find"), cellsOf(row)))
    .sort((a, b) => Math.abs(a.depth) - Math.abs(b.depth));

  function exportRows() {
    const table = { fields: HEADINGS.map((heading) => t(heading)), data: found.map(cellsOf) };
    // The mark at the start tells Excel that the text is UTF-8.
    const csv = Papa.BYTE_ORDER_MARK + Papa.unparse(table, { escapeFormulae: /^[=+\-@\t\r]/ });
    downloadCsv(fileName(start.qualifiedName, view), [csv]);
  }

  const actions = (
    <span className="row">
      <Finder param="find" label={t("Filter the rows")} />
      <button className="button" onClick={exportRows}>
        <Download size={14} />
        {t("Export CSV")}
      </button>
    </span>
  );
  return (
    <>
      {view.column && (
        <div className="row wrap">
          <Traced column={start} hasPath={all.length > 0} />
        </div>
      )}
      {start.lineage?.truncated && (
        <p className="notice" data-tone="warn">
          {t("Only the nearest {{limit}} assets are listed.", { limit: number(MAX_ROWS) })}
        </p>
      )}
      <Card title={t("Assets")} count={found.length} actions={actions}>
        <div className="table-scroll" tabIndex={0}>
          <table>
            <thead>
              <tr>
                {HEADINGS.map((heading) => (
                  <th key={heading}>{t(heading)}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {found.slice(0, limit).map((row) => (
                <tr key={row.asset.id}>
                  {cellsOf(row).map((cell, index) => (
                    <td key={index}>{index ? cell : <AssetLink asset={row.asset} />}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
        {!found.length && <Empty title={t("Nothing matches")} />}
        <More
          of={{
            hasNextPage: found.length > limit,
            isFetching: false,
            fetchNextPage: () => setLimit(limit + PAGE),
          }}
        />
      </Card>
    </>
  );
}
