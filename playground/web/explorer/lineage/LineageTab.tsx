import "./lineage.css";

import { X } from "lucide-react";
import { useMemo } from "react";
import { Button, MenuTrigger, Popover } from "react-aria-components";
import { Link } from "wouter";

import { useColumnNames } from "../asset/columnNames";
import type { Asset } from "../asset/details";
import type { BoxActions } from "../diagram/BoxCard";
import { Diagram } from "../diagram/Diagram";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { type Changes, paths, toggled, useViewState } from "../paths";
import { Picker } from "../ui/Picker";
import { Loaded } from "../ui/states";
import { useLineage } from "./queries";
import { type Answers, toGraph, tracedIn, walksIn } from "./toGraph";
import { Toolbar } from "./Toolbar";
import { MAX_NODES, type View, viewOf } from "./view";

export default function LineageTab({ asset }: { asset: Asset }) {
  const [params, change] = useViewState();
  const view = useMemo(() => viewOf(params, asset.kind), [params, asset.kind]);
  const lineage = useLineage(asset.id, view);
  const { data: answers } = lineage;
  const graph = useMemo(() => answers && toGraph(asset, answers, view), [asset, answers, view]);
  const actions = useMemo(() => actionsFor(view, change), [view, change]);

  return (
    <>
      <Toolbar view={view} change={change} />
      <Loaded answer={lineage}>
        {(answers) =>
          graph && (
            <Diagram
              name={asset.qualifiedName}
              graph={graph}
              actions={actions}
              isLoading={lineage.isLoading}
            >
              <Notes
                answers={answers}
                view={view}
                isBare={!graph.links.length}
                clear={() => change({ column: null })}
              />
            </Diagram>
          )
        }
      </Loaded>
    </>
  );
}

function actionsFor(view: View, change: (changes: Changes) => void): BoxActions {
  const pickRow = (id: string) => change({ column: id === view.column ? null : id });
  return {
    pickRow,
    toggle: (id) => change({ open: toggled(view.open, id) }),
    expand: (id, side) =>
      change({
        [side]: [...view.expanded.filter((each) => each.side === side).map((each) => each.id), id],
      }),
    moreRows: ({ id, moreRows }) => (
      <MenuTrigger>
        <Button className="box-row link nodrag">
          {t("{{count, number}} more columns", { count: moreRows ?? 0 })}
        </Button>
        <Popover className="popover" placement="bottom start">
          <ColumnChoices datasetId={id} onPick={pickRow} />
        </Popover>
      </MenuTrigger>
    ),
    footer: ({ id, isRoot }) => (
      <>
        <Link className="link" href={paths.asset(id)}>
          {t("Details")}
        </Link>
        {!isRoot && (
          <Link
            className="link"
            href={paths.asset(id, "lineage", view.asOf ? { asOf: view.asOf } : undefined)}
          >
            {t("Start from here")}
          </Link>
        )}
      </>
    ),
  };
}

function ColumnChoices({ datasetId, onPick }: { datasetId: string; onPick: (id: string) => void }) {
  return (
    <Loaded answer={useColumnNames(datasetId)}>
      {(columns) => <Picker label={t("Find a column")} options={columns} onPick={onPick} />}
    </Loaded>
  );
}

function Notes({
  answers,
  view,
  isBare,
  clear,
}: {
  answers: Answers;
  view: View;
  isBare: boolean;
  clear: () => void;
}) {
  const traced = tracedIn(answers);
  const isCut = [...walksIn(answers), traced?.lineage].some((walk) => walk?.truncated);
  return (
    <>
      {traced ? (
        <button className="tracing" onClick={clear}>
          {t(
            traced.lineage?.edges.length
              ? "The path of {{name}}"
              : "No column lineage is known for {{name}}",
            { name: traced.qualifiedName },
          )}
          <X size={14} role="img" aria-label={t("Close")} />
        </button>
      ) : (
        <small className="hint">
          {t(
            isBare
              ? "No lineage is known here. It comes from views, recorded SQL and edges drawn by hand."
              : "Open a table, and pick a column to light its path.",
          )}
        </small>
      )}
      {view.asOf && (
        <p className="notice" data-tone="info">
          {t("Edges as they were on {{time}}. Names, columns and health are today's.", {
            time: dateTime(view.asOf),
          })}
        </p>
      )}
      {isCut && (
        <p className="notice" data-tone="warn">
          {t("Only the nearest {{limit}} assets are drawn.", { limit: MAX_NODES })}
        </p>
      )}
    </>
  );
}
