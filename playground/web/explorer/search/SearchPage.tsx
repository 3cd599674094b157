import { Search, SearchX, X } from "lucide-react";
import { useState } from "react";
import { useDebounce } from "use-debounce";
import { Link } from "wouter";

import { graphql } from "../api/generated";
import type { SearchQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { TagChip } from "../asset/chips";
import { t } from "../i18n";
import { toggled, useViewState } from "../paths";
import { Health } from "../ui/Badge";
import { Finder } from "../ui/Finder";
import { Empty, Loaded, More } from "../ui/states";
import { PageTitle } from "../ui/text";
import { BulkEdit } from "./BulkEdit";
import { FACETS, Facets, filterOf, valueText } from "./Facets";
import { highlightIn, HitIcon, HitName, HitSource, Marked, pathOfHit } from "./hits";

const Results = graphql(`
  query Search($query: String!, $filter: SearchFilter, $after: String) {
    search(query: $query, filter: $filter, first: 30, after: $after) {
      totalCount
      backend
      truncated
      facets {
        field
        values {
          value
          count
        }
      }
      pageInfo {
        ...Page
      }
      nodes {
        ...Hit
        node {
          ... on Asset {
            description
            tags {
              id
              name
              color
            }
          }
          ... on Term {
            definition
          }
          ... on Tag {
            description
          }
          ... on Alert {
            message
          }
          ...Health
        }
      }
    }
  }
`);

export function SearchPage() {
  const [params] = useViewState();
  const [query] = useDebounce(params.get("q") ?? "", 120);
  const hits = usePages(Results, { query, filter: filterOf(params) }, (data) => data.search, {
    keepPrevious: true,
  });
  const search = hits.first?.search;
  const mayEdit = useMay("ATTACH");
  const [ticked, setTicked] = useState<string[]>();
  const assets =
    hits.data?.filter(({ node }) => "qualifiedName" in node).map(({ node }) => node.id) ?? [];
  // What another search has put out of sight is not edited.
  const selected = ticked?.filter((id) => assets.includes(id));

  return (
    <div className="page stack">
      <PageTitle>{query || t("Catalog")}</PageTitle>
      <search className="search-box large">
        <Search size={18} />
        <Finder param="q" label={t("Search the catalog")} />
      </search>
      <div className="columns search-results">
        <Facets query={query} facets={search?.facets ?? []} />
        <section className="card">
          <header>
            <h1 aria-live="polite">
              {search ? t("{{count, number}} results", { count: search.totalCount }) : t("Catalog")}
            </h1>
            <ChosenFilters />
            {mayEdit && (
              <button className="button" onClick={() => setTicked(ticked ? undefined : [])}>
                {t(ticked ? "Done" : "Edit many")}
              </button>
            )}
          </header>
          {selected && <BulkEdit listed={assets} selected={selected} select={setTicked} />}
          {search?.backend === "DATABASE" && (
            <p className="notice" data-tone="warn">
              {t("The search index is not in use, so typos are not forgiven.")}
            </p>
          )}
          {search?.truncated && (
            <p className="notice" data-tone="warn">
              {t("More match than were counted. Narrow the search.")}
            </p>
          )}
          <Loaded answer={hits}>
            {(found) =>
              found.length ? (
                found.map((hit) => {
                  const { id } = hit.node;
                  if (!selected)
                    return (
                      <Link key={id} className="item" href={pathOfHit(hit)}>
                        <Result hit={hit} />
                      </Link>
                    );
                  return (
                    <label key={id} className="item">
                      <input
                        type="checkbox"
                        disabled={!assets.includes(id)}
                        checked={selected.includes(id)}
                        onChange={() => setTicked(toggled(selected, id))}
                      />
                      <Result hit={hit} />
                    </label>
                  );
                })
              ) : (
                <Empty icon={SearchX} title={t("Nothing matches")}>
                  {t("Try fewer words, or remove a filter.")}
                </Empty>
              )
            }
          </Loaded>
          <More of={hits} />
        </section>
      </div>
    </div>
  );
}

function ChosenFilters() {
  const [params, change] = useViewState();
  return (
    <div className="row wrap grow">
      {[...params]
        .filter(([field]) => field in FACETS)
        .map(([field, value]) => (
          <button
            key={field + value}
            className="chip"
            aria-label={t("Remove {{name}}", { name: valueText(field, value) })}
            onClick={() => change({ [field]: toggled(params.getAll(field), value) })}
          >
            {valueText(field, value)}
            <X size={12} />
          </button>
        ))}
    </div>
  );
}

function Result({ hit }: { hit: SearchQuery["search"]["nodes"][number] }) {
  const { node } = hit;
  const marked = highlightIn(hit, "description");
  const summary =
    "description" in node
      ? node.description
      : "definition" in node
        ? node.definition
        : "message" in node && node.message;
  const elsewhere = hit.highlights.filter(
    ({ field }) => /^(column|synonym)/.test(field) && hit.kind !== "COLUMN",
  );
  return (
    <>
      <HitIcon hit={hit} />
      <span className="grow">
        <strong>
          <HitName hit={hit} />
        </strong>
        <span className="muted truncate">{marked ? <Marked parts={marked.parts} /> : summary}</span>
        {elsewhere.length > 0 && (
          <span className="matches truncate">
            {elsewhere.map(({ parts }, index) => (
              <code key={index}>
                <Marked parts={parts} />
              </code>
            ))}
          </span>
        )}
      </span>
      {"tags" in node && (
        <span className="row result-tags">
          {node.tags.slice(0, 3).map((tag) => (
            <TagChip key={tag.id} tag={tag} />
          ))}
        </span>
      )}
      <HitSource hit={hit} />
      {"quality" in node && <Health quality={node.quality} />}
    </>
  );
}
