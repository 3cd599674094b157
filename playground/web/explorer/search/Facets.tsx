import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";

import type { AssetStatus, Facet, SearchFilter, SearchKind } from "../api/generated/graphql";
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

export function Facets({ facets }: { facets: Facet[] }) {
  const [params, change] = useViewState();
  const [isOpen, setOpen] = useState(false);

  return (
    <aside className="facets" aria-label={t("Filters")}>
      <button className="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <SlidersHorizontal size={14} />
        {t("Filters")}
      </button>
      {Object.entries(FACETS).map(([field, title]) => {
        const values = facets.find((facet) => facet.field === field)?.values ?? [];
        const chosen = params.getAll(field);
        return (
          values.length > 0 && (
            <fieldset key={field}>
              <legend>{t(title)}</legend>
              {values.map(({ value, count }) => (
                <label key={value} className="checkbox">
                  <input
                    type="checkbox"
                    checked={chosen.includes(value)}
                    onChange={() => change({ [field]: toggled(chosen, value) })}
                  />
                  <span className="grow truncate">{valueText(field, value)}</span>
                  <span className="count">{number(count)}</span>
                </label>
              ))}
            </fieldset>
          )
        );
      })}
    </aside>
  );
}
