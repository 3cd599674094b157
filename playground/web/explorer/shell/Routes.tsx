import { Compass } from "lucide-react";
import { lazy, useEffect, useRef } from "react";
import { Link, Route, Switch, useLocation } from "wouter";

import { AlertsPage } from "../alerts/AlertsPage";
import { AssetPage } from "../asset/AssetPage";
import { GlossaryPage } from "../glossary/GlossaryPage";
import { HomePage } from "../home/HomePage";
import { t } from "../i18n";
import { LineageStart } from "../lineage/LineageStart";
import { PipelinesPage } from "../pipelines/PipelinesPage";
import { SearchPage } from "../search/SearchPage";
import { SourcesPage } from "../sources/SourcesPage";
import { Boundary } from "../ui/Boundary";
import { Empty } from "../ui/states";
import { PageTitle } from "../ui/text";
import { useKeptScroll } from "./scroll";

const WorkbenchPage = lazy(() => import("../workbench/WorkbenchPage"));
const ManagePage = lazy(() => import("../manage/ManagePage"));

export function Routes() {
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  useKeptScroll("page", main);
  useEffect(() => {
    // As after a page load, the keyboard goes on from the new content.
    if (document.activeElement === document.body) main.current?.focus();
  }, [path]);

  return (
    <main id="content" ref={main} tabIndex={-1}>
      <Boundary resetKey={path}>
        <Switch>
          <Route path="/">
            <HomePage />
          </Route>
          <Route path="/search">
            <SearchPage />
          </Route>
          <Route path="/asset/:id/:tab?">
            {({ id, tab }) => <AssetPage key={id} id={id} tab={tab} />}
          </Route>
          <Route path="/lineage">
            <LineageStart />
          </Route>
          <Route path="/workbench">
            <WorkbenchPage />
          </Route>
          <Route path="/alerts/:id?">{({ id }) => <AlertsPage id={id} />}</Route>
          <Route path="/glossary/:id?">{({ id }) => <GlossaryPage id={id} />}</Route>
          <Route path="/sources">
            <SourcesPage />
          </Route>
          <Route path="/pipelines">
            <PipelinesPage />
          </Route>
          <Route path="/manage/:section?">
            {({ section }) => <ManagePage section={section} />}
          </Route>
          <Route>
            <PageTitle>{t("There is no such page")}</PageTitle>
            <Empty icon={Compass} title={t("There is no such page")}>
              <Link className="button" href="/">
                {t("Home")}
              </Link>
            </Empty>
          </Route>
        </Switch>
      </Boundary>
    </main>
  );
}
