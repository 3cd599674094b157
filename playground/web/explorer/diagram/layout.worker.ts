// Lays a graph out in layers. It runs off the main thread, since 500 boxes take a second or more.

import { Graph, layout } from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

/** A point on the middle line of a layer, and the layer's width. */
export type Crossing = Point & { width: number };

export interface Shape {
  /** `labelWidth` is the room that a box needs before it, for the labels of the links into it. */
  boxes: { id: string; width: number; height: number; labelWidth: number }[];
  /** One for each pair of boxes. In a cycle, the lighter link is the one that runs backwards. */
  links: { from: string; to: string; weight: number }[];
}

export interface Layout {
  /** Each box's top left corner. It is as wide as its layer, so that no link runs behind another. */
  corners: Map<string, Point & { width: number }>;
  /** For each link of the shape: where it crosses the layers between its ends. */
  crossings: Crossing[][];
}

/**
 * Dagre leaves the same gap before each layer. This gives how far each layer must move right, by
 * its x, so that its labels fit and the links that climb a long way to it can be told apart.
 */
function shifts({ boxes, links }: Shape, centre: (id: string) => Point) {
  const climbs = Map.groupBy(links, ({ to }) => centre(to).x);
  const layers = [...Map.groupBy(boxes, ({ id }) => centre(id).x)].sort(([a], [b]) => a - b);
  let shift = 0;
  return new Map(
    layers.map(([x, members]) => {
      const heights = (climbs.get(x) ?? []).map(({ from, to }) =>
        Math.abs(centre(from).y - centre(to).y),
      );
      shift += Math.max(...members.map(({ labelWidth }) => labelWidth));
      shift += Math.min(320, Math.max(0, ...heights) / 8);
      return [x, shift];
    }),
  );
}

function arrange(shape: Shape): Layout {
  const { boxes, links } = shape;
  const graph = new Graph();
  // The best ranking takes many times as long, which only a small graph can afford.
  const ranker = boxes.length > 150 ? "tight-tree" : "network-simplex";
  graph.setGraph({
    rankdir: "LR",
    ranksep: 48,
    nodesep: 20,
    edgesep: 8,
    ranker,
    acyclicer: "greedy",
  });
  for (const { id, width, height } of boxes) graph.setNode(id, { width, height });
  // Where it has a free choice, dagre puts the last link on top.
  for (const { from, to, weight } of links.toReversed()) graph.setEdge(from, to, { weight });
  layout(graph);

  const centre = (id: string) => graph.node(id) as Point;
  const shift = shifts(shape, centre);
  const widths = new Map<number, number>();
  for (const { id, width } of boxes)
    widths.set(centre(id).x, Math.max(width, widths.get(centre(id).x) ?? 0));
  const moved = ({ x, y }: Point) => ({ x: x + (shift.get(x) ?? 0), y, width: widths.get(x) ?? 0 });
  return {
    corners: new Map(
      boxes.map(({ id, height }) => {
        const { x, y, width } = moved(centre(id));
        return [id, { x: x - width / 2, y: y - height / 2, width }];
      }),
    ),
    crossings: links.map(({ from, to }) => {
      const { points } = graph.edge(from, to) as { points: Point[] };
      return points.filter(({ x }) => shift.has(x)).map(moved);
    }),
  };
}

onmessage = ({ data }: MessageEvent<Shape>) => postMessage(arrange(data));
