import { History } from "lucide-react";

import { graphql } from "../api/generated";
import { usePages } from "../api/hooks";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Empty, Loaded, More } from "../ui/states";

const SchemaHistory = graphql(`
  query SchemaHistory($tableId: ID!, $after: String) {
    node(id: $tableId) {
      id
      ... on Table {
        schemaVersions(first: 10, after: $after) {
          pageInfo {
            ...Page
          }
          nodes {
            version
            createdAt
            changes {
              kind
              column
              before
              after
            }
            columns {
              name
              dataType
            }
          }
        }
      }
    }
  }
`);

export function SchemaTab({ tableId }: { tableId: string }) {
  const versions = usePages(SchemaHistory, { tableId }, ({ node }) =>
    node && "schemaVersions" in node ? node.schemaVersions : null,
  );
  return (
    <div className="page stack">
      <Loaded answer={versions}>
        {(all) =>
          all.map(({ version, createdAt, changes, columns }) => (
            <Card
              key={version}
              title={t("Version {{version}}", { version })}
              actions={
                <time className="muted" dateTime={createdAt}>
                  {dateTime(createdAt)}
                </time>
              }
            >
              {changes.map(({ kind, column, before, after }) => (
                <div key={kind + column} className="item wrap">
                  <Status value={kind} />
                  <strong>{column}</strong>
                  <code className="muted">{[before, after].filter(Boolean).join(" → ")}</code>
                </div>
              ))}
              <details className="padded version-columns" open={all.length === 1}>
                <summary className="muted">
                  {t("{{count, number}} columns", { count: columns.length })}
                </summary>
                <ol>
                  {columns.map(({ name, dataType }) => (
                    <li key={name}>
                      {name} <code className="muted">{dataType}</code>
                    </li>
                  ))}
                </ol>
              </details>
            </Card>
          ))
        }
      </Loaded>
      {versions.data?.length === 0 && <Empty icon={History} title={t("No columns are known")} />}
      <More of={versions} />
    </div>
  );
}
