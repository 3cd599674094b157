import "@xyflow/react/dist/base.css";
import "./diagram.css";

import { useMutation } from "@tanstack/react-query";
import {
  Background,
  MiniMap,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useNodesState,
  useReactFlow,
  ViewportPortal,
} from "@xyflow/react";
import {
  type FocusEvent,
  type ReactNode,
  type SyntheticEvent,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";

import { t } from "../i18n";
import { kindColor } from "../ui/kinds";
import { ActionsContext, type BoxActions, BoxCard } from "./BoxCard";
import { boundsOf, framing, glide, viewportAfter } from "./camera";
import type { Graph } from "./graph";
import { FoundContext, PointedContext } from "./highlights";
import { LinkLine } from "./LinkLine";
import { downloadPicture } from "./picture";
import { Tools } from "./Tools";
import { type BoxNode, type Drawing, type LinkEdge, useDrawing } from "./useDrawing";

const NODE_TYPES = { box: BoxCard };
const EDGE_TYPES = { link: LinkLine };
/** With more boxes than this, only those in view are drawn, unless that is most of them. */
const MANY = 120;
/** Below this zoom, boxes are plain shapes. */
const FAR = 0.25;

interface Props {
  /** The name of an exported picture, and what is written over it. */
  name: string;
  caption?: string;
  graph: Graph;
  actions: BoxActions;
  isLoading?: boolean;
  /** Notes that float over the diagram. */
  children?: ReactNode;
}

export function Diagram(props: Props) {
  return (
    <ReactFlowProvider>
      <Canvas {...props} />
    </ReactFlowProvider>
  );
}

const boxAround = ({ target }: SyntheticEvent) =>
  (target as Element).closest<HTMLElement>(".react-flow__node")?.dataset.id;

function Canvas({ name, caption, graph, actions, isLoading, children }: Props) {
  const { drawing, isArranging } = useDrawing(graph);
  const [nodes, setNodes, onNodesChange] = useNodesState<BoxNode>([]);
  const [isFar, setFar] = useState(false);
  const [found, setFound] = useState<string>();
  const [pointed, setPointed] = useState<string>();
  const flow = useReactFlow<BoxNode, LinkEdge>();
  const frame = useRef<HTMLDivElement>(null);
  const touched = useRef<string>(undefined);
  const shown = useRef<Drawing>(undefined);

  const show = useEffectEvent((next: Drawing) => {
    const previous = shown.current;
    shown.current = next;
    if (next.layout === previous?.layout) {
      // Only looks have changed, so boxes stay where they were dragged to.
      const positions = new Map(nodes.map(({ id, position }) => [id, position]));
      setNodes(
        next.nodes.map((node) => ({ ...node, position: positions.get(node.id) ?? node.position })),
      );
    } else if (frame.current) {
      setNodes(next.nodes);
      const move = {
        before: nodes,
        after: next.nodes,
        touched: touched.current,
        viewport: flow.getViewport(),
      };
      void flow.setViewport(
        viewportAfter({ ...move, frame: frame.current.getBoundingClientRect() }),
      );
    }
  });
  useEffect(() => {
    if (drawing && flow.viewportInitialized) show(drawing);
  }, [drawing, flow.viewportInitialized]);

  const exporting = useMutation({
    networkMode: "always",
    async mutationFn() {
      // First the boxes that are out of view must be drawn.
      await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn, 100)));
      if (frame.current) await downloadPicture(frame.current, nodes, name);
    },
  });

  function look(at: BoxNode[], maxZoom?: number) {
    if (frame.current)
      void flow.setViewport(framing(at, frame.current.getBoundingClientRect(), maxZoom), glide());
  }

  /** The keyboard can reach a box that is out of view. */
  function follow(event: FocusEvent) {
    const node = flow.getNode(boxAround(event) ?? "");
    if (node && event.target.matches(":focus-visible")) {
      look([node], flow.getZoom());
      setPointed(node.id);
    }
  }

  function find(id: string) {
    setFound(id);
    look(nodes.filter((node) => node.id === id));
  }

  return (
    <div
      className="diagram"
      ref={frame}
      data-far={isFar && !exporting.isPending}
      aria-busy={isArranging || isLoading}
      onFocus={follow}
      onBlur={() => setPointed(undefined)}
      onPointerOver={(event) => setPointed(boxAround(event))}
      onPointerLeave={() => setPointed(undefined)}
      onClickCapture={(event) => (touched.current = boxAround(event))}
    >
      <ActionsContext value={actions}>
        <FoundContext value={found}>
          <PointedContext value={exporting.isPending ? undefined : (pointed ?? found)}>
            <ReactFlow
              nodes={nodes}
              edges={drawing?.edges}
              onNodesChange={onNodesChange}
              nodeTypes={NODE_TYPES}
              edgeTypes={EDGE_TYPES}
              onlyRenderVisibleElements={nodes.length > MANY && !isFar && !exporting.isPending}
              onMove={(_, { zoom }) => setFar(zoom < FAR)}
              onPaneClick={() => setFound(undefined)}
              minZoom={0.02}
              nodeDragThreshold={4}
              nodesConnectable={false}
              nodesFocusable={false}
              edgesFocusable={false}
              elementsSelectable={false}
              zoomOnDoubleClick={false}
              deleteKeyCode={null}
              panActivationKeyCode={null}
            >
              {!isFar && <Background gap={20} size={1.4} />}
              <Panel position="top-center" className="diagram-notes">
                {children}
                {exporting.isError && (
                  <p className="notice" data-tone="bad" role="alert">
                    {t("The picture could not be made.")}
                  </p>
                )}
              </Panel>
              <Tools nodes={nodes} look={look} onFind={find} exporting={exporting} />
              {exporting.isPending && caption && <Caption text={caption} above={nodes} />}
              {nodes.length > 20 && (
                <MiniMap<BoxNode>
                  className="card"
                  pannable
                  zoomable
                  ariaLabel={t("Overview")}
                  nodeColor={colorOf}
                />
              )}
            </ReactFlow>
          </PointedContext>
        </FoundContext>
      </ActionsContext>
    </div>
  );
}

function Caption({ text, above }: { text: string; above: BoxNode[] }) {
  const { x, y } = boundsOf(above);
  return (
    <ViewportPortal>
      <p className="picture-caption" style={{ left: x, top: y - 30 }}>
        {text}
      </p>
    </ViewportPortal>
  );
}

const colorOf = ({ data }: BoxNode) => kindColor(data.box.kind);
