import { useQuery } from "@tanstack/react-query";
import { Link, useLocation } from "wouter";

import logo from "../../icon.svg";
import { graphql } from "../api/generated";
import { asking } from "../api/hooks";
import { useSession } from "../api/session";
import { t, type Text } from "../i18n";
import { SearchBox } from "../search/SearchBox";
import { useSlashKey } from "../search/useSlashKey";
import { GraphiqlMenu } from "./GraphiqlMenu";
import { Preferences } from "./Preferences";

const OpenAlertCount = graphql(`
  query OpenAlertCount {
    alerts(filter: { states: [OPEN] }, first: 0) {
      totalCount
    }
  }
`);

const SECTIONS: [string, Text][] = [
  ["/search", "Catalog"],
  ["/lineage", "Lineage"],
  ["/workbench", "Workbench"],
  ["/alerts", "Alerts"],
  ["/glossary", "Glossary"],
  ["/sources", "Sources"],
  ["/pipelines", "Pipelines"],
  ["/manage", "Manage"],
];

const HAVE_OWN_SEARCH = ["/", "/search", "/lineage"];

function sectionOf(path: string) {
  if (!path.startsWith("/asset/")) return SECTIONS.find(([href]) => path.startsWith(href))?.[0];
  return path.endsWith("/lineage") ? "/lineage" : "/search";
}

/** On a phone the sections scroll sideways, and the current one may be out of view. */
function reveal(link: HTMLElement | null) {
  link?.parentElement?.scrollTo({ left: link.offsetLeft - innerWidth / 2 });
}

export function TopBar() {
  const [path] = useLocation();
  useSlashKey();
  const hasPipelines = useSession().data?.pipelinesEnabled;
  const sections = SECTIONS.filter(([href]) => href !== "/pipelines" || hasPipelines);
  // It belongs to no view, so "Open in GraphiQL" leaves it out.
  const open = useQuery({ ...asking(OpenAlertCount, {}), meta: undefined }).data?.alerts.totalCount;

  return (
    <header className="top-bar">
      <Link className="brand" href="/">
        <img src={logo} alt="" width={22} height={22} />
        Veinway
      </Link>
      <nav className="link-row" aria-label={t("Sections")}>
        {sections.map(([href, name]) => (
          <Link
            key={href}
            href={href}
            ref={href === sectionOf(path) ? reveal : undefined}
            aria-current={href === sectionOf(path) && "page"}
          >
            {t(name)}
            {href === "/alerts" && open ? (
              <span className="badge" data-tone="bad">
                {open}
              </span>
            ) : null}
          </Link>
        ))}
      </nav>
      <div className="top-search">{!HAVE_OWN_SEARCH.includes(path) && <SearchBox />}</div>
      <div className="top-tools">
        <GraphiqlMenu />
        <Preferences />
      </div>
    </header>
  );
}
