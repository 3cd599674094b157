import { X } from "lucide-react";

import type { AlertRowFragment } from "../api/generated/graphql";
import { t } from "../i18n";
import { IconButton } from "../ui/controls";
import { AlertRow } from "./AlertRow";

/** The alerts that opened while this page was open. Each stays until it is dealt with. */
export function AlertToasts({
  alerts,
  dismiss,
}: {
  alerts: AlertRowFragment[];
  dismiss: (id: string) => void;
}) {
  return (
    <div className="toasts" role="log" aria-label={t("New alerts")}>
      {alerts.map((alert) => (
        <div key={alert.id} className="card">
          <AlertRow alert={alert} onClick={() => dismiss(alert.id)} />
          <IconButton icon={X} label={t("Close")} onPress={() => dismiss(alert.id)} />
        </div>
      ))}
    </div>
  );
}
