import { graphql } from "../api/generated";
import { usePages } from "../api/hooks";
import { t } from "../i18n";
import { AssetRow } from "../ui/assets";
import { Card } from "../ui/Card";
import { Empty, Loaded, More } from "../ui/states";

const Tables = graphql(`
  query DatabaseTables($id: ID!, $after: String) {
    node(id: $id) {
      id
      ... on Database {
        tables(after: $after) {
          pageInfo {
            ...Page
          }
          nodes {
            ...AssetRow
          }
        }
      }
    }
  }
`);

export function DatabaseTables({ id }: { id: string }) {
  const tables = usePages(Tables, { id }, ({ node }) =>
    node && "tables" in node ? node.tables : null,
  );
  return (
    <Card title={t("Tables")}>
      <Loaded answer={tables}>
        {(all) =>
          all.length ? (
            all.map((table) => <AssetRow key={table.id} asset={table} />)
          ) : (
            <Empty title={t("No tables yet")} />
          )
        }
      </Loaded>
      <More of={tables} />
    </Card>
  );
}
