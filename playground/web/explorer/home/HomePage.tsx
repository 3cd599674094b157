import "./home.css";

import { CircleCheck, Database } from "lucide-react";
import { Link } from "wouter";

import { AlertRow } from "../alerts/AlertRow";
import { graphql } from "../api/generated";
import type { HomeQuery } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import { t, word } from "../i18n";
import { number } from "../i18n/format";
import { paths } from "../paths";
import { SearchBox } from "../search/SearchBox";
import { AssetRow } from "../ui/assets";
import { Card } from "../ui/Card";
import { KindIcon } from "../ui/kinds";
import { Empty, Loaded } from "../ui/states";
import { PageTitle } from "../ui/text";

const Home = graphql(`
  query Home {
    search(query: "", first: 0) {
      facets {
        field
        values {
          value
          count
        }
      }
    }
    sources(first: 6) {
      totalCount
      nodes {
        id
        name
        kind
        description
      }
    }
    tables(first: 10) {
      totalCount
      nodes {
        ...AssetRow
      }
    }
    dashboards: assets(kinds: [DASHBOARD], first: 4) {
      totalCount
      nodes {
        ...AssetRow
      }
    }
    alerts(filter: { states: [OPEN] }, first: 4) {
      totalCount
      nodes {
        ...AlertRow
      }
    }
  }
`);

export function HomePage() {
  const home = useAnswer(Home, {}, { pollMs: () => 30_000 });
  const kinds = home.data?.search.facets.find(({ field }) => field === "kind")?.values ?? [];
  return (
    <>
      <PageTitle>{t("Home")}</PageTitle>
      <div className="hero">
        <h1>{t("Find your data, and where it comes from")}</h1>
        <SearchBox large placeholder={t("Search tables, columns, dashboards and terms")} />
        <nav aria-label={t("Browse by kind")}>
          {kinds
            .filter(({ value }) => value !== "ALERT")
            .map(({ value, count }) => (
              <Link key={value} href={paths.search({ kind: value })}>
                <span aria-hidden>
                  <KindIcon kind={value} size={20} />
                </span>
                {word(value)}
                <span className="count">{number(count)}</span>
              </Link>
            ))}
        </nav>
      </div>
      <div className="page">
        <Loaded answer={home}>{(data) => <Browse {...data} />}</Loaded>
      </div>
    </>
  );
}

function SeeAll({ href }: { href: string }) {
  return (
    <Link className="link" href={href}>
      {t("See all")}
    </Link>
  );
}

function Browse({ sources, tables, dashboards, alerts }: HomeQuery) {
  if (!sources.totalCount && !tables.totalCount && !dashboards.totalCount) {
    return (
      <Empty icon={Database} title={t("The catalog is empty")}>
        <p>{t("Connect a database, and its tables, columns and views appear here.")}</p>
        <Link className="button primary" href="/sources">
          {t("Go to sources")}
        </Link>
      </Empty>
    );
  }
  return (
    <div className="columns browse">
      <div className="stack">
        <Card
          title={t("Tables")}
          count={tables.totalCount}
          actions={<SeeAll href={paths.search({ kind: "TABLE" })} />}
        >
          {tables.nodes.map((table) => (
            <AssetRow key={table.id} asset={table} />
          ))}
          {!tables.totalCount && <Empty title={t("No tables yet")} />}
        </Card>
        {dashboards.totalCount > 0 && (
          <Card
            title={t("Dashboards")}
            count={dashboards.totalCount}
            actions={<SeeAll href={paths.search({ kind: "DASHBOARD" })} />}
          >
            {dashboards.nodes.map((dashboard) => (
              <AssetRow key={dashboard.id} asset={dashboard} />
            ))}
          </Card>
        )}
      </div>
      <div className="stack">
        <Card
          title={t("Open alerts")}
          count={alerts.totalCount}
          actions={<SeeAll href="/alerts" />}
        >
          {alerts.nodes.map((alert) => (
            <AlertRow key={alert.id} alert={alert} />
          ))}
          {!alerts.totalCount && <Empty icon={CircleCheck} title={t("No open alerts")} />}
        </Card>
        <Card title={t("Sources")} count={sources.totalCount} actions={<SeeAll href="/sources" />}>
          {sources.nodes.map((source) => (
            <Link
              key={source.id}
              className="item"
              href={paths.search({ source: source.name, kind: "TABLE" })}
            >
              <KindIcon kind="DATABASE" />
              <span className="grow">
                <strong className="truncate">{source.name}</strong>
                <span className="muted truncate">{source.description}</span>
              </span>
              <small>{word(source.kind)}</small>
            </Link>
          ))}
          {!sources.totalCount && <Empty icon={Database} title={t("No sources yet")} />}
        </Card>
      </div>
    </div>
  );
}
