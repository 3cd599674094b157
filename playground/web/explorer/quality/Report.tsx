import { graphql } from "../api/generated";
import type { Dimension, ReportFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";

graphql(`
  fragment Report on QualityReport {
    score
    ruleCount
    passedCount
    dimensions {
      dimension
      score
    }
  }
`);

const DIMENSIONS: Dimension[] = ["COMPLETENESS", "ACCURACY", "CONSISTENCY", "TIMELINESS"];

export function Report({ report }: { report: ReportFragment }) {
  const { passedCount: passed, ruleCount: total } = report;
  return (
    <section className="card report">
      <Score
        name={t("Quality score")}
        score={report.score}
        note={t("{{passed}} of {{total}} rules pass", { passed, total })}
      />
      {DIMENSIONS.map((side) => (
        <Score
          key={side}
          name={word(side)}
          score={report.dimensions.find(({ dimension }) => dimension === side)?.score ?? null}
        />
      ))}
    </section>
  );
}

function Score({ name, score, note }: { name: string; score: number | null; note?: string }) {
  return (
    <div data-tone={score === 100 ? "good" : "bad"}>
      <span className="muted">{name}</span>
      <strong>{score === null ? "–" : Math.floor(score)}</strong>
      <progress aria-hidden max={100} value={score ?? 0} />
      <small>{score === null ? t("Not checked") : note}</small>
    </div>
  );
}
