import { Bell, BellOff, Check, GitFork } from "lucide-react";
import { Link } from "wouter";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import { useAction, useChange } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { paths } from "../paths";
import { Problem } from "../ui/states";
import type { Alert } from "./AlertDetail";

const Acknowledge = graphql(`
  mutation Acknowledge($id: ID!) {
    acknowledgeAlert(id: $id) {
      id
    }
  }
`);

const Mute = graphql(`
  mutation Mute($id: ID!, $until: DateTime) {
    muteAlert(id: $id, until: $until) {
      id
    }
  }
`);

const DAY_MS = 24 * 3600 * 1000;

export function AlertActions({ alert: { id, state, rule, asset } }: { alert: Alert }) {
  const acknowledging = useAction(Acknowledge);
  const muting = useChange((mute: boolean) =>
    request(Mute, { id, until: mute ? new Date(Date.now() + DAY_MS).toJSON() : null }),
  );
  const mayAcknowledge = useMay("ACKNOWLEDGE_ALERT") && state === "OPEN";
  const mayMute = useMay("MUTE_ALERT") && rule && state !== "RESOLVED";
  return (
    <>
      <div className="row wrap">
        {mayAcknowledge && (
          <button
            className="button primary"
            disabled={acknowledging.isPending}
            onClick={() => acknowledging.mutate({ id })}
          >
            <Check size={15} />
            {t("Acknowledge")}
          </button>
        )}
        {mayMute && (
          <button className="button" onClick={() => muting.mutate(!rule.mutedUntil)}>
            {rule.mutedUntil ? <Bell size={14} /> : <BellOff size={14} />}
            {t(rule.mutedUntil ? "Unmute" : "Mute for a day")}
          </button>
        )}
        {asset && (
          <Link className="button" href={paths.asset(asset.id, "lineage")}>
            <GitFork size={14} />
            {t("See lineage")}
          </Link>
        )}
      </div>
      <Problem error={acknowledging.error ?? muting.error} />
    </>
  );
}
