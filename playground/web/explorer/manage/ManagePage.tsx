import "./manage.css";

import { Lock } from "lucide-react";
import type { ComponentType } from "react";
import { Link } from "wouter";

import type { Action } from "../api/generated/graphql";
import { useSession } from "../api/session";
import { t, type Text } from "../i18n";
import { Page } from "../ui/Card";
import { Empty } from "../ui/states";
import { AllEdits } from "./AllEdits";
import { AuditTrail } from "./AuditTrail";
import { Channels } from "./Channels";
import { Classifications } from "./Classifications";
import { Imports } from "./Imports";
import { Keys } from "./Keys";
import { Owners } from "./Owners";
import { Tags } from "./Tags";
import { Tenants } from "./Tenants";

const SECTIONS: { path: string; title: Text; View: ComponentType; needs?: Action }[] = [
  { path: "tags", title: "Tags", View: Tags },
  { path: "classifications", title: "Classifications", View: Classifications },
  { path: "owners", title: "Owners", View: Owners },
  { path: "history", title: "History", View: AllEdits },
  { path: "imports", title: "Import and export", View: Imports },
  { path: "channels", title: "Channels", View: Channels, needs: "READ_CHANNELS" },
  { path: "keys", title: "API keys", View: Keys, needs: "READ_KEYS" },
  { path: "audit", title: "Audit trail", View: AuditTrail, needs: "READ_AUDIT" },
  { path: "tenants", title: "Tenants", View: Tenants, needs: "OPERATE" },
];

export default function ManagePage({ section = "tags" }: { section?: string }) {
  const allowed = useSession().data?.viewer.allowedActions;
  const sections = SECTIONS.filter(({ needs }) => !needs || allowed?.includes(needs));
  const shown = sections.find(({ path }) => path === section);
  return (
    <Page title={t("Manage")}>
      <div className="columns manage">
        <nav className="link-row" aria-label={t("Views")}>
          {sections.map(({ path, title }) => (
            <Link key={path} href={`/manage/${path}`} aria-current={path === section && "page"}>
              {t(title)}
            </Link>
          ))}
        </nav>
        <div className="stack">
          {shown ? (
            <shown.View />
          ) : (
            <Empty icon={Lock} title={t("There is no such page for your role")} />
          )}
        </div>
      </div>
    </Page>
  );
}
