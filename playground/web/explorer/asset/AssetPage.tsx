import "./asset.css";

import { SearchX } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { Link, Redirect } from "wouter";

import { History } from "../history/History";
import { t, word } from "../i18n";
import { paths } from "../paths";
import { QualityTab } from "../quality/QualityTab";
import { AssetName } from "../ui/assets";
import { Badge, Health, Status } from "../ui/Badge";
import { Boundary } from "../ui/Boundary";
import { KindIcon, shownKind } from "../ui/kinds";
import { Empty, Loaded } from "../ui/states";
import { PageTitle } from "../ui/text";
import { type Asset, useAsset } from "./details";
import { OverviewTab } from "./OverviewTab";
import { RunsTab } from "./RunsTab";
import { SchemaTab } from "./SchemaTab";
import { SqlTab } from "./SqlTab";

const LineageTab = lazy(() => import("../lineage/LineageTab"));

export function AssetPage({ id, tab }: { id: string; tab?: string }) {
  return (
    <Loaded answer={useAsset(id)}>
      {(asset) => {
        if (!asset) return <Empty icon={SearchX} title={t("There is no such asset")} />;
        // A column is shown within its dataset.
        if ("dataset" in asset)
          return <Redirect replace href={paths.asset(asset.dataset.id, tab, { column: id })} />;
        return <Tabs asset={asset} chosen={tab} />;
      }}
    </Loaded>
  );
}

interface Tab {
  path?: string;
  title: string;
  view: ReactNode;
}

function tabsOf(asset: Asset): Tab[] {
  const { id, kind } = asset;
  const script = "sql" in asset ? asset.sql : null;
  return [
    { title: t("Overview"), view: <OverviewTab asset={asset} /> },
    kind !== "DATABASE" && {
      path: "lineage",
      title: t("Lineage"),
      view: <LineageTab asset={asset} />,
    },
    kind === "TABLE" && { path: "quality", title: t("Quality"), view: <QualityTab tableId={id} /> },
    kind === "TABLE" && {
      path: "history",
      title: t("Schema history"),
      view: <SchemaTab tableId={id} />,
    },
    kind === "JOB" && { path: "runs", title: t("Runs"), view: <RunsTab jobId={id} /> },
    script !== null && {
      path: "sql",
      title: "SQL",
      view: <SqlTab script={script} source={asset.source?.name} />,
    },
    {
      path: "edits",
      title: t("History"),
      view: (
        <div className="page">
          <History filter={{ subjectId: id }} />
        </div>
      ),
    },
  ].filter((tab) => tab !== false);
}

function Tabs({ asset, chosen }: { asset: Asset; chosen?: string }) {
  const tabs = tabsOf(asset);
  const shown = tabs.find(({ path }) => path === chosen) ?? tabs[0];
  return (
    <>
      <PageTitle>{asset.qualifiedName}</PageTitle>
      <header className="asset-header">
        <div className="row">
          <KindIcon kind={shownKind(asset)} size={32} />
          <h1>
            <AssetName asset={asset} />
          </h1>
          <Badge>{word(shownKind(asset))}</Badge>
          {asset.status !== "ACTIVE" && <Status value={asset.status} />}
          {"quality" in asset && <Health quality={asset.quality} />}
        </div>
        <nav className="link-row" aria-label={t("Views")}>
          {tabs.map((tab) => (
            <Link
              key={tab.title}
              href={paths.asset(asset.id, tab.path)}
              aria-current={tab === shown && "page"}
            >
              {tab.title}
            </Link>
          ))}
        </nav>
      </header>
      <Boundary resetKey={chosen}>{shown?.view}</Boundary>
    </>
  );
}
