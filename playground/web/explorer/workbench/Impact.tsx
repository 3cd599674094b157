import { graphql } from "../api/generated";
import type { ChangeImpactInput, Verdict } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import { t, type Text } from "../i18n";
import { AssetLink, Path } from "../ui/assets";
import { Status, toneOf } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Loaded } from "../ui/states";
import { Prose } from "../ui/text";

const ChangeImpact = graphql(`
  query ChangeImpact($input: ChangeImpactInput!) {
    changeImpact(input: $input) {
      verdict
      findings {
        verdict
        subject
        reason
        line
        lineIn
        asset {
          ...AssetLink
        }
        rule {
          id
        }
        owners {
          name
          displayName
        }
        path {
          ...AssetLink
        }
      }
    }
  }
`);

const VERDICTS: Record<Verdict, Text> = {
  BREAKS: "This change would make something fail.",
  UNKNOWN: "Not all of this change could be judged.",
  CHANGES: "Everything would still run, but some data would change.",
  SAFE: "Nothing that the catalog knows would be affected.",
};

export function Impact({ input }: { input: ChangeImpactInput }) {
  // A verdict on earlier text would mislead, so none is kept while the next one loads.
  const answer = useAnswer(ChangeImpact, { input });
  return (
    <div className="page stack">
      <Loaded answer={answer}>
        {({ changeImpact: { verdict, findings } }) => (
          <>
            <p className="notice verdict" role="status" data-tone={toneOf(verdict)}>
              {t(VERDICTS[verdict])}
            </p>
            {findings.length > 0 && (
              <Card title={t("Findings")} count={findings.length}>
                {findings.map(
                  (
                    { verdict, subject, asset, rule, reason, line, lineIn, owners, path },
                    index,
                  ) => (
                    <article key={index} className="item top">
                      <div className="grow stack tight">
                        <div>
                          {asset && !rule ? (
                            <AssetLink asset={asset} />
                          ) : (
                            <strong>{subject}</strong>
                          )}{" "}
                          <Prose text={reason} />
                        </div>
                        {path.length > 1 && <Path assets={path} />}
                        <small className="dotted">
                          {line !== null && (
                            <span>
                              {lineIn
                                ? t("Line {{line}} of {{name}}", { line, name: lineIn })
                                : t("Line {{line}}", { line })}
                            </span>
                          )}
                          {owners.map(({ name, displayName }) => (
                            <span key={name}>{displayName ?? name}</span>
                          ))}
                        </small>
                      </div>
                      <Status value={verdict} />
                    </article>
                  ),
                )}
              </Card>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
