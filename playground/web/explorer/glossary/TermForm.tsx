import { useLocation } from "wouter";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { TermFragment, TermStatus } from "../api/generated/graphql";
import { LabelField } from "../asset/LabelField";
import { OWNERS } from "../asset/labelKinds";
import { versioned } from "../history/History";
import { t } from "../i18n";
import { paths } from "../paths";
import { EnumOptions, Input, Select, TextArea } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import type { Values } from "../ui/values";

const CreateTerm = graphql(`
  mutation CreateTerm($input: CreateTermInput!) {
    createTerm(input: $input) {
      id
    }
  }
`);

const UpdateTerm = graphql(`
  mutation UpdateTerm($id: ID!, $input: UpdateTermInput!, $version: String) {
    updateTerm(id: $id, input: $input, version: $version) {
      id
    }
  }
`);

export function TermForm({ term, onClose }: { term?: TermFragment; onClose: () => void }) {
  const [, navigate] = useLocation();

  async function save(values: Values, version?: string) {
    const input = {
      name: values.text("name"),
      definition: values.optional("definition"),
      category: values.optional("category"),
      synonyms: values.lines("synonyms"),
      status: values.text("status") as TermStatus,
      ownerId: values.optional("ownerId"),
    };
    if (term) await request(UpdateTerm, { id: term.id, version, input: values.changesIn(input) });
    else
      navigate(paths.term((await request(CreateTerm, { input })).createTerm.id), { replace: true });
  }

  return (
    <FormSheet
      name={`term ${term?.id ?? ""}`}
      title={term?.name ?? t("New term")}
      submit={t("Save")}
      saved={versioned(term)}
      save={save}
      onClose={onClose}
    >
      <Input name="name" label={t("Name")} defaultValue={term?.name} required autoFocus />
      <TextArea
        name="definition"
        label={t("Definition")}
        rows={5}
        defaultValue={term?.definition ?? ""}
      />
      <TextArea
        name="synonyms"
        label={t("Synonyms")}
        hint={t("One to a line. Search finds the term, and its assets, by each.")}
        defaultValue={term?.synonyms.join("\n")}
      />
      <div className="field-row">
        <Input name="category" label={t("Category")} defaultValue={term?.category ?? ""} />
        <Select name="status" label={t("Status")} defaultValue={term?.status}>
          <EnumOptions values={["DRAFT", "APPROVED", "DEPRECATED"]} />
        </Select>
      </div>
      <LabelField name="ownerId" label={t("Owner")} query={OWNERS.all} chosen={term?.owner} />
    </FormSheet>
  );
}
