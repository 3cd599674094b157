import { AlertRow } from "../alerts/AlertRow";
import { t } from "../i18n";
import { Card } from "../ui/Card";
import { AssetActions } from "./AssetActions";
import { AssetFacts } from "./AssetFacts";
import { Columns } from "./Columns";
import { DatabaseTables } from "./DatabaseTables";
import { Description } from "./Description";
import { type Asset, hasColumns } from "./details";
import { Labels } from "./Labels";

export function OverviewTab({ asset }: { asset: Asset }) {
  const alerts = "openAlerts" in asset ? asset.openAlerts : [];
  return (
    <div className="page columns">
      <div className="stack">
        {"hasSchema" in asset && !asset.hasSchema && (
          <p className="notice" data-tone="warn">
            {t("This table is known only from SQL that mentions it, so columns may be missing.")}
          </p>
        )}
        <div className="card padded">
          <Description asset={asset} />
        </div>
        {hasColumns(asset.kind) && <Columns datasetId={asset.id} />}
        {asset.kind === "DATABASE" && <DatabaseTables id={asset.id} />}
      </div>
      <div className="stack">
        {alerts.length > 0 && (
          <Card title={t("Open alerts")} count={alerts.length}>
            {alerts.map((alert) => (
              <AlertRow key={alert.id} alert={alert} brief />
            ))}
          </Card>
        )}
        <div className="card padded">
          <Labels asset={asset} />
        </div>
        <div className="card padded">
          <AssetFacts asset={asset} />
        </div>
        <AssetActions asset={asset} />
      </div>
    </div>
  );
}
