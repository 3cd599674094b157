import { ArrowRight, SearchX } from "lucide-react";
import { Link } from "wouter";

import { graphql } from "../api/generated";
import type { AlertQuery, CauseKind } from "../api/generated/graphql";
import { POLLED, useAnswer } from "../api/hooks";
import { t, word } from "../i18n";
import { dateTime } from "../i18n/format";
import { paths } from "../paths";
import { AssetLink, AssetRow, Path } from "../ui/assets";
import { Badge, Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Empty, Loaded } from "../ui/states";
import { Ago, Facts, Prose } from "../ui/text";
import { AlertActions } from "./AlertActions";
import { FailingRows } from "./FailingRows";

const AlertDetails = graphql(`
  query Alert($id: ID!) {
    node(id: $id) {
      id
      ... on Alert {
        ...AlertRow
        acknowledgedBy
        resolvedAt
        rule {
          id
          mutedUntil
        }
        result {
          actualValue
          expectedValue
          failingRowsSql
        }
        likelyCauses {
          kind
          summary
          at
          alert {
            id
          }
          asset {
            id
          }
          path {
            ...AssetLink
          }
        }
        affectedDashboards {
          ...AssetRow
          owners {
            name
            displayName
          }
        }
      }
    }
  }
`);

/** The view of an asset that shows each kind of cause. */
const TABS: Partial<Record<CauseKind, string>> = {
  SCHEMA_CHANGE: "history",
  SQL_CHANGE: "sql",
  FAILED_RUN: "runs",
};

export type Alert = Extract<AlertQuery["node"], { title: string }>;

export function AlertDetail({ id }: { id: string }) {
  return (
    <Loaded answer={useAnswer(AlertDetails, { id }, POLLED)}>
      {({ node }) =>
        node && "title" in node ? (
          <>
            <Summary alert={node} />
            <Causes causes={node.likelyCauses} />
            <Dashboards dashboards={node.affectedDashboards} />
            {node.rule && node.result?.failingRowsSql && (
              <FailingRows ruleId={node.rule.id} sql={node.result.failingRowsSql} />
            )}
          </>
        ) : (
          <Empty icon={SearchX} title={t("There is no such alert")} />
        )
      }
    </Loaded>
  );
}

function Summary({ alert }: { alert: Alert }) {
  const { asset, result, rule } = alert;
  return (
    <article className="card padded stack">
      <div className="stack tight">
        <div className="row wrap">
          <h2 className="headline">{alert.title}</h2>
          {alert.kind === "CHECK_ERROR" && <Status value="ERROR" />}
          <Status value={alert.severity} />
          <Status value={alert.state} />
        </div>
        <Prose text={alert.message} />
      </div>
      <Facts
        of={[
          [
            word(asset?.kind ?? "TABLE"),
            asset && <AssetLink asset={asset} tab={rule ? "quality" : undefined} />,
          ],
          [t("Found"), result?.actualValue],
          [t("Expected"), result?.expectedValue],
          [t("Opened"), dateTime(alert.openedAt)],
          [t("Acknowledged by"), alert.acknowledgedBy],
          [t("Muted until"), rule?.mutedUntil && dateTime(rule.mutedUntil)],
          [word("RESOLVED"), alert.resolvedAt && dateTime(alert.resolvedAt)],
        ]}
      />
      <AlertActions alert={alert} />
    </article>
  );
}

function Causes({ causes }: { causes: Alert["likelyCauses"] }) {
  return (
    <Card title={t("Likely causes")} count={causes?.length}>
      {causes?.map(({ kind, summary, at, alert, asset, path }, index) => (
        <div key={index} className="item top">
          <div className="grow stack tight">
            <Link
              className="cause"
              href={alert ? paths.alert(alert.id) : paths.asset(asset.id, TABS[kind])}
            >
              <Prose text={summary} /> <ArrowRight size={14} />
            </Link>
            {path.length > 1 && <Path assets={path} />}
            <div className="row">
              <Badge>{word(kind)}</Badge>
              <small>
                <Ago time={at} />
              </small>
            </div>
          </div>
        </div>
      ))}
      {causes?.length === 0 && (
        <p className="muted padded">
          {t("Nothing upstream has failed or changed, so the trouble may begin here.")}
        </p>
      )}
    </Card>
  );
}

function Dashboards({ dashboards }: { dashboards: Alert["affectedDashboards"] }) {
  return (
    <Card title={t("Affected dashboards")} count={dashboards?.length}>
      {dashboards?.map((dashboard) => (
        <AssetRow key={dashboard.id} asset={dashboard}>
          <small>
            {dashboard.owners.map(({ name, displayName }) => displayName ?? name).join(", ")}
          </small>
        </AssetRow>
      ))}
      {dashboards?.length === 0 && (
        <p className="muted padded">{t("No dashboard is known to read this data.")}</p>
      )}
    </Card>
  );
}
