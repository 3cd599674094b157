import { lazy } from "react";

import { graphql } from "../api/generated";
import type { RuleFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { Badge, Status } from "../ui/Badge";
import { Boundary } from "../ui/Boundary";
import { Ago, Prose, Schedule } from "../ui/text";
import { RuleActions } from "./RuleActions";
import { RuleSettings } from "./RuleSettings";

const HistoryChart = lazy(() => import("./HistoryChart"));

graphql(`
  fragment Rule on QualityRule {
    id
    version
    name
    description
    type
    check
    rowFilter
    baselineRowCount
    latestRowCount
    severity
    isEnabled
    schedule
    column {
      name
      status
    }
    latestResult {
      outcome
      message
      checkedAt
    }
    history(first: 40) {
      nodes {
        outcome
        actualValue
        checkedAt
      }
    }
  }
`);

export function RuleRow({ rule, edit }: { rule: RuleFragment; edit: () => void }) {
  const { isEnabled, column, latestResult: latest } = rule;
  return (
    <article className="item rule" aria-label={rule.name}>
      <div className="grow stack tight">
        <div className="row wrap">
          <strong>{rule.name}</strong>
          {isEnabled && latest ? (
            <Status value={latest.outcome} />
          ) : (
            <Badge>{t(isEnabled ? "Not checked" : "Off")}</Badge>
          )}
        </div>
        {latest?.message && <Prose text={latest.message} />}
        <small className="dotted">
          <span>{word(rule.type)}</span>
          {column && (
            <span>{column.status === "DELETED" ? <del>{column.name}</del> : column.name}</span>
          )}
          <span>{word(rule.severity)}</span>
          {rule.schedule && <Schedule cron={rule.schedule} />}
          {latest && <Ago time={latest.checkedAt} />}
        </small>
        <div className="row wrap rule-tools">
          <details className="grow">
            <summary className="muted">{t("Settings")}</summary>
            <RuleSettings rule={rule} />
          </details>
          <RuleActions rule={rule} edit={edit} />
        </div>
      </div>
      {rule.history.nodes.length > 0 && (
        <div className="chart">
          <Boundary>
            <HistoryChart rule={rule.name} results={rule.history.nodes} />
          </Boundary>
        </div>
      )}
    </article>
  );
}
