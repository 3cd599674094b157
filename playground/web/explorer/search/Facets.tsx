import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";

import { graphql } from "../api/generated";
import type { AssetStatus, Facet, SearchFilter, SearchKind } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import { t, type Text, word } from "../i18n";
import { number } from "../i18n/format";
import { toggled, useViewState } from "../paths";

/** Each facet is a parameter of the address, under the name that the API gives it. */
export const FACETS = {
  kind: "Kind",
  source: "Source",
  database: "Database",
  tag: "Tags",
  term: "Terms",
  owner: "Owners",
  status: "Status",
} satisfies Record<string, Text>;

export const filterOf = (params: URLSearchParams): SearchFilter => ({
  kinds: params.getAll("kind") as SearchKind[],
  source: params.get("source"),
  database: params.get("database"),
  tags: params.getAll("tag"),
  terms: params.getAll("term"),
  owners: params.getAll("owner"),
  statuses: params.getAll("status") as AssetStatus[],
});

export const valueText = (field: string, value: string) =>
  field === "kind" || field === "status" ? word(value) : value;

/** A hit must have every chosen value of these. Of the others it has just one. */
const NARROWING = ["tag", "term"];
/** The API filters by one value of each of these. */
const SINGLE = ["source", "database"];

const FacetValues = graphql(`
  query FacetValues($query: String!, $filter: SearchFilter) {
    search(query: $query, filter: $filter, first: 0) {
      facets {
        field
        values {
          value
          count
        }
      }
    }
  }
`);

interface Props {
  query: string;
  facets: Facet[];
}

export function Facets(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <aside className="facets" aria-label={t("Filters")}>
      <button className="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <SlidersHorizontal size={14} />
        {t("Filters")}
      </button>
      {Object.entries(FACETS).map(([field, title]) => (
        <Choices key={field} field={field} title={title} {...props} />
      ))}
    </aside>
  );
}

function Choices({ field, title, query, facets }: Props & { field: string; title: Text }) {
  const [params, change] = useViewState();
  const chosen = params.getAll(field);
  // The values that were not chosen are counted in a search without this facet's own filter.
  const others = new URLSearchParams(params);
  others.delete(field);
  const widens = chosen.length > 0 && !NARROWING.includes(field);
  const wider = useAnswer(
    FacetValues,
    { query, filter: filterOf(others) },
    { enabled: widens, keepPrevious: true },
  ).data;
  const values = (widens && wider ? wider.search.facets : facets).find(
    (facet) => facet.field === field,
  )?.values;
  const kept = (value: string) =>
    chosen.filter((each) => !SINGLE.includes(field) || each === value);

  if (!values?.length) return null;
  return (
    <fieldset>
      <legend>{t(title)}</legend>
      {values.map(({ value, count }) => (
        <label key={value} className="checkbox">
          <input
            type="checkbox"
            checked={chosen.includes(value)}
            onChange={() => change({ [field]: toggled(kept(value), value) })}
          />
          <span className="grow truncate">{valueText(field, value)}</span>
          <span className="count">{number(count)}</span>
        </label>
      ))}
    </fieldset>
  );
}
