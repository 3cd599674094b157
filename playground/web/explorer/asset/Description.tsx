import { Pencil } from "lucide-react";
import { useRef, useState } from "react";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { Origin } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { t, type Text } from "../i18n";
import { drafts } from "../ui/drafts";
import { TextArea } from "../ui/fields";
import { Form } from "../ui/forms";
import type { Values } from "../ui/values";
import type { Asset } from "./details";

const Describe = graphql(`
  mutation Describe($id: ID!, $text: String, $version: String) {
    setDescription(assetId: $id, description: $text, version: $version) {
      id
    }
  }
`);

const ORIGINS: Record<Origin, Text> = {
  PERSON: "Written by a person",
  API: "Pushed through the API",
  PIPELINE: "From a pipeline",
  INHERITED: "Inherited from upstream",
  CRAWL: "From the source's comment",
  DBT: "From dbt",
  OPEN_LINEAGE: "From OpenLineage events",
  SQL: "From recorded SQL",
};

export function Description({ asset }: { asset: Asset }) {
  const form = `description ${asset.id}`;
  const [isEditing, setEditing] = useState(drafts.has(form));
  const editButton = useRef<HTMLButtonElement>(null);
  const mayEdit = useMay("DESCRIBE");
  const [shown, ...outranked] = asset.descriptions;

  async function save(values: Values, version?: string) {
    // Sent unchanged, a source's comment would become a person's, and hide the source's later ones.
    if (values.isChanged("description"))
      await request(Describe, { id: asset.id, version, text: values.optional("description") });
  }

  function close() {
    setEditing(false);
    editButton.current?.focus();
  }

  const theirs = (
    <section className="card padded stack tight" aria-label={t("It now says")}>
      <small>{t("It now says")}</small>
      <p className="written">{shown?.text ?? t("Nobody has described this yet.")}</p>
    </section>
  );
  return (
    <div className="stack tight description">
      <div className="row spread">
        <h2>{t("Description")}</h2>
        {mayEdit && (
          <button
            ref={editButton}
            className="button icon"
            aria-label={t("Edit description")}
            aria-expanded={isEditing}
            onClick={() => setEditing(true)}
          >
            <Pencil size={15} />
          </button>
        )}
      </div>
      {isEditing ? (
        <Form
          name={form}
          submit={t("Save")}
          onClose={close}
          saved={{ version: asset.descriptionVersion, theirs }}
          save={save}
        >
          <TextArea
            name="description"
            label={t("Description")}
            aria-label={t("Description")}
            rows={4}
            defaultValue={shown?.text}
            autoFocus
          />
        </Form>
      ) : shown ? (
        <>
          <p className="written">{shown.text}</p>
          <small>{t(ORIGINS[shown.origin])}</small>
        </>
      ) : (
        <p className="muted">{t("Nobody has described this yet.")}</p>
      )}
      {outranked.map(({ origin, text }) => (
        <details key={origin} className="muted">
          <summary>{t(ORIGINS[origin])}</summary>
          <p className="written">{text}</p>
        </details>
      ))}
    </div>
  );
}
