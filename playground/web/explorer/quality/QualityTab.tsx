import "./quality.css";

import { Play, ShieldCheck } from "lucide-react";

import { graphql } from "../api/generated";
import type { QualityQuery } from "../api/generated/graphql";
import { POLLED, useAction, useAnswer } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { usePanel } from "../paths";
import { toneOf } from "../ui/Badge";
import { Card } from "../ui/Card";
import { AddButton } from "../ui/controls";
import { Empty, Loaded, Problem } from "../ui/states";
import { Prose } from "../ui/text";
import { Report } from "./Report";
import { RuleForm } from "./RuleForm";
import { RuleRow } from "./RuleRow";
import { kindOf } from "./settings";

const Quality = graphql(`
  query Quality($tableId: ID!) {
    node(id: $tableId) {
      id
      ... on Table {
        quality {
          ...Report
        }
        rules {
          ...Rule
        }
      }
    }
  }
`);

const RunChecks = graphql(`
  mutation RunChecks($tableId: ID!) {
    runQualityChecks(tableId: $tableId, wait: true) {
      state
      message
    }
  }
`);

export function QualityTab({ tableId }: { tableId: string }) {
  return (
    <div className="page stack">
      <Loaded answer={useAnswer(Quality, { tableId }, POLLED)}>
        {({ node }) => node && "rules" in node && <Rules table={node} />}
      </Loaded>
    </div>
  );
}

function Rules({ table }: { table: Extract<QualityQuery["node"], { rules: unknown }> }) {
  const panel = usePanel("rule");
  const edited = table.rules.find(({ id }) => id === panel.shown);
  const running = useAction(RunChecks);
  const mayRun = useMay("RUN_CHECKS") && table.rules.some(({ check }) => kindOf(check));
  const mayCreate = useMay("CREATE_RULE");
  const run = running.data?.runQualityChecks;

  const actions = (
    <span className="row">
      {mayRun && (
        <button
          className="button"
          disabled={running.isPending}
          onClick={() => running.mutate({ tableId: table.id })}
        >
          <Play size={14} />
          {t(running.isPending ? "Running…" : "Run checks")}
        </button>
      )}
      {mayCreate && <AddButton label={t("New rule")} onClick={panel.open} />}
    </span>
  );
  return (
    <>
      {table.quality && table.rules.length > 0 && <Report report={table.quality} />}
      <Problem error={running.error} />
      {run?.message && run.state !== "SUCCEEDED" && (
        <p className="notice" role="alert" data-tone={toneOf(run.state)}>
          <Prose text={run.message} />
        </p>
      )}
      <Card title={t("Rules")} count={table.rules.length} actions={actions}>
        {table.rules.map((rule) => (
          <RuleRow key={rule.id} rule={rule} edit={() => panel.open(rule.id)} />
        ))}
        {!table.rules.length && (
          <Empty icon={ShieldCheck} title={t("No rules yet")}>
            <p>{t("A rule is checked inside the source, and raises an alert when it fails.")}</p>
          </Empty>
        )}
      </Card>
      {(edited ?? panel.shown === "new") && (
        <RuleForm tableId={table.id} rule={edited} onClose={panel.close} />
      )}
    </>
  );
}
