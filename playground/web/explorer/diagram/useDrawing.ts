// From a graph to the nodes and edges of React Flow.

import { useQuery } from "@tanstack/react-query";
import { type Edge, type Node, Position } from "@xyflow/react";
import { useMemo, useState } from "react";

import { type Box, type Graph, keyOf, type Link } from "./graph";
import type { Crossing, Layout, Shape } from "./layout.worker";
import { heightOf, offsetOf, widthOf, widthOfLabel, withLanes } from "./sizes";

export type BoxNode = Node<{ box: Box }, "box">;

/** A box's width, and how far below its top a link meets it. */
interface Anchor {
  width: number;
  offset: number;
}

export type LinkEdge = Edge<
  {
    link: Link;
    from: Anchor;
    to: Anchor;
    crossings: Crossing[];
    approach: number;
    showsLabel: boolean;
  },
  "link"
>;

export interface Drawing {
  nodes: BoxNode[];
  edges: LinkEdge[];
  /** The same for as long as no box has to move. */
  layout: Layout;
}

const pairOf = ({ from, to }: { from: string; to: string }) => JSON.stringify([from, to]);

function shapeOf({ boxes, links }: Graph): Shape {
  const into = Map.groupBy(links, ({ to }) => to);
  const pairs = Map.groupBy(
    links.filter(({ from, to }) => from !== to),
    pairOf,
  );
  return {
    boxes: boxes.map((box) => {
      const labels = into.get(box.id)?.map(({ label }) => widthOfLabel(label)) ?? [];
      return {
        id: box.id,
        width: widthOf(box),
        height: heightOf(box),
        labelWidth: Math.max(0, ...labels),
      };
    }),
    links: [...pairs.values()].flatMap(([link]) =>
      link ? [{ from: link.from, to: link.to, weight: link.fromRow ? 4 : 1 }] : [],
    ),
  };
}

function arrange(shape: Shape, signal: AbortSignal) {
  const worker = new Worker(new URL("./layout.worker.ts", import.meta.url), { type: "module" });
  signal.addEventListener("abort", () => worker.terminate());
  return new Promise<Layout>((resolve, reject) => {
    worker.onmessage = ({ data }: MessageEvent<Layout>) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(shape);
  }).finally(() => worker.terminate());
}

function draw({ boxes, links }: Graph, shape: Shape, layout: Layout): Drawing {
  const placeOf = ({ id }: Box) => layout.corners.get(id) ?? { x: 0, y: 0, width: 0 };
  const nodes = boxes.map((box): BoxNode => {
    const { width, ...position } = placeOf(box);
    const size = { width, height: heightOf(box) };
    return {
      id: box.id,
      type: "box",
      data: { box },
      position,
      ...size,
      // With these given, React Flow need not draw a box in order to measure it.
      measured: size,
      handles: [
        { type: "target", position: Position.Left, x: 0, y: 0, width: 1, height: 1 },
        { type: "source", position: Position.Right, x: size.width - 1, y: 0, width: 1, height: 1 },
      ],
    };
  });

  const byId = new Map(boxes.map((box) => [box.id, box]));
  const crossings = new Map(
    shape.links.map((link, index) => [pairOf(link), layout.crossings[index]]),
  );
  const approaches = new Map(shape.boxes.map(({ id, labelWidth }) => [id, labelWidth]));
  const labelled = new Set<string>();
  const edges = links.flatMap((link): LinkEdge[] => {
    const [from, to] = [byId.get(link.from), byId.get(link.to)];
    if (!from || !to) return [];
    // The inputs of one expression meet at one label.
    const label = keyOf({ ...link, from: "", fromRow: "" });
    const showsLabel = !labelled.has(label);
    labelled.add(label);
    const data = {
      link,
      showsLabel,
      from: { width: placeOf(from).width, offset: offsetOf(from, link.fromRow) },
      to: { width: placeOf(to).width, offset: offsetOf(to, link.toRow, link) },
      approach: approaches.get(to.id) ?? 0,
      crossings: crossings.get(pairOf(link)) ?? [],
    };
    return [
      {
        id: keyOf(link),
        type: "link",
        source: from.id,
        target: to.id,
        ariaLabel: `${from.name} → ${to.name}`,
        data,
      },
    ];
  });
  return { nodes, edges, layout };
}

/** While a new layout is worked out, the last drawing stays. */
export function useDrawing(given: Graph) {
  const graph = useMemo(() => withLanes(given), [given]);
  const shape = useMemo(() => shapeOf(graph), [graph]);
  const { data: layout } = useQuery({
    queryKey: ["layout", shape],
    queryFn: ({ signal }) => arrange(shape, signal),
    staleTime: "static",
    gcTime: 60_000,
    retry: false,
    throwOnError: true,
  });
  const fresh = useMemo(() => layout && draw(graph, shape, layout), [graph, shape, layout]);
  const [last, setLast] = useState(fresh);
  if (fresh && fresh !== last) setLast(fresh);
  return { drawing: fresh ?? last, isArranging: !fresh };
}
