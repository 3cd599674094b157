// What the lineage page shows, as its address says it.

import type { Side } from "../diagram/graph";

export const MAX_DEPTH = 10;
export const MAX_NODES = 500;

export interface View {
  direction: Side | "both";
  depth: number;
  jobs: boolean;
  asOf: string | null;
  /** The datasets whose columns are shown. */
  open: string[];
  /** Those whose further neighbours were asked for. */
  expanded: { id: string; side: Side }[];
  /** The column whose path is lit. */
  column: string | null;
}

const SIDES: Side[] = ["upstream", "downstream"];

export function viewOf(params: URLSearchParams, rootKind: string): View {
  const asOf = new Date(params.get("asOf") ?? "");
  return {
    direction: SIDES.find((side) => side === params.get("direction")) ?? "both",
    depth: Math.min(MAX_DEPTH, Math.max(1, Math.round(Number(params.get("depth"))) || 3)),
    // A job has no edges of its own: it is seen only where jobs are drawn.
    jobs: params.has("jobs") || rootKind === "JOB",
    asOf: asOf.toJSON(),
    open: params.getAll("open"),
    expanded: SIDES.flatMap((side) => params.getAll(side).map((id) => ({ id, side }))),
    column: params.get("column"),
  };
}
