// Two ways to make a large graph readable.

import { type Box, distinct, type Graph, isLit } from "../diagram/graph";
import { t } from "../i18n";

/** In a larger graph, a path's boxes lie too far apart to be seen together. */
export const isCrowded = ({ boxes }: Graph) => boxes.length > 30;

export const onlyPath = ({ boxes, links }: Graph): Graph => ({
  boxes: boxes.filter(isLit),
  links: links.filter((link) => link.isLit),
});

/** No asset's id begins like this. */
const GROUP = "database ";

export const databaseIn = (boxId: string) =>
  boxId.startsWith(GROUP) ? boxId.slice(GROUP.length) : null;

/** Draws each database's tables as one box. The root, and what is open or lit, keep their own. */
export function byDatabase({ boxes, links }: Graph, unfolded: string[]): Graph {
  const groups = Map.groupBy(
    boxes.filter((box) => !box.isRoot && !box.isOpen && !isLit(box)),
    ({ database }) => database,
  );
  const folded = new Map<string, string>();
  const groupBoxes: Box[] = [];
  for (const [name, members] of groups) {
    if (!name || members.length < 2 || unfolded.includes(name)) continue;
    const id = GROUP + name;
    for (const member of members) folded.set(member.id, id);
    groupBoxes.push({
      id,
      kind: "DATABASE",
      name,
      caption: t("{{count, number}} tables", { count: members.length }),
      isDimmed: members.every(({ isDimmed }) => isDimmed),
      rows: [],
    });
  }

  const moved = links.map((link) => ({
    ...link,
    from: folded.get(link.from) ?? link.from,
    to: folded.get(link.to) ?? link.to,
  }));
  return {
    boxes: [...boxes.filter(({ id }) => !folded.has(id)), ...groupBoxes],
    links: distinct(moved.filter(({ from, to }) => from !== to || !databaseIn(from))),
  };
}
