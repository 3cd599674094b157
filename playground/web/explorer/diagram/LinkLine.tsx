import { EdgeLabelRenderer, type EdgeProps } from "@xyflow/react";
import { memo } from "react";

import { widthOfLabel } from "./graph";
import { route } from "./route";
import type { LinkEdge } from "./useDrawing";

/** React Flow gives the top right corner of the source and the top left corner of the target. */
export const LinkLine = memo(function LinkLine({
  sourceX,
  sourceY,
  targetX,
  targetY,
  data,
}: EdgeProps<LinkEdge>) {
  if (!data) return null;
  const { link, from, to, crossings, approach, showsLabel } = data;
  const start = { left: sourceX - from.width, right: sourceX, y: sourceY + from.offset };
  const end = { left: targetX, right: targetX + to.width, y: targetY + to.offset };
  const { path, labelLeft } = route(start, end, crossings, approach, link.label);

  return (
    <>
      {/* Styled by attributes, which an exported picture keeps and a style sheet's rules it loses. */}
      <path
        d={path}
        fill="none"
        strokeWidth={link.isLit ? 2 : 1.4}
        strokeLinecap="round"
        strokeLinejoin="round"
        strokeOpacity={link.isDimmed ? 0.4 : 1}
        style={{ stroke: link.isLit ? "var(--accent)" : "var(--link)" }}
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
