import { useMemo } from "react";

import type { Asset } from "../asset/details";
import { Diagram } from "../diagram/Diagram";
import { isLit } from "../diagram/graph";
import { t } from "../i18n";
import { useViewState } from "../paths";
import { Checkbox } from "../ui/fields";
import { Loaded } from "../ui/states";
import { actionsFor } from "./boxActions";
import { fileName, Past, pastNote, Traced } from "./notes";
import { useLineage } from "./queries";
import { byDatabase, isCrowded, onlyPath } from "./simplify";
import { type Answers, toGraph, tracedIn, walksIn } from "./toGraph";
import { MAX_NODES, type View } from "./view";

interface Props {
  asset: Asset;
  view: View;
}

export function LineageGraph({ asset, view }: Props) {
  const lineage = useLineage(asset.id, view);
  return (
    <Loaded answer={lineage}>
      {(answers) => (
        <Drawn asset={asset} view={view} answers={answers} isLoading={lineage.isLoading} />
      )}
    </Loaded>
  );
}

function Drawn({
  asset,
  view,
  answers,
  isLoading,
}: Props & { answers: Answers; isLoading: boolean }) {
  const [, change] = useViewState();
  const actions = useMemo(() => actionsFor(view, change), [view, change]);
  const whole = useMemo(() => toGraph(asset, answers), [asset, answers]);
  const isNarrowed = whole.boxes.some(isLit) && (view.onlyPath ?? isCrowded(whole));
  const graph = useMemo(
    () =>
      isNarrowed ? onlyPath(whole) : view.isGrouped ? byDatabase(whole, view.unfolded) : whole,
    [whole, isNarrowed, view],
  );

  const traced = tracedIn(answers);
  const walks = [traced?.lineage, ...(isNarrowed ? [] : walksIn(answers))];
  return (
    <Diagram
      name={fileName(asset.qualifiedName, view)}
      caption={view.asOf ? pastNote(view.asOf) : undefined}
      graph={graph}
      actions={actions}
      isLoading={isLoading}
    >
      {traced ? (
        <div className="row wrap traced">
          <Traced column={traced} hasPath={Boolean(traced.lineage?.edges.length)} />
          <Checkbox
            label={t("Only this path")}
            checked={isNarrowed}
            onChange={({ target }) => change({ only: target.checked ? "1" : "0" })}
          />
        </div>
      ) : (
        <small className="hint">
          {t(
            whole.links.length
              ? "Open a table, and pick a column to light its path."
              : "No lineage is known here. It comes from views, recorded SQL and edges drawn by hand.",
          )}
        </small>
      )}
      <Past view={view} />
      {walks.some((walk) => walk?.truncated) && (
        <p className="notice" data-tone="warn">
          {t("Only the nearest {{limit}} assets are drawn.", { limit: MAX_NODES })}{" "}
          <button className="link" onClick={() => change({ table: "1" })}>
            {t("See more as a table")}
          </button>
        </p>
      )}
    </Diagram>
  );
}
