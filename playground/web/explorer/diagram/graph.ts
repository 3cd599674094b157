// What a diagram draws. The lineage page and the workbench each build one from their own answers.

import type { HealthFragment } from "../api/generated/graphql";

export type Side = "upstream" | "downstream";

export interface Row {
  id: string;
  name: string;
  detail?: string | null;
  isLit?: boolean;
  isDropped?: boolean;
  /** The labels of the links into it, each of which arrives on a line of its own. */
  lanes?: Link["label"][];
}

export interface Box {
  id: string;
  /** For the icon and the colour. */
  kind: string;
  name: string;
  qualifiedName?: string;
  caption: string;
  /** What it can be grouped by. */
  database?: string;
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

export const isLit = (box: Box) => box.rows.some((row) => row.isLit);
