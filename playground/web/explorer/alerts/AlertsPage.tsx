import "./alerts.css";

import { CircleCheck } from "lucide-react";
import { use, useState } from "react";

import { graphql } from "../api/generated";
import type { AlertState, Severity } from "../api/generated/graphql";
import { POLLED, usePages } from "../api/hooks";
import { t, word } from "../i18n";
import { useViewState } from "../paths";
import { Badge } from "../ui/Badge";
import { Page } from "../ui/Card";
import { Segments } from "../ui/controls";
import { EnumOptions } from "../ui/fields";
import { ListDetail } from "../ui/ListDetail";
import { Empty, Loaded, More } from "../ui/states";
import { AlertDetail } from "./AlertDetail";
import { AlertRow, SEVERITIES } from "./AlertRow";
import { StreamContext } from "./stream";

const Alerts = graphql(`
  query Alerts($filter: AlertFilter, $after: String) {
    alerts(filter: $filter, first: 30, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        ...AlertRow
      }
    }
  }
`);

export function AlertsPage({ id }: { id?: string }) {
  const [params, change] = useViewState();
  const isLive = use(StreamContext);
  const shown = params.has("resolved") ? "resolved" : "current";
  const severity = params.get("severity") as Severity | null;
  const states: AlertState[] = shown === "resolved" ? ["RESOLVED"] : ["OPEN", "ACKNOWLEDGED"];
  const alerts = usePages(
    Alerts,
    { filter: { states, severities: severity && [severity] } },
    (data) => data.alerts,
    POLLED,
  );
  // With none chosen, a wide screen has room for the newest. That one stays when a newer arrives
  // or it resolves, so that nobody acknowledges an alert which they have not read.
  const filter = [shown, severity].join();
  const [kept, keep] = useState<{ filter: string; id: string }>();
  const newest = alerts.data?.[0]?.id;
  if (newest && kept?.filter !== filter) keep({ filter, id: newest });
  const chosen = id ?? (kept?.filter === filter ? kept.id : undefined);

  const connection = (
    <span role="status">
      <Badge tone={isLive ? "good" : "warn"}>
        <i className="dot" />
        {t(isLive ? "Live" : "Connecting…")}
      </Badge>
    </span>
  );
  const list = (
    <section className="card" aria-label={t("Alerts")}>
      <header>
        <Segments
          label={t("Status")}
          options={{ current: t("Current"), resolved: word("RESOLVED") }}
          value={shown}
          onChange={(value) => change({ resolved: value === "resolved" ? "1" : null })}
        />
        <select
          className="compact"
          aria-label={t("Severity")}
          value={severity ?? ""}
          onChange={({ target }) => change({ severity: target.value || null })}
        >
          <option value="">{t("Any severity")}</option>
          <EnumOptions values={SEVERITIES} />
        </select>
      </header>
      <Loaded answer={alerts}>
        {(all) =>
          all.length ? (
            all.map((alert) => (
              <AlertRow
                key={alert.id}
                alert={alert}
                isCurrent={alert.id === chosen}
                search={location.search}
              />
            ))
          ) : (
            <Empty icon={CircleCheck} title={t("No alerts")}>
              {t("One appears here the moment that a rule fails.")}
            </Empty>
          )
        }
      </Loaded>
      <More of={alerts} />
    </section>
  );
  return (
    <Page title={t("Alerts")} actions={connection}>
      <ListDetail list={list} listPath="/alerts" isChosen={Boolean(id)}>
        {chosen && <AlertDetail key={chosen} id={chosen} />}
      </ListDetail>
    </Page>
  );
}
