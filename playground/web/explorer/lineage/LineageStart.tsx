import { graphql } from "../api/generated";
import { useAnswer } from "../api/hooks";
import { t } from "../i18n";
import { paths } from "../paths";
import { SearchBox } from "../search/SearchBox";
import { AssetRow } from "../ui/assets";
import { Card, Page } from "../ui/Card";
import { Empty, Loaded } from "../ui/states";

const Starts = graphql(`
  query LineageStarts {
    tables(first: 10) {
      nodes {
        ...AssetRow
      }
    }
    consumers: assets(kinds: [DASHBOARD, API, APPLICATION, JOB], first: 10) {
      nodes {
        ...AssetRow
      }
    }
  }
`);

/** A graph needs an asset to start from. */
export function LineageStart() {
  return (
    <Page
      title={t("Lineage")}
      lead={t("See where data comes from and where it goes, down to the column.")}
    >
      <SearchBox
        large
        placeholder={t("Start from a table, a column or a dashboard")}
        kinds={["TABLE", "COLUMN", "DASHBOARD", "JOB", "FILE", "TOPIC", "API", "APPLICATION"]}
        pathOf={({ node }) => paths.asset(node.id, "lineage")}
      />
      <Loaded answer={useAnswer(Starts, {})}>
        {({ tables, consumers }) => (
          <div className="columns browse">
            <Card title={t("Tables")}>
              {tables.nodes.map((asset) => (
                <AssetRow key={asset.id} asset={asset} tab="lineage" />
              ))}
              {!tables.nodes.length && <Empty title={t("No tables yet")} />}
            </Card>
            {consumers.nodes.length > 0 && (
              <Card title={t("Dashboards and jobs")}>
                {consumers.nodes.map((asset) => (
                  <AssetRow key={asset.id} asset={asset} tab="lineage" />
                ))}
              </Card>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
