import { graphql } from "../api/generated";
import type { Dimension, ReportFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { notRun } from "../ui/Badge";

graphql(`
  fragment Report on QualityReport {
    score
    ruleCount
    passedCount
    results {
      outcome
      rule {
        dimension
      }
    }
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
        results={report.results}
        note={t("{{passed}} of {{total}} rules pass", { passed, total })}
      />
      {DIMENSIONS.map((side) => (
        <Score
          key={side}
          name={word(side)}
          score={report.dimensions.find(({ dimension }) => dimension === side)?.score ?? null}
          results={report.results.filter(({ rule }) => rule.dimension === side)}
        />
      ))}
    </section>
  );
}

interface ScoreProps {
  name: string;
  score: number | null;
  results: ReportFragment["results"];
  note?: string;
}

function Score({ name, score, results, note }: ScoreProps) {
  const count = (wanted: string) => results.filter(({ outcome }) => outcome === wanted).length;
  // Rules that could not run tell nothing, so they alone give no score.
  const isKnown = score !== null && count("ERROR") < results.length;
  return (
    <div data-tone={count("FAILED") ? "bad" : count("ERROR") ? "warn" : "good"}>
      <span className="muted">{name}</span>
      <strong>{isKnown ? Math.floor(score) : "–"}</strong>
      <progress aria-hidden max={100} value={score ?? 0} />
      <small>{score === null ? t("Not checked") : note}</small>
      <small className="not-run">{notRun(count("ERROR"))}</small>
    </div>
  );
}
