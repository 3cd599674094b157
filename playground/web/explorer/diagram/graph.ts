// What a diagram draws. The lineage page and the workbench each build one from their own answers.

import type { HealthFragment } from "../api/generated/graphql";

export type Side = "upstream" | "downstream";

export interface Row {
  id: string;
  name: string;
  detail?: string | null;
  isLit?: boolean;
}

export interface Box {
  id: string;
  /** For the icon and the colour. */
  kind: string;
  name: string;
  caption: string;
  quality?: HealthFragment["quality"];
  /** Known only from SQL, or deleted. */
  isUnsure?: boolean;
  isRoot?: boolean;
  isDimmed?: boolean;
  isOpen?: boolean;
  rows: Row[];
  /** How many rows it has besides those. */
  moreRows?: number;
  /** The neighbours that are not drawn. */
  hidden?: { side: Side; count: number };
}

export interface Link {
  from: string;
  to: string;
  fromRow?: string;
  toRow?: string;
  label?: string | null;
  isLit?: boolean;
  isDimmed?: boolean;
}

export interface Graph {
  boxes: Box[];
  links: Link[];
}

/** Links with the same key are drawn as one. */
export const keyOf = ({ from, to, fromRow, toRow, label }: Link) =>
  JSON.stringify([from, to, fromRow, toRow, label]);

export const distinct = (links: Link[]) => [
  ...new Map(links.map((link) => [keyOf(link), link])).values(),
];

// Sizes are fixed, so that the layout needs nothing measured. diagram.css uses the same ones.
const HEAD = 52;
const ROW = 26;
const FOOT = 34;

export const isPill = (box: Box) => box.kind === "JOB" && !box.isOpen;

export function sizeOf(box: Box) {
  if (isPill(box)) return { width: 176, height: 34 };
  const rows = box.rows.length + (box.moreRows ? 1 : 0);
  return { width: 204, height: HEAD + rows * ROW + (box.isOpen ? FOOT : 0) };
}

/** How far below a box's top a link meets it. */
export function offsetOf(box: Box, rowId?: string) {
  const index = box.rows.findIndex(({ id }) => id === rowId);
  return index < 0 ? Math.min(HEAD, sizeOf(box).height) / 2 : HEAD + (index + 0.5) * ROW;
}

/** A label is set in an 11-pixel monospaced font, and cut at 36 characters. */
export const widthOfLabel = (label?: string | null) =>
  label ? Math.min(label.length, 36) * 6.7 + 14 : 0;
