import { toBlob } from "html-to-image";

import { download } from "../ui/download";
import { boundsOf } from "./camera";
import type { BoxNode } from "./useDrawing";

const MARGIN = 40;
/** Browsers refuse a canvas much larger than this. */
const MAX_PIXELS = 48e6;

/** Copying every property of every element would take a minute at 500 boxes. */
const STYLES = `--accent --link color-scheme position top left right bottom display width height
  box-sizing margin padding border-top border-right border-bottom border-left border-radius
  background-color box-shadow color opacity font-family font-size font-weight line-height
  text-align text-decoration font-style text-overflow white-space overflow flex flex-direction align-items
  justify-content justify-items gap min-width transform rotate z-index
  visibility outline`.split(/\s+/);

/** Downloads the whole diagram as a PNG, whatever part of it is in view. */
export async function downloadPicture(diagram: HTMLElement, nodes: BoxNode[], name: string) {
  const { x, y, ...size } = boundsOf(nodes);
  const caption = diagram.querySelector<HTMLElement>(".picture-caption")?.offsetWidth ?? 0;
  const [width, height] = [Math.max(size.width, caption) + 2 * MARGIN, size.height + 2 * MARGIN];
  const picture = await toBlob(
    diagram.querySelector<HTMLElement>(".react-flow__viewport") ?? diagram,
    {
      width,
      height,
      pixelRatio: Math.min(2, Math.sqrt(MAX_PIXELS / (width * height))),
      backgroundColor: getComputedStyle(diagram).backgroundColor,
      style: {
        transform: `translate(${String(MARGIN - x)}px, ${String(MARGIN - y)}px)`,
        backgroundColor: "transparent",
      },
      includeStyleProperties: STYLES,
      skipFonts: true,
    },
  );
  if (!picture) throw new Error("The browser made no picture");
  download(`${name}.png`, picture);
}
