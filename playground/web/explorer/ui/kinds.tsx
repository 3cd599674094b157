import {
  AppWindow,
  Bell,
  BookOpen,
  Braces,
  ChartColumnBig,
  Columns3,
  Database,
  Eye,
  FileText,
  type LucideIcon,
  Radio,
  Shapes,
  Table2,
  Tag,
  Users,
  Workflow,
} from "lucide-react";

import { word } from "../i18n";

const LOOKS: Record<string, [LucideIcon, string]> = {
  DATABASE: [Database, "slate"],
  TABLE: [Table2, "blue"],
  VIEW: [Eye, "cyan"],
  MATERIALIZED_VIEW: [Eye, "cyan"],
  COLUMN: [Columns3, "slate"],
  JOB: [Workflow, "amber"],
  FILE: [FileText, "olive"],
  TOPIC: [Radio, "orange"],
  DASHBOARD: [ChartColumnBig, "violet"],
  API: [Braces, "green"],
  APPLICATION: [AppWindow, "accent"],
  TERM: [BookOpen, "green"],
  TAG: [Tag, "orange"],
  OWNER: [Users, "violet"],
  ALERT: [Bell, "red"],
};

export const kindColor = (kind: string) => `var(--${LOOKS[kind]?.[1] ?? "slate"})`;

/** An asset's kind, with views told from tables. */
export const shownKind = (asset: { kind: string; tableType?: string | null }) =>
  asset.tableType?.endsWith("VIEW") ? asset.tableType : asset.kind;

export function KindIcon({ kind, size = 28 }: { kind: string; size?: number }) {
  const Icon = LOOKS[kind]?.[0] ?? Shapes;
  return (
    <span
      className="kind-icon"
      role="img"
      aria-label={word(kind)}
      title={word(kind)}
      style={{ color: kindColor(kind), width: size, height: size }}
    >
      <Icon size={Math.round(size * 0.58)} />
    </span>
  );
}

/** What comes before an asset's own name: `shop.public` for `shop.public.orders`. */
export const qualifier = ({ name, qualifiedName }: { name: string; qualifiedName: string }) =>
  qualifiedName.endsWith(`.${name}`) ? qualifiedName.slice(0, -name.length - 1) : "";
