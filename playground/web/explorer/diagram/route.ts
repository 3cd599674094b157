// The line that a link takes.

import type { Crossing, Point } from "./layout.worker";
import { widthOfLabel } from "./sizes";

/** Where a link meets a box: the box's two sides, and the height of the row. */
export interface End {
  left: number;
  right: number;
  y: number;
}

const at = (x: number, y: number) => `${x.toFixed(1)},${y.toFixed(1)}`;

/** A curve that leaves and arrives level. */
function curve(from: Point, to: Point) {
  const middle = (from.x + to.x) / 2;
  return `C${at(middle, from.y)} ${at(middle, to.y)} ${at(to.x, to.y)}`;
}

/**
 * An SVG path with its arrowhead, and the left edge of its label. It runs level for the last
 * `approach` pixels, where the labels are. A link that closes a cycle runs from right to left.
 */
export function route(
  from: End,
  to: End,
  crossings: Crossing[],
  approach: number,
  label?: string | null,
) {
  const isForward = to.left > from.right;
  const sign = isForward ? 1 : -1;
  const tip = { x: isForward ? to.left - 2 : to.right + 2, y: to.y };
  const end = { x: tip.x - sign * (approach + 6), y: to.y };
  const arrow = `L${at(tip.x, tip.y)}m${at(-5 * sign, -4)}l${at(5 * sign, 4)}l${at(-5 * sign, 4)}`;
  const labelLeft = isForward ? tip.x - 10 - widthOfLabel(label) : tip.x + 10;

  if (!isForward && to.right >= from.left) {
    // One box is above the other, or they are the same: the link loops round their right sides.
    const out = Math.max(from.right, end.x) + 36;
    const y = from.y === to.y ? from.y - 14 : from.y;
    return {
      path: `M${at(from.right, y)}C${at(out, y)} ${at(out, to.y)} ${at(end.x, end.y)}${arrow}`,
      labelLeft,
    };
  }

  let last = { x: isForward ? from.right : from.left, y: from.y };
  let path = `M${at(last.x, last.y)}`;
  for (const { x, y, width } of crossings) {
    // It runs level through the layer.
    const [enter, leave] = [x - (sign * width) / 2, x + (sign * width) / 2];
    // After a drag, a crossing may no longer lie between the ends.
    if (sign * (enter - last.x) <= 0 || sign * (end.x - leave) <= 0) continue;
    path += `${curve(last, { x: enter, y })}L${at(leave, y)}`;
    last = { x: leave, y };
  }
  return { path: path + curve(last, end) + arrow, labelLeft };
}
