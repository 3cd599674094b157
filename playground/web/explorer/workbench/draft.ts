// The workbench's input. It is kept in the address's fragment, which may be long and is never
// sent to a server or written to its log.

export interface Draft {
  mode: "lineage" | "impact";
  sql: string;
  dialect: string;
  source: string;
  database: string;
}

export const workbenchPath = (draft: Draft) =>
  `/workbench#${new URLSearchParams(Object.entries(draft).filter(([, value]) => value)).toString()}`;

export function draftIn(fragment: string): Draft {
  const params = new URLSearchParams(fragment.slice(1));
  const text = (name: string) => params.get(name) ?? "";
  return {
    mode: text("mode") === "impact" ? "impact" : "lineage",
    sql: text("sql"),
    dialect: text("dialect"),
    source: text("source"),
    database: text("database"),
  };
}
