import { CircleCheck, CircleQuestionMark, CircleX } from "lucide-react";
import type { ReactNode } from "react";

import type { HealthFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";

const TONES = {
  good: ["PASSED", "SUCCEEDED", "COMPLETED", "STREAMING", "RESOLVED", "APPROVED", "SAFE", "ADDED"],
  bad: ["FAILED", "CRITICAL", "BREAKS", "DROPPED", "DELETED", "REMOVED"],
  warn: [
    "ERROR",
    "WARNING",
    "PARTIAL",
    "ABORTED",
    "RETRYING",
    "CHANGES",
    "UNKNOWN",
    "DEPRECATED",
    "INFERRED",
    "RETYPED",
  ],
  info: ["INFO", "RUNNING", "QUEUED", "STARTING", "COPYING", "ACKNOWLEDGED", "RENAMED"],
};

export const toneOf = (value: string) =>
  Object.entries(TONES).find(([, values]) => values.includes(value))?.[0];

export function Badge({ tone, children }: { tone?: string; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

/** An enum's value, in the colour that it has everywhere. */
export function Status({ value }: { value: string }) {
  return <Badge tone={toneOf(value)}>{word(value)}</Badge>;
}

export const notRun = (count: number) =>
  count > 0 && t("{{count, number}} rules could not run", { count });

/** A table's quality score. A table whose rules have never run shows none, and so never looks well. */
export function Health({ quality }: Partial<HealthFragment>) {
  if (quality?.score == null) return null;
  const score = Math.floor(quality.score);
  const [tone, Icon] = quality.failedCount
    ? ["bad", CircleX]
    : quality.errorCount
      ? ["warn", CircleQuestionMark]
      : ["good", CircleCheck];
  const label = [t("Quality score {{score}}", { score }), notRun(quality.errorCount)]
    .filter(Boolean)
    .join(". ");
  return (
    <span className="badge" data-tone={tone} role="img" aria-label={label} title={label}>
      <Icon size={12} />
      {score}
    </span>
  );
}
