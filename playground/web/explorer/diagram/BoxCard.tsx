import { Handle, type NodeProps, Position } from "@xyflow/react";
import { clsx } from "clsx";
import { ChevronDown } from "lucide-react";
import { createContext, type CSSProperties, memo, type ReactNode, use } from "react";

import { t } from "../i18n";
import { Health } from "../ui/Badge";
import { KindIcon, kindColor } from "../ui/kinds";
import type { Box, Side } from "./graph";
import { FoundContext } from "./highlights";
import { heightOfRow, isPill } from "./sizes";
import type { BoxNode } from "./useDrawing";

/** What a page does with its boxes. */
export interface BoxActions {
  pickRow: (id: string) => void;
  toggle?: (id: string) => void;
  expand?: (id: string, side: Side) => void;
  /** What an open box has below its rows. */
  moreRows?: (box: Box) => ReactNode;
  footer?: (box: Box) => ReactNode;
}

export const ActionsContext = createContext<BoxActions>({ pickRow: () => undefined });

export const BoxCard = memo(function BoxCard({ data: { box } }: NodeProps<BoxNode>) {
  const actions = use(ActionsContext);
  const { hidden } = box;
  const look = {
    pill: isPill(box),
    root: box.isRoot,
    dimmed: box.isDimmed,
    unsure: box.isUnsure,
    found: use(FoundContext) === box.id,
  };
  const Head = actions.toggle ? "button" : "div";

  return (
    <section
      className={clsx("box", look)}
      aria-label={box.name}
      style={{ "--kind": kindColor(box.kind) } as CSSProperties}
    >
      <Handle type="target" position={Position.Left} isConnectable={false} aria-hidden />
      <Handle type="source" position={Position.Right} isConnectable={false} aria-hidden />
      <Head
        className="box-head"
        title={box.name}
        aria-expanded={actions.toggle && Boolean(box.isOpen)}
        onClick={() => actions.toggle?.(box.id)}
      >
        <KindIcon kind={box.kind} size={look.pill ? 20 : 28} />
        <span className="grow">
          <strong className="truncate">{box.name}</strong>
          {!look.pill && (
            <span className="row">
              <small className="grow truncate">{box.caption}</small>
              <Health quality={box.quality} />
              {actions.toggle && <ChevronDown size={14} />}
            </span>
          )}
        </span>
      </Head>
      {box.rows.map((row) => (
        <button
          key={row.id}
          className="box-row nodrag"
          style={{ height: heightOfRow(row) }}
          title={row.name}
          aria-pressed={Boolean(row.isLit)}
          onClick={() => actions.pickRow(row.id)}
        >
          <span className="truncate">{row.isDropped ? <del>{row.name}</del> : row.name}</span>
          <small className="truncate" aria-hidden>
            {row.detail}
          </small>
        </button>
      ))}
      {box.moreRows ? actions.moreRows?.(box) : null}
      {box.isOpen && <footer className="nodrag">{actions.footer?.(box)}</footer>}
      {hidden && (
        <button
          className={clsx("box-expand nodrag", hidden.side)}
          onClick={() => actions.expand?.(box.id, hidden.side)}
        >
          {t("+{{count, number}} more", { count: hidden.count })}
        </button>
      )}
    </section>
  );
});
