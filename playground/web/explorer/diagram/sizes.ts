// Sizes are worked out, so that the layout needs nothing drawn. diagram.css uses the same ones.

import type { Box, Graph, Link, Row } from "./graph";

const HEAD = 52;
const LINE = 26;
const FOOT = 34;
/** Enough for a name of some 80 letters. */
const MAX_WIDTH = 680;

export const isPill = (box: Box) => box.kind === "JOB" && !box.isOpen;

/**
 * Where expressions feed one column, as the branches of a UNION do, a shared line would show each
 * input passing through the others' labels.
 */
export function withLanes({ boxes, links }: Graph): Graph {
  const into = Map.groupBy(links, ({ toRow }) => toRow);
  const lanesOf = ({ id }: Row) => [...new Set(into.get(id)?.map(({ label }) => label))];
  return {
    links,
    boxes: boxes.map((box) => ({
      ...box,
      rows: box.rows.map((row) => ({ ...row, lanes: lanesOf(row) })),
    })),
  };
}

export const heightOfRow = ({ lanes = [] }: Row) => Math.max(1, lanes.length) * LINE;

const heightOfRows = (rows: Row[]) => rows.reduce((sum, row) => sum + heightOfRow(row), 0);

export function heightOf(box: Box) {
  if (isPill(box)) return 34;
  return HEAD + heightOfRows(box.rows) + (box.moreRows ? LINE : 0) + (box.isOpen ? FOOT : 0);
}

const ruler = new OffscreenCanvas(0, 0).getContext("2d");
if (ruler) ruler.font = `600 13px ${getComputedStyle(document.documentElement).fontFamily}`;
const widthOfText = (text?: string | null) => ruler?.measureText(text ?? "").width ?? 0;

/** Wide enough for its names, since long ones often differ only at their ends. */
export function widthOf(box: Box) {
  const needed = Math.max(
    204,
    widthOfText(box.name) + 56,
    isPill(box) ? 0 : widthOfText(box.caption) * 0.85 + (box.quality ? 120 : 72),
    ...box.rows.map(
      ({ name, detail }) => widthOfText(name) + Math.min(widthOfText(detail), 90) + 28,
    ),
  );
  return Math.ceil(Math.min(MAX_WIDTH, needed));
}

/** How far below a box's top a link meets it: in the middle of a row or, arriving, in its lane. */
export function offsetOf(box: Box, rowId?: string, arriving?: Link) {
  const index = box.rows.findIndex(({ id }) => id === rowId);
  const row = box.rows[index];
  if (!row) return Math.min(HEAD, heightOf(box)) / 2;
  const lane = arriving && row.lanes?.indexOf(arriving.label);
  const within = lane === undefined ? heightOfRow(row) / 2 : (lane + 0.5) * LINE;
  return HEAD + heightOfRows(box.rows.slice(0, index)) + within;
}

/** A label is set in an 11-pixel monospaced font, and cut at 36 characters. */
export const widthOfLabel = (label?: string | null) =>
  label ? Math.min(label.length, 36) * 6.7 + 14 : 0;
