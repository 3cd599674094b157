import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { Link } from "wouter";

import { graphql } from "../api/generated";
import type { AlertRowFragment } from "../api/generated/graphql";
import { asking, POLLED } from "../api/hooks";
import { t } from "../i18n";
import { IconButton } from "../ui/controls";
import { AlertRow, SEVERITIES } from "./AlertRow";

const LatestAlert = graphql(`
  query LatestAlert($id: ID!) {
    node(id: $id) {
      id
      ...AlertRow
    }
  }
`);

const SHOWN = 3;

const rank = ({ severity }: AlertRowFragment) => SEVERITIES.indexOf(severity);

interface Props {
  /** Newest first. */
  alerts: AlertRowFragment[];
  dismiss: (ids: string[]) => void;
}

/** The alerts that opened while this page was open, worst first. Each stays until it is dealt with. */
export function AlertToasts({ alerts, dismiss }: Props) {
  const shown = alerts.toSorted((a, b) => rank(a) - rank(b)).slice(0, SHOWN);
  const dismissAll = () => dismiss(alerts.map(({ id }) => id));
  return (
    <div className="toasts" role="log" aria-label={t("New alerts")}>
      {shown.map((alert) => (
        <Toast key={alert.id} alert={alert} dismiss={() => dismiss([alert.id])} />
      ))}
      {alerts.length > SHOWN && (
        <div className="card">
          <Link className="item link" href="/alerts" onClick={dismissAll}>
            {t("+{{count, number}} more", { count: alerts.length - SHOWN })}
          </Link>
          <IconButton icon={X} label={t("Close all")} onPress={dismissAll} />
        </div>
      )}
    </div>
  );
}

function Toast({ alert, dismiss }: { alert: AlertRowFragment; dismiss: () => void }) {
  // Each run of the rule rewrites the message. It belongs to no view, and so has no `meta`.
  const latest = useQuery({
    ...asking(LatestAlert, { id: alert.id }),
    meta: undefined,
    refetchInterval: POLLED.pollMs,
  }).data?.node;
  return (
    <div className="card">
      <AlertRow alert={latest && "title" in latest ? latest : alert} onClick={dismiss} />
      <IconButton icon={X} label={t("Close")} onPress={dismiss} />
    </div>
  );
}
