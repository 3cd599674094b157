// Where to look after the boxes have moved.

import { getViewportForBounds, type Rect, type Viewport } from "@xyflow/react";

import { isLit } from "./graph";
import type { BoxNode } from "./useDrawing";

/** Any smaller, and names can't be read. */
const READABLE = 0.55;
const MARGIN = 28;
/** Notes float over the top. */
const PADDING = { x: "28px", top: "56px", bottom: "28px" } as const;

export const glide = () => ({ duration: matchMedia("(prefers-reduced-motion)").matches ? 0 : 250 });

/** With room at the sides for "+3 more". */
export function boundsOf(nodes: BoxNode[]): Rect {
  const margin = ({ data }: BoxNode, side: string) => (data.box.hidden?.side === side ? 76 : 0);
  const x = Math.min(...nodes.map((node) => node.position.x - margin(node, "upstream")));
  const y = Math.min(...nodes.map((node) => node.position.y));
  const right = Math.max(
    ...nodes.map((node) => node.position.x + (node.width ?? 0) + margin(node, "downstream")),
  );
  const bottom = Math.max(...nodes.map((node) => node.position.y + (node.height ?? 0)));
  return { x, y, width: right - x, height: bottom - y };
}

export const framing = (nodes: BoxNode[], { width, height }: DOMRect, maxZoom = 1.1) =>
  getViewportForBounds(boundsOf(nodes), width, height, 0.02, maxZoom, PADDING);

export const litIn = (nodes: BoxNode[]) => nodes.filter(({ data }) => isLit(data.box));

interface Move {
  before: BoxNode[];
  after: BoxNode[];
  /** The box that the user last worked in. */
  touched?: string;
  viewport: Viewport;
  frame: DOMRect;
}

/**
 * Shows everything if that can be read, or else the lit path. Otherwise the box that was touched
 * stays where it is on screen or, failing that, the root comes to the middle.
 */
export function viewportAfter({ before, after, touched, viewport, frame }: Move): Viewport {
  const whole = framing(after, frame);
  if (whole.zoom >= READABLE) return whole;
  const lit = litIn(after);
  const path = lit.length ? framing(lit, frame) : undefined;
  if (path && path.zoom >= READABLE) return path;

  const [was, is] = [before, after].map(
    (nodes) => nodes.find(({ id }) => id === touched)?.position,
  );
  if (was && is) {
    const { x, y, zoom } = viewport;
    return { x: x + (was.x - is.x) * zoom, y: y + (was.y - is.y) * zoom, zoom };
  }
  const root = after.find(({ data }) => data.box.isRoot) ?? after.at(-1);
  if (!root) return whole;
  const near = framing([root], frame, 0.75);
  // A root at one end of the graph goes to that side, or half of the screen would be empty.
  const { x, width } = boundsOf(after);
  const [flushLeft, flushRight] = [
    MARGIN - x * near.zoom,
    frame.width - MARGIN - (x + width) * near.zoom,
  ];
  return flushRight < flushLeft
    ? { ...near, x: Math.max(flushRight, Math.min(flushLeft, near.x)) }
    : near;
}
