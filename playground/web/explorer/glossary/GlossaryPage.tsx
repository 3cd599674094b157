import { BookOpen } from "lucide-react";
import { Link } from "wouter";

import { graphql } from "../api/generated";
import type { TermFragment } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { paths, usePanel, useViewState } from "../paths";
import { Status } from "../ui/Badge";
import { Page } from "../ui/Card";
import { AddButton } from "../ui/controls";
import { Finder, mentions } from "../ui/Finder";
import { ListDetail } from "../ui/ListDetail";
import { Empty, Loaded } from "../ui/states";
import { TermDetail } from "./TermDetail";
import { TermForm } from "./TermForm";

graphql(`
  fragment Term on Term {
    id
    version
    name
    definition
    category
    synonyms
    status
    owner {
      id
      name
      displayName
      email
    }
  }
`);

const Glossary = graphql(`
  query Glossary($after: String) {
    terms(first: 500, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        ...Term
      }
    }
  }
`);

/** More than this would be slow to draw, and typing finds the rest. */
const SHOWN = 200;

export function GlossaryPage({ id }: { id?: string }) {
  const adding = usePanel("add");
  const terms = usePages(Glossary, {}, (data) => data.terms, { all: true });
  const chosen = id ?? terms.data?.[0]?.id;
  const addButton = useMay("CREATE_LABEL") && (
    <AddButton label={t("New term")} onClick={adding.open} />
  );

  return (
    <Page
      title={t("Glossary")}
      lead={t("What the company's words mean, and which data they name.")}
      actions={addButton}
    >
      <Loaded answer={terms}>
        {(all) =>
          chosen ? (
            <ListDetail
              list={<TermList terms={all} chosen={chosen} />}
              listPath="/glossary"
              isChosen={Boolean(id)}
            >
              <TermDetail key={chosen} id={chosen} />
            </ListDetail>
          ) : (
            <div className="card">
              <Empty icon={BookOpen} title={t("No terms yet")} />
            </div>
          )
        }
      </Loaded>
      {adding.shown && <TermForm onClose={adding.close} />}
    </Page>
  );
}

function TermList({ terms, chosen }: { terms: TermFragment[]; chosen: string }) {
  const [params] = useViewState();
  const found = terms.filter(({ name, category, definition, synonyms }) =>
    mentions(params.get("find"), [name, category, definition, ...synonyms]),
  );
  return (
    <section className="card" aria-label={t("Terms")}>
      <header>
        <Finder param="find" label={t("Find a term")} />
      </header>
      {found.slice(0, SHOWN).map(({ id, name, definition, category, status }) => (
        <Link
          key={id}
          className="item"
          href={paths.term(id) + location.search}
          aria-current={id === chosen}
        >
          <span className="grow">
            <strong className="truncate">{name}</strong>
            <span className="muted truncate">{definition}</span>
          </span>
          {status === "APPROVED" ? <small>{category}</small> : <Status value={status} />}
        </Link>
      ))}
      {found.length > SHOWN && <p className="item muted">{t("Type to find the rest")}</p>}
      {!found.length && <Empty title={t("Nothing matches")} />}
    </section>
  );
}
