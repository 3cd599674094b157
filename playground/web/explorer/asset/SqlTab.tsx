import { Link } from "wouter";

import type { Diagnostic, ScriptFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { Card } from "../ui/Card";
import { Ago, Code, Prose } from "../ui/text";
import { workbenchPath } from "../workbench/draft";

export function SqlTab({ script, source = "" }: { script: ScriptFragment; source?: string }) {
  const { text: sql, dialect } = script;
  const actions = (
    <span className="row">
      <small>
        {t("Changed")} <Ago time={script.changedAt} />
      </small>
      <Link
        className="button"
        href={workbenchPath({
          mode: "lineage",
          sql,
          dialect,
          source,
          database: script.defaultDatabase ?? "",
        })}
      >
        {t("Open in the workbench")}
      </Link>
    </span>
  );
  return (
    <div className="page stack">
      <Diagnostics of={script.diagnostics} />
      <Card title={word(dialect)} actions={actions}>
        <Code>{sql}</Code>
      </Card>
    </div>
  );
}

export function Diagnostics({ of }: { of: Diagnostic[] }) {
  return of.map(({ kind, message, line }, index) => (
    <p
      key={index}
      className="notice"
      data-tone={kind === "SYNTAX" || kind === "BROKEN" ? "bad" : "warn"}
    >
      {line !== null && <strong>{t("Line {{line}}", { line })} · </strong>}
      <Prose text={message} />
    </p>
  ));
}
