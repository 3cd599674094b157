import { graphql } from "../api/generated";
import { useAction, usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t, word } from "../i18n";
import { Path } from "../ui/assets";
import { Card } from "../ui/Card";
import { More, Problem } from "../ui/states";

const Suggestions = graphql(`
  query RenameSuggestions($after: String) {
    renameSuggestions(after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        evidence
        from {
          ...AssetLink
        }
        into {
          ...AssetLink
        }
      }
    }
  }
`);

const Accept = graphql(`
  mutation AcceptRename($from: ID!, $into: ID!) {
    mergeAssets(from: $from, into: $into) {
      id
    }
  }
`);

const Dismiss = graphql(`
  mutation DismissRename($from: ID!) {
    dismissRenameSuggestion(from: $from) {
      evidence
    }
  }
`);

/** The renames that crawls could not be sure of. Shows nothing while there are none. */
export function Renames() {
  const suggestions = usePages(Suggestions, {}, (data) => data.renameSuggestions);
  const [accept, dismiss] = [useAction(Accept), useAction(Dismiss)];
  const mayDecide = useMay("MERGE_ASSETS");
  const isBusy = accept.isPending || dismiss.isPending;
  if (!suggestions.data?.length) return <Problem error={suggestions.error} />;

  return (
    <Card title={t("Were these renamed?")}>
      <Problem error={accept.error ?? dismiss.error} />
      {suggestions.data.map(({ from, into, evidence }) => (
        <article key={from.id} className="item wrap" aria-label={from.name}>
          <div className="grow">
            <Path assets={[from, into]} />
            <small className="muted">{word(evidence)}</small>
          </div>
          {mayDecide && (
            <span className="row">
              <button
                className="button"
                disabled={isBusy}
                onClick={() => accept.mutate({ from: from.id, into: into.id })}
              >
                {t("Merge")}
              </button>
              <button
                className="button"
                disabled={isBusy}
                onClick={() => dismiss.mutate({ from: from.id })}
              >
                {t("Dismiss")}
              </button>
            </span>
          )}
        </article>
      ))}
      <More of={suggestions} />
    </Card>
  );
}
