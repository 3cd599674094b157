// Draws what `analyzeSql` found. It names things, since they need not be in the catalog.

import type { AnalyzeSqlQuery } from "../api/generated/graphql";
import { type Box, distinct, type Graph, type Link } from "../diagram/graph";
import { t, word } from "../i18n";
import { shownKind } from "../ui/kinds";
import type { Known } from "./known";

type Analysis = AnalyzeSqlQuery["analyzeSql"];

/** The box for bare SELECTs. No qualified name begins with a dot. */
const RESULT = ".result";

/** Splits off a qualified name's last part. One that holds a dot or a quote is double-quoted. */
function split(qualified: string) {
  const [, rest = "", last = qualified] =
    /^(.*?)\.?("(?:[^"]|"")*"|[^."]*)$/s.exec(qualified) ?? [];
  return { rest, last: last.startsWith('"') ? last.slice(1, -1).replaceAll('""', '"') : last };
}

/** A name computes nothing. The steps that only join inputs, like `UNION`, are named in capitals. */
const computes = ({ kind, name, expression }: Analysis["derivations"][number]) =>
  kind === "STEP" &&
  !/^[\p{L}\p{N}_."`*]*$/u.test(expression) &&
  (name !== null || !/^[A-Z ]+$/.test(expression));

/** The lasting columns behind an output, each with the last expression on its own way there. */
function sourcesOf(root: number, derivations: Analysis["derivations"]) {
  const reached = new Map([
    [`${String(root)} `, { index: root, label: undefined as string | undefined }],
  ]);
  const sources = [];
  for (const { index, label: later } of reached.values()) {
    const node = derivations[index];
    if (!node) continue;
    if (node.kind === "COLUMN") sources.push({ from: node.expression, label: later });
    const label = later ?? (computes(node) ? node.expression : undefined);
    for (const input of node.inputs)
      reached.set(`${String(input)} ${label ?? ""}`, { index: input, label });
  }
  return sources;
}

/** The rows that feed the picked one, those that it feeds, and the links on the way. */
function pathThrough(picked: string, links: Link[]) {
  const lit = new Set<Link>();
  for (const [near, far] of [
    ["fromRow", "toRow"],
    ["toRow", "fromRow"],
  ] as const) {
    const byRow = Map.groupBy(links, (link) => link[near]);
    const reached = new Set([picked]);
    for (const row of reached) {
      for (const link of byRow.get(row) ?? []) {
        lit.add(link);
        if (link[far]) reached.add(link[far]);
      }
    }
  }
  return lit;
}

export function toGraph(analysis: Analysis, known: Known, picked: string | null): Graph {
  const boxes = new Map<string, Box>();
  function table(id: string) {
    const { rest, last } = split(id);
    const found = known.get(id);
    const doubt =
      found === null ? t("Not in the catalog") : found?.status === "INFERRED" && word(found.status);
    const box = boxes.get(id) ?? {
      id,
      kind: found ? shownKind(found) : "TABLE",
      name: last,
      qualifiedName: id,
      caption: [rest, doubt].filter(Boolean).join(" · ") || word("TABLE"),
      isUnsure: Boolean(doubt),
      rows: [],
    };
    boxes.set(id, box);
    return box;
  }
  function column(id: string) {
    const { rest, last } = split(id);
    const box = table(rest);
    const row = box.rows.find((each) => each.id === id) ?? { id, name: last };
    if (!box.rows.includes(row)) box.rows.push(row);
    return { box: box.id, row };
  }

  const links: Link[] = [];
  for (const { from, to, use, expression } of analysis.columnEdges) {
    const { box, row } = column(from);
    if (use === "DIRECT")
      links.push({ from: box, fromRow: from, to: column(to).box, toRow: to, label: expression });
    // The other uses decide rows and feed no column, so they are noted beside the name.
    else if (!row.detail?.includes(word(use)))
      row.detail = [row.detail, word(use)].filter(Boolean).join(", ");
  }

  const outputs = analysis.outputs.map(({ name, derivation }, index) => {
    const id = RESULT + String(index);
    for (const { from, label } of sourcesOf(derivation, analysis.derivations))
      links.push({
        from: column(from).box,
        fromRow: from,
        to: RESULT,
        toRow: id,
        label,
      });
    return { id, name };
  });
  if (outputs.length)
    boxes.set(RESULT, {
      id: RESULT,
      kind: "DASHBOARD",
      name: t("Result"),
      caption: "SELECT",
      rows: outputs,
    });

  for (const name of [...analysis.sourceTables, ...analysis.targetTables]) table(name);
  const joined = new Set(links.map(({ from, to }) => `${from}\n${to}`));
  links.push(...analysis.tableEdges.filter(({ from, to }) => !joined.has(`${from}\n${to}`)));

  // A table that is only joined or filtered on still decides the result's rows.
  const linked = new Set(links.map(({ from }) => from));
  const unlinked = outputs.length ? analysis.sourceTables.filter((name) => !linked.has(name)) : [];
  links.push(...unlinked.map((from) => ({ from, to: RESULT })));

  const rows = [...boxes.values()].flatMap((box) => box.rows);
  if (!rows.some(({ id }) => id === picked) || !picked)
    return { boxes: [...boxes.values()], links: distinct(links) };
  const lit = pathThrough(picked, links);
  const litRows = new Set([picked, ...[...lit].flatMap(({ fromRow, toRow }) => [fromRow, toRow])]);
  for (const row of rows) row.isLit = litRows.has(row.id);
  return {
    boxes: [...boxes.values()],
    links: distinct(
      links.map((link) => ({ ...link, isLit: lit.has(link), isDimmed: !lit.has(link) })),
    ),
  };
}
