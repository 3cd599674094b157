import { useVirtualizer } from "@tanstack/react-virtual";
import { EyeOff, KeyRound, Layers, Link2, GitFork } from "lucide-react";
import { useRef } from "react";
import { Link } from "wouter";

import { graphql } from "../api/generated";
import type { ColumnPageFragment, ColumnsQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { t } from "../i18n";
import { paths, usePanel, useViewState } from "../paths";
import { startOffset, useKeptScroll } from "../shell/scroll";
import { Card } from "../ui/Card";
import { Finder, mentions } from "../ui/Finder";
import { Empty, Loaded } from "../ui/states";
import { TagChip, TermChip } from "./chips";
import { ColumnSheet } from "./ColumnSheet";
import { isLiftable, Lift } from "./Masks";

graphql(`
  fragment ColumnPage on ColumnConnection {
    totalCount
    pageInfo {
      ...Page
    }
    nodes {
      id
      name
      dataType
      description
      isPrimaryKey
      isPartitionKey
      foreignKeys {
        referencedTableName
      }
      masks {
        reason
      }
      ...Labels
    }
  }
`);

const AllColumns = graphql(`
  query Columns($id: ID!, $after: String) {
    node(id: $id) {
      id
      ... on Table {
        columns(first: 500, after: $after) {
          ...ColumnPage
        }
      }
      ... on Dashboard {
        columns(first: 500, after: $after) {
          ...ColumnPage
        }
      }
      ... on File {
        columns(first: 500, after: $after) {
          ...ColumnPage
        }
      }
      ... on Topic {
        columns(first: 500, after: $after) {
          ...ColumnPage
        }
      }
      ... on Api {
        columns(first: 500, after: $after) {
          ...ColumnPage
        }
      }
    }
  }
`);

type Column = ColumnPageFragment["nodes"][number];

const pick = ({ node }: ColumnsQuery) => (node && "columns" in node ? node.columns : null);

export function Columns({ datasetId }: { datasetId: string }) {
  const [params] = useViewState();
  const panel = usePanel("column");
  const columns = usePages(AllColumns, { id: datasetId }, pick, { all: true });
  const count = columns.first && pick(columns.first)?.totalCount;
  const matches = ({ name, description, tags }: Column) =>
    mentions(params.get("find"), [name, description, ...tags.map((tag) => tag.name)]);

  const actions = (
    <span className="row wrap">
      {columns.data?.some(({ masks }) => masks.some(isLiftable)) && (
        <Lift
          assetId={datasetId}
          label={t("Lift masks")}
          question={t("Lift every mask that has reached these columns from elsewhere?")}
        />
      )}
      <Finder className="column-finder" param="find" label={t("Find a column")} />
    </span>
  );
  return (
    <Card title={t("Columns")} count={count ?? 0} actions={Boolean(count) && actions}>
      <Loaded answer={columns}>
        {(all) => {
          const found = all.filter(matches);
          if (!found.length)
            return <Empty title={t(all.length ? "Nothing matches" : "No columns are known")} />;
          return <ColumnList columns={found} open={panel.open} />;
        }}
      </Loaded>
      {panel.shown && <ColumnSheet id={panel.shown} onClose={panel.close} />}
    </Card>
  );
}

/** Draws only the rows in view, so a thousand cost no more than twenty. */
function ColumnList({ columns, open }: { columns: Column[]; open: (id: string) => void }) {
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- We don't use the React compiler.
  const list = useVirtualizer({
    count: columns.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 42,
    initialOffset: () => startOffset("columns"),
    overscan: 8,
  });
  useKeptScroll("columns", scroller);
  return (
    <div className="column-list" ref={scroller}>
      <ul style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const column = columns[index];
          return (
            column && (
              <li
                key={column.id}
                ref={list.measureElement}
                data-index={index}
                aria-posinset={index + 1}
                aria-setsize={columns.length}
                style={{ translate: `0 ${String(start)}px` }}
              >
                <ColumnCells column={column} open={open} />
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}

function ColumnCells({ column, open }: { column: Column; open: (id: string) => void }) {
  const trace = t("Trace {{name}}", { name: column.name });
  return (
    <>
      <span className="row">
        <button onClick={() => open(column.id)}>{column.name}</button>
        {column.isPrimaryKey && <KeyRound size={13} role="img" aria-label={t("Primary key")} />}
        {column.masks.length > 0 && <EyeOff size={13} role="img" aria-label={t("Masked")} />}
        {column.isPartitionKey && <Layers size={13} role="img" aria-label={t("Partition key")} />}
        {column.foreignKeys.length > 0 && (
          <Link2 size={13} role="img" aria-label={t("Foreign key")} />
        )}
      </span>
      <code className="muted truncate" title={column.dataType ?? undefined}>
        {column.dataType}
      </code>
      <span className="row about">
        {column.description && <span className="muted truncate">{column.description}</span>}
        {column.tags.map((tag) => (
          <TagChip key={tag.id} tag={tag} />
        ))}
        {column.terms.map((term) => (
          <TermChip key={term.id} term={term} />
        ))}
      </span>
      <Link
        className="button icon"
        href={paths.asset(column.id, "lineage")}
        aria-label={trace}
        title={trace}
      >
        <GitFork size={15} />
      </Link>
    </>
  );
}
