import { useMemo, useState } from "react";

import { graphql } from "../api/generated";
import type { AnalyzeSqlInput } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import { Diagnostics } from "../asset/SqlTab";
import { Diagram } from "../diagram/Diagram";
import { t } from "../i18n";
import { Empty, Loaded } from "../ui/states";
import { useKnownTables } from "./known";
import { toGraph } from "./toGraph";

const AnalyzeSql = graphql(`
  query AnalyzeSql($input: AnalyzeSqlInput!) {
    analyzeSql(input: $input) {
      sourceTables
      targetTables
      tableEdges {
        from
        to
      }
      columnEdges {
        from
        to
        use
        expression
      }
      outputs {
        name
        derivation
      }
      derivations {
        kind
        name
        expression
        inputs
      }
      diagnostics {
        kind
        message
        line
        column
      }
    }
  }
`);

export function Analysis({ input }: { input: AnalyzeSqlInput }) {
  const answer = useAnswer(AnalyzeSql, { input }, { keepPrevious: true });
  const [picked, setPicked] = useState<string | null>(null);
  const analysis = answer.data?.analyzeSql;
  const names = useMemo(
    () => [...new Set(analysis && [...analysis.sourceTables, ...analysis.targetTables])],
    [analysis],
  );
  const known = useKnownTables(names);
  const graph = useMemo(
    () => analysis && toGraph(analysis, known, picked),
    [analysis, known, picked],
  );
  const actions = useMemo(
    () => ({ pickRow: (id: string) => setPicked((old) => (old === id ? null : id)) }),
    [],
  );

  return (
    <Loaded answer={answer}>
      {({ analyzeSql }) => (
        <>
          <div className="stack tight diagnostics" role="status">
            <Diagnostics of={analyzeSql.diagnostics} />
          </div>
          {graph?.boxes.length ? (
            <Diagram
              name="lineage"
              graph={graph}
              actions={actions}
              isLoading={answer.isPlaceholderData}
            />
          ) : (
            <Empty title={t("No lineage was found in this SQL")} />
          )}
        </>
      )}
    </Loaded>
  );
}
