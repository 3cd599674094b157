import "./workbench.css";

import { ShieldQuestionMark, GitFork } from "lucide-react";
import { useEffect, useState } from "react";
import { useDebounce } from "use-debounce";

import { graphql } from "../api/generated";
import type { SqlDialect } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import { t } from "../i18n";
import { SourceField } from "../sources/SourceField";
import { Segments } from "../ui/controls";
import { EnumOptions, Input, Select } from "../ui/fields";
import { Empty } from "../ui/states";
import { PageTitle } from "../ui/text";
import { Analysis } from "./Analysis";
import { type Draft, draftIn, workbenchPath } from "./draft";
import { Impact } from "./Impact";
import { SqlEditor } from "./SqlEditor";

const Choices = graphql(`
  query WorkbenchChoices {
    dialects: __type(name: "SqlDialect") {
      enumValues {
        name
      }
    }
    tables(first: 1, filter: { tableTypes: [MANAGED, EXTERNAL] }) {
      nodes {
        qualifiedName
      }
    }
  }
`);

const EXAMPLE = `INSERT INTO report.customer_spend
WITH paid AS (
  SELECT o.customer_id, o.price * o.quantity AS amount
  FROM ods.orders o
  WHERE o.status = 'paid'
)
SELECT c.id, lower(c.email) AS email, sum(p.amount) AS spent
FROM ods.customers c
JOIN paid p ON p.customer_id = c.id
GROUP BY c.id, c.email;`;

export default function WorkbenchPage() {
  const [draft, setDraft] = useState(() => draftIn(location.hash));
  const [settled] = useDebounce(draft, 350);
  const edit = (changes: Partial<Draft>) => setDraft({ ...draft, ...changes });
  const choices = useAnswer(Choices, {}).data;

  useEffect(() => history.replaceState(null, "", workbenchPath(settled)), [settled]);
  useEffect(() => {
    const read = () => setDraft(draftIn(location.hash));
    addEventListener("popstate", read);
    return () => removeEventListener("popstate", read);
  }, []);

  const someTable = choices?.tables.nodes[0]?.qualifiedName;
  const example = draft.mode === "lineage" ? EXAMPLE : someTable && `DROP TABLE ${someTable};`;
  return (
    <div className="workbench">
      <PageTitle>{t("Workbench")}</PageTitle>
      <section className="stack editor">
        <div className="row spread wrap">
          <h1>{t("Workbench")}</h1>
          <Segments
            label={t("Question")}
            options={{ lineage: t("Column lineage"), impact: t("What breaks?") }}
            value={draft.mode}
            onChange={(mode) => edit({ mode })}
          />
        </div>
        <SqlEditor
          placeholder={t(
            draft.mode === "lineage" ? "Paste a query or a script" : "Paste a migration",
          )}
          sql={draft.sql}
          onChange={(sql) => edit({ sql })}
        />
        <div className="field-row">
          <Select
            label={t("Dialect")}
            value={draft.dialect}
            onChange={({ target }) => edit({ dialect: target.value })}
          >
            <option value="">{t("Default")}</option>
            <EnumOptions values={choices?.dialects?.enumValues?.map(({ name }) => name) ?? []} />
          </Select>
          <SourceField
            label={t("Source")}
            blank={t("Any")}
            value={draft.source}
            onChange={({ target }) => edit({ source: target.value })}
          />
          <Input
            label={t("Database")}
            value={draft.database}
            onChange={({ target }) => edit({ database: target.value })}
          />
        </div>
      </section>
      <section className="outcome">
        {settled.sql.trim() ? (
          <Outcome {...settled} />
        ) : (
          <Empty
            icon={draft.mode === "lineage" ? GitFork : ShieldQuestionMark}
            title={t(
              draft.mode === "lineage"
                ? "See which column feeds which"
                : "See what a migration would break",
            )}
          >
            <p>{t("Your SQL is only read. It is never run or stored.")}</p>
            {example && (
              <button className="button" onClick={() => edit({ sql: example })}>
                {t("Try an example")}
              </button>
            )}
          </Empty>
        )}
      </section>
    </div>
  );
}

function Outcome({ mode, sql, dialect, source, database }: Draft) {
  const input = {
    sql,
    dialect: (dialect || null) as SqlDialect | null,
    source: source || null,
    defaultDatabase: database || null,
  };
  return mode === "lineage" ? <Analysis input={input} /> : <Impact input={input} />;
}
