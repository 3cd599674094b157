import { Pencil, SearchX } from "lucide-react";
import { useState } from "react";

import { graphql } from "../api/generated";
import type { TermQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { AssetRow } from "../ui/assets";
import { Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Empty, Loaded, More } from "../ui/states";
import { Facts } from "../ui/text";
import { TermForm } from "./TermForm";

const TermDetails = graphql(`
  query Term($id: ID!, $after: String) {
    node(id: $id) {
      id
      ... on Term {
        ...Term
        owner {
          name
          displayName
        }
        assets(after: $after) {
          totalCount
          pageInfo {
            ...Page
          }
          nodes {
            ...AssetRow
          }
        }
      }
    }
  }
`);

const termIn = (data?: TermQuery) => (data?.node && "assets" in data.node ? data.node : undefined);

export function TermDetail({ id }: { id: string }) {
  const [isEditing, setEditing] = useState(false);
  const assets = usePages(TermDetails, { id }, (data) => termIn(data)?.assets);
  const term = termIn(assets.first);
  const mayEdit = useMay("UPDATE_LABEL");

  return (
    <Loaded answer={assets}>
      {(linked) =>
        term ? (
          <>
            <article className="card padded stack">
              <div className="row">
                <h2 className="headline">{term.name}</h2>
                <span className="grow">
                  <Status value={term.status} />
                </span>
                {mayEdit && (
                  <button className="button" onClick={() => setEditing(true)}>
                    <Pencil size={14} />
                    {t("Edit")}
                  </button>
                )}
              </div>
              <p className="written">{term.definition ?? t("Nobody has described this yet.")}</p>
              <Facts
                of={[
                  [t("Category"), term.category],
                  [t("Synonyms"), term.synonyms.join(", ")],
                  [t("Owners"), term.owner?.displayName ?? term.owner?.name],
                ]}
              />
            </article>
            <Card title={t("Linked assets")} count={term.assets.totalCount}>
              {linked.map((asset) => (
                <AssetRow key={asset.id} asset={asset} />
              ))}
              {!linked.length && (
                <p className="muted padded">
                  {t("Link this term on the page of a table or a column.")}
                </p>
              )}
              <More of={assets} />
            </Card>
            {isEditing && <TermForm term={term} onClose={() => setEditing(false)} />}
          </>
        ) : (
          <Empty icon={SearchX} title={t("There is no such term")} />
        )
      }
    </Loaded>
  );
}
