import { EdgeLabelRenderer, type EdgeProps } from "@xyflow/react";
import { memo, use } from "react";

import { PointedContext } from "./highlights";
import { route } from "./route";
import { widthOfLabel } from "./sizes";
import type { LinkEdge } from "./useDrawing";

/** React Flow gives the top right corner of the source and the top left corner of the target. */
export const LinkLine = memo(function LinkLine({
  sourceX,
  sourceY,
  targetX,
  targetY,
  data,
}: EdgeProps<LinkEdge>) {
  const pointed = use(PointedContext);
  if (!data) return null;
  const { link, from, to, crossings, approach, showsLabel } = data;
  const start = { left: sourceX - from.width, right: sourceX, y: sourceY + from.offset };
  const end = { left: targetX, right: targetX + to.width, y: targetY + to.offset };
  const { path, labelLeft } = route(start, end, crossings, approach, link.label);
  const isPointed = pointed === link.from || pointed === link.to;
  const color = link.isLit ? "--accent" : isPointed ? "--text" : "--link";

  return (
    <>
      {/* Styled by attributes, which an exported picture keeps and a style sheet's rules it loses. */}
      <path
        d={path}
        fill="none"
        strokeWidth={isPointed ? 2.5 : link.isLit ? 2 : 1.4}
        strokeLinecap="round"
        strokeLinejoin="round"
        strokeOpacity={link.isDimmed && !isPointed ? 0.4 : 1}
        style={{ stroke: `var(${color})` }}
      />
      {link.label && showsLabel && (
        <EdgeLabelRenderer>
          <code
            className="expression nopan"
            data-lit={link.isLit}
            title={link.label}
            style={{
              width: widthOfLabel(link.label),
              transform: `translate(${String(labelLeft)}px, ${String(end.y - 10)}px)`,
            }}
          >
            {link.label}
          </code>
        </EdgeLabelRenderer>
      )}
    </>
  );
});
