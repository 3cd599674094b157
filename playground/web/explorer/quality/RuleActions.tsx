import { Pencil } from "lucide-react";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { RuleFragment } from "../api/generated/graphql";
import { useAction } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Delete } from "../ui/Confirm";
import { IconButton } from "../ui/controls";
import { Problem } from "../ui/states";
import { AcceptBaseline } from "./AcceptBaseline";
import { checkOf } from "./checks";
import { kindOf, textOf } from "./settings";

const SwitchRule = graphql(`
  mutation SwitchRule($id: ID!, $isEnabled: Boolean!) {
    updateQualityRule(id: $id, input: { isEnabled: $isEnabled }) {
      id
    }
  }
`);

const DeleteRule = graphql(`
  mutation DeleteRule($id: ID!) {
    deleteQualityRule(id: $id) {
      id
    }
  }
`);

function carriesSql({ check, rowFilter }: RuleFragment) {
  const kind = kindOf(check);
  const sql =
    kind &&
    checkOf(kind).settings.find((each) => each.control === "sql" && textOf(check, kind, each));
  return Boolean(rowFilter ?? sql);
}

export function RuleActions({ rule, edit }: { rule: RuleFragment; edit: () => void }) {
  const { id, name, isEnabled } = rule;
  const kind = kindOf(rule.check);
  const switching = useAction(SwitchRule);
  const mayTouch = useMay("WRITE_RULE_SQL") || !carriesSql(rule);
  const mayUpdate = useMay("UPDATE_RULE") && mayTouch;
  const mayDelete = useMay("DELETE_RULE") && mayTouch;
  return (
    <>
      {mayUpdate && <AcceptBaseline rule={rule} />}
      {mayUpdate && (
        <button className="button" onClick={() => switching.mutate({ id, isEnabled: !isEnabled })}>
          {t(isEnabled ? "Switch off" : "Switch on")}
        </button>
      )}
      {mayUpdate && kind && (
        <IconButton icon={Pencil} label={t("Edit {{name}}", { name })} onPress={edit} />
      )}
      {mayDelete && (
        <Delete
          name={name}
          consequence={t("Its results go with it, and its alerts resolve.")}
          run={() => request(DeleteRule, { id })}
        />
      )}
      <Problem error={switching.error} />
    </>
  );
}
