import { useState } from "react";

import { usePages } from "../api/hooks";
import { t } from "../i18n";
import { useStartValue } from "../ui/drafts";
import { Select } from "../ui/fields";
import type { Label, LabelKind } from "./labelKinds";

interface Props {
  name: string;
  label: string;
  query: LabelKind["all"];
  chosen?: Label | null;
}

/** A form's field whose value is the id of one owner or classification, or blank. */
export function LabelField({ name, label, query, chosen }: Props) {
  const all = usePages(query, {}, (data) => data.labels, { all: true }).data ?? [];
  const [id, setId] = useState(useStartValue(name, chosen?.id ?? ""));
  return (
    <Select name={name} label={label} value={id} onChange={({ target }) => setId(target.value)}>
      <option value="">{t("None")}</option>
      {/* The field has its value from the start, before the list has come. */}
      {id && !all.some((each) => each.id === id) && <option value={id}>{chosen?.name}</option>}
      {all.map((each) => (
        <option key={each.id} value={each.id}>
          {each.displayName ?? each.name}
        </option>
      ))}
    </Select>
  );
}
