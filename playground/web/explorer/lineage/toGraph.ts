// Joins the answers of several queries into one graph.

import type {
  ColumnNamesQuery,
  ColumnPathQuery,
  DrawnFragment,
  LineageQuery,
} from "../api/generated/graphql";
import { columnsIn } from "../asset/columnNames";
import { type Box, distinct, type Graph, type Link } from "../diagram/graph";
import { word } from "../i18n";
import { qualifier, shownKind } from "../ui/kinds";

export interface Answers {
  /** The root's walk, and then those of the expansions. */
  walks: LineageQuery[];
  columns: ColumnNamesQuery[];
  path?: ColumnPathQuery;
}

type Boxes = Map<string, Box>;

export const walksIn = ({ walks }: Answers) =>
  walks.flatMap(({ node }) => (node && "lineage" in node && node.lineage ? [node.lineage] : []));

export const tracedIn = ({ path }: Answers) =>
  path?.node && "lineage" in path.node ? path.node : undefined;

/** With its source, unless that only repeats it. */
function databaseOf(table: DrawnFragment) {
  const [database, source] = [qualifier(table), table.source?.name];
  return source && source !== database ? `${source}: ${database}` : database;
}

function boxFor(boxes: Boxes, asset: DrawnFragment) {
  const { id, name, qualifiedName, status } = asset;
  const kind = shownKind(asset);
  const isUnsure = status !== "ACTIVE";
  const caption = [qualifier(asset) || word(kind), isUnsure && word(status)]
    .filter(Boolean)
    .join(" · ");
  const box = boxes.get(id) ?? {
    id,
    kind,
    name,
    qualifiedName,
    caption,
    database: asset.kind === "TABLE" ? databaseOf(asset) : undefined,
    isUnsure,
    quality: "quality" in asset ? asset.quality : null,
    rows: [],
  };
  boxes.set(id, box);
  return box;
}

/**
 * The first walk that reached a box tells how many of its neighbours it left out. That stands until
 * a walk from the box has come, so one that failed does not make it look like a dead end.
 */
function markHidden(boxes: Boxes, answers: Answers) {
  const settled = new Set(answers.walks.map(({ node }) => node?.id));
  for (const { asset, depth, hiddenNeighbors: count } of walksIn(answers).flatMap(
    ({ nodes }) => nodes,
  )) {
    if (depth && count && !settled.has(asset.id)) {
      boxFor(boxes, asset).hidden = { side: depth < 0 ? "upstream" : "downstream", count };
    }
    settled.add(asset.id);
  }
}

/** Lights the columns on the path, adding what the walks did not reach, and dims the rest. */
function light(
  boxes: Boxes,
  links: Link[],
  path: NonNullable<NonNullable<ReturnType<typeof tracedIn>>["lineage"]>,
): Link[] {
  for (const box of boxes.values()) box.isDimmed = true;
  const holders = new Map<string, string>();
  for (const { asset: column } of path.nodes) {
    if (!("dataset" in column)) continue;
    // The path goes on past this box, so its count of hidden neighbours would be wrong.
    const box = Object.assign(boxFor(boxes, column.dataset), {
      isDimmed: false,
      hidden: undefined,
    });
    const row = box.rows.find(({ id }) => id === column.id);
    if (row) row.isLit = true;
    else {
      const { id, name, dataType, status } = column;
      const isDropped = status === "DELETED";
      box.rows.push({
        id,
        name,
        detail: isDropped ? word("DROPPED") : dataType,
        isDropped,
        isLit: true,
      });
    }
    holders.set(column.id, box.id);
  }

  const lit = path.edges.flatMap(({ from: fromRow, to: toRow, expression }) => {
    const [from, to] = [holders.get(fromRow), holders.get(toRow)];
    return from && to ? [{ from, to, fromRow, toRow, label: expression, isLit: true }] : [];
  });
  const replaced = new Set(lit.map(({ from, to }) => from + to));
  const dimmed = links
    .filter(({ from, to }) => !replaced.has(from + to))
    .map((link) => ({ ...link, isDimmed: true }));
  return [...dimmed, ...lit];
}

export function toGraph(root: DrawnFragment, answers: Answers): Graph {
  const boxes: Boxes = new Map();
  const walks = walksIn(answers);
  boxFor(boxes, root).isRoot = true;
  for (const { asset } of walks.flatMap(({ nodes }) => nodes)) boxFor(boxes, asset);
  markHidden(boxes, answers);

  const path = tracedIn(answers)?.lineage;
  for (const { asset } of path?.nodes ?? []) if ("dataset" in asset) boxFor(boxes, asset.dataset);

  const totals = new Map<Box, number>();
  for (const answer of answers.columns) {
    const [box, columns] = [boxes.get(answer.node?.id ?? ""), columnsIn(answer)];
    if (!box) continue;
    box.isOpen = true;
    box.rows =
      columns?.nodes.map(({ id, name, dataType }) => ({ id, name, detail: dataType })) ?? [];
    totals.set(box, columns?.totalCount ?? 0);
  }

  const plain = walks.flatMap(({ edges }) => edges);
  const links = distinct(path ? light(boxes, plain, path) : plain);
  for (const [box, total] of totals) box.moreRows = Math.max(0, total - box.rows.length);
  return { boxes: [...boxes.values()], links };
}
