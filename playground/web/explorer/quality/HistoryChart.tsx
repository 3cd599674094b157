import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";

import type { RuleFragment } from "../api/generated/graphql";
import { language, t, word } from "../i18n";
import { dateTime } from "../i18n/format";

const COLORS = { PASSED: "var(--green)", FAILED: "var(--red)", ERROR: "var(--amber)" };
/** The fewest places for bars, so that a first run is drawn no wider than a later one. */
const SLOTS = 20;

type Result = RuleFragment["history"]["nodes"][number];

function describe({ checkedAt, outcome, actualValue }: Result) {
  return [dateTime(checkedAt), word(outcome), actualValue].filter(Boolean).join(" · ");
}

/** A bar for each run, oldest first: as high as what it measured, in the colour of its outcome. */
export default function HistoryChart({ rule, results }: { rule: string; results: Result[] }) {
  const runs = results.toReversed().map((result) => ({
    // A run that measured no number still gets a stub, to show its outcome.
    value: Number(result.actualValue) || 0,
    fill: COLORS[result.outcome],
    summary: describe(result),
  }));
  const unused = Array.from({ length: Math.max(0, SLOTS - runs.length) }, () => ({
    value: 0,
    fill: "var(--line)",
    summary: "",
  }));
  const bars = [...unused, ...runs];
  const compact = new Intl.NumberFormat(language(), { notation: "compact" });

  return (
    <BarChart
      responsive
      width="100%"
      height="100%"
      data={bars}
      barCategoryGap={2}
      margin={{ top: 8, bottom: 8 }}
      aria-label={t("History of {{name}}", { name: rule })}
    >
      <CartesianGrid vertical={false} stroke="var(--line)" strokeDasharray="2 3" />
      <XAxis dataKey="summary" hide />
      <YAxis
        width={44}
        tickCount={2}
        interval={0}
        axisLine={false}
        tickLine={false}
        tick={{ fill: "var(--muted)", fontSize: 11 }}
        tickFormatter={(value: number) => compact.format(value)}
      />
      <Tooltip
        cursor={{ fill: "var(--raised)" }}
        isAnimationActive={false}
        content={({ label }) => (label ? <span className="tooltip">{label}</span> : null)}
      />
      <Bar
        dataKey="value"
        fillOpacity={0.8}
        minPointSize={5}
        radius={2}
        isAnimationActive={false}
      />
    </BarChart>
  );
}
