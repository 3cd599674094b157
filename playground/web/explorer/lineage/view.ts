// What the lineage page shows, as its address says it.

import type { Side } from "../diagram/graph";

export const MAX_DEPTH = 10;
export const MAX_NODES = 500;
/** As far as the gateway walks. */
export const MAX_ROWS = 5000;
export const WHOLE_PATH = 100;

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
  /** Whether to leave out what is off that path. If the address does not say, the graph's size does. */
  onlyPath: boolean | null;
  /** Whether each database is drawn as one box, but for those that were unfolded. */
  isGrouped: boolean;
  unfolded: string[];
  shape: "graph" | "table";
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
    onlyPath: params.has("only") ? params.get("only") === "1" : null,
    isGrouped: params.has("grouped"),
    unfolded: params.getAll("unfold"),
    shape: params.has("table") ? "table" : "graph",
  };
}

export const reach = (side: View["direction"], hops: number) => ({
  upstream: side === "downstream" ? 0 : hops,
  downstream: side === "upstream" ? 0 : hops,
});
