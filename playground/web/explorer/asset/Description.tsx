import { Pencil } from "lucide-react";
import { useRef, useState } from "react";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { Origin } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { t, type Text, word } from "../i18n";
import { Form, type Values } from "../ui/forms";
import type { Asset } from "./details";

const Describe = graphql(`
  mutation Describe($id: ID!, $text: String) {
    setDescription(assetId: $id, description: $text) {
      id
    }
  }
`);

const ORIGINS: Partial<Record<Origin, Text>> = {
  PERSON: "Written by a person",
  CRAWL: "From the source's comment",
  DBT: "From dbt",
  OPEN_LINEAGE: "From OpenLineage events",
  SQL: "From recorded SQL",
};

const originText = (origin: Origin) => (ORIGINS[origin] ? t(ORIGINS[origin]) : word(origin));

export function Description({ asset }: { asset: Asset }) {
  const [isEditing, setEditing] = useState(false);
  const editButton = useRef<HTMLButtonElement>(null);
  const mayEdit = useMay("DESCRIBE");
  const [shown, ...outranked] = asset.descriptions;

  async function save(values: Values) {
    const text = values.optional("text");
    // Sent unchanged, a source's comment would become a person's, and hide the source's later ones.
    if (text !== shown?.text.replaceAll("\r\n", "\n").trim())
      await request(Describe, { id: asset.id, text });
  }

  function close() {
    setEditing(false);
    editButton.current?.focus();
  }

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
        <Form submit={t("Save")} onClose={close} save={save}>
          <textarea
            name="text"
            aria-label={t("Description")}
            rows={4}
            defaultValue={shown?.text}
            autoFocus
          />
        </Form>
      ) : shown ? (
        <>
          <p className="written">{shown.text}</p>
          <small>{originText(shown.origin)}</small>
        </>
      ) : (
        <p className="muted">{t("Nobody has described this yet.")}</p>
      )}
      {outranked.map(({ origin, text }) => (
        <details key={origin} className="muted">
          <summary>{originText(origin)}</summary>
          <p className="written">{text}</p>
        </details>
      ))}
    </div>
  );
}
