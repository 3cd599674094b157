import { useMemo, useState } from "react";

import { graphql } from "../api/generated";
import type { AnalyzeSqlInput } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import { Diagnostics } from "../asset/SqlTab";
import { Diagram } from "../diagram/Diagram";
import { t } from "../i18n";
import { Empty, Loaded } from "../ui/states";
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
  const graph = useMemo(
    () => answer.data && toGraph(answer.data.analyzeSql, picked),
    [answer.data, picked],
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
