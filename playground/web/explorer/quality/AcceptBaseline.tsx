import { Button } from "react-aria-components";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { RuleFragment } from "../api/generated/graphql";
import { t } from "../i18n";
import { number } from "../i18n/format";
import { Confirm } from "../ui/Confirm";
import { kindOf } from "./settings";

// The run after each of these shows the rule passing, and resolves its alert.
const AcceptColumns = graphql(`
  mutation AcceptColumns($id: ID!) {
    acceptSchemaBaseline(ruleId: $id) {
      id
    }
    runQualityChecks(ruleIds: [$id], wait: true) {
      id
    }
  }
`);

const AcceptVolume = graphql(`
  mutation AcceptVolume($id: ID!) {
    acceptVolumeBaseline(ruleId: $id) {
      id
    }
    runQualityChecks(ruleIds: [$id], wait: true) {
      id
    }
  }
`);

/** For a rule that fails because a table has changed on purpose. */
export function AcceptBaseline({ rule }: { rule: RuleFragment }) {
  const { id, baselineRowCount: before, latestRowCount: now } = rule;
  if (rule.latestResult?.outcome !== "FAILED") return null;

  if (kindOf(rule.check) === "schemaChange")
    return (
      <Confirm
        question={t("Accept the columns as they are now?")}
        consequence={t("Later runs compare with them.")}
        answer={t("Accept")}
        run={() => request(AcceptColumns, { id })}
      >
        <Button className="button">{t("Accept these columns")}</Button>
      </Confirm>
    );
  if (before === null || now === null || before === now) return null;
  return (
    <Confirm
      question={t("Accept the new number of rows?")}
      consequence={t("Later runs compare with {{now}} instead of {{before}}.", {
        now: number(now),
        before: number(before),
      })}
      answer={t("Accept")}
      run={() => request(AcceptVolume, { id })}
    >
      <Button className="button">{t("Accept this level")}</Button>
    </Confirm>
  );
}
