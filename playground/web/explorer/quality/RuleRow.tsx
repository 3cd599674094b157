import { lazy } from "react";

import { graphql } from "../api/generated";
import type { RuleFragment } from "../api/generated/graphql";
import { useAction } from "../api/hooks";
import { useMay } from "../api/session";
import { t, word } from "../i18n";
import { Badge, Status } from "../ui/Badge";
import { Boundary } from "../ui/Boundary";
import { Problem } from "../ui/states";
import { Ago, Prose, Schedule } from "../ui/text";

const HistoryChart = lazy(() => import("./HistoryChart"));

graphql(`
  fragment Rule on QualityRule {
    id
    name
    type
    severity
    isEnabled
    schedule
    column {
      name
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

const SwitchRule = graphql(`
  mutation SwitchRule($id: ID!, $isEnabled: Boolean!) {
    updateQualityRule(id: $id, input: { isEnabled: $isEnabled }) {
      id
    }
  }
`);

export function RuleRow({ rule }: { rule: RuleFragment }) {
  const { id, isEnabled, latestResult: latest } = rule;
  const switching = useAction(SwitchRule);
  const maySwitch = useMay("UPDATE_RULE");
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
          {rule.column && <span>{rule.column.name}</span>}
          <span>{word(rule.severity)}</span>
          {rule.schedule && <Schedule cron={rule.schedule} />}
          {latest && <Ago time={latest.checkedAt} />}
          {maySwitch && (
            <span>
              <button
                className="quiet-link"
                onClick={() => switching.mutate({ id, isEnabled: !isEnabled })}
              >
                {t(isEnabled ? "Switch off" : "Switch on")}
              </button>
            </span>
          )}
        </small>
        <Problem error={switching.error} />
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
