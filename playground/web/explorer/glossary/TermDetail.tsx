import { Pencil, SearchX } from "lucide-react";
import { useLocation } from "wouter";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { TermQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { History } from "../history/History";
import { t } from "../i18n";
import { usePanel } from "../paths";
import { AssetRow } from "../ui/assets";
import { Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Delete } from "../ui/Confirm";
import { Empty, Loaded, More } from "../ui/states";
import { Facts } from "../ui/text";
import { TermForm } from "./TermForm";

const TermDetails = graphql(`
  query Term($id: ID!, $after: String) {
    node(id: $id) {
      id
      ... on Term {
        ...Term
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

const DeleteTerm = graphql(`
  mutation DeleteTerm($id: ID!) {
    deleteTerm(id: $id) {
      id
    }
  }
`);

const termIn = (data?: TermQuery) => (data?.node && "assets" in data.node ? data.node : undefined);

export function TermDetail({ id }: { id: string }) {
  const editing = usePanel("edit");
  const [, navigate] = useLocation();
  const assets = usePages(TermDetails, { id }, (data) => termIn(data)?.assets);
  const term = termIn(assets.first);
  const [mayEdit, mayDelete] = [useMay("UPDATE_LABEL"), useMay("DELETE_LABEL")];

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
                  <button className="button" onClick={() => editing.open(id)}>
                    <Pencil size={14} />
                    {t("Edit")}
                  </button>
                )}
                {mayDelete && (
                  <Delete
                    name={term.name}
                    consequence={t("Its links to assets go with it.")}
                    run={() => request(DeleteTerm, { id }).then(() => navigate("/glossary"))}
                  />
                )}
              </div>
              <p className="written">{term.definition ?? t("Nobody has described this yet.")}</p>
              <Facts
                of={[
                  [t("Category"), term.category],
                  [t("Synonyms"), term.synonyms.join(", ")],
                  [t("Owner"), term.owner?.displayName ?? term.owner?.name],
                  [t("E-mail"), term.owner?.email],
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
            <History filter={{ subjectId: id }} />
            {editing.shown === id && <TermForm term={term} onClose={editing.close} />}
          </>
        ) : (
          <Empty icon={SearchX} title={t("There is no such term")} />
        )
      }
    </Loaded>
  );
}
