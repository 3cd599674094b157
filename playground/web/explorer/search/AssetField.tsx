import { X } from "lucide-react";
import { useState } from "react";
import { ComboBox, Input, Label, ListBox, ListBoxItem, Popover } from "react-aria-components";

import { graphql } from "../api/generated";
import type { SearchKind } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";
import { t } from "../i18n";
import { IconButton } from "../ui/controls";
import { useStartValue } from "../ui/drafts";
import { Hidden } from "../ui/fields";
import { HitName, HitSource } from "./hits";
import { useSuggestions } from "./suggestions";

const NameOfAsset = graphql(`
  query NameOfAsset($id: ID!) {
    node(id: $id) {
      id
      ... on Asset {
        qualifiedName
      }
    }
  }
`);

export function useAssetName(id: string) {
  const node = useAnswer(NameOfAsset, { id }, { enabled: id !== "" }).data?.node;
  return node && "qualifiedName" in node ? node.qualifiedName : "";
}

interface Props {
  kind: SearchKind;
  name: string;
  label: string;
  required?: boolean;
  defaultValue?: string;
}

/** A form's field whose value is the id of an asset. */
export function AssetField({ name, defaultValue = "", ...search }: Props) {
  const start = useStartValue(name, defaultValue);
  const [picked, setPicked] = useState<string>();
  const id = picked ?? start;
  const chosenName = useAssetName(id);
  // The keyboard goes on from the control that takes the place of the one it was in.
  const autoFocus = picked !== undefined;

  return (
    <>
      <Hidden name={name} value={id} />
      {id ? (
        <fieldset className="field">
          <legend>{search.label}</legend>
          <span className="row">
            <strong>{chosenName}</strong>
            <IconButton
              icon={X}
              label={t("Choose another")}
              autoFocus={autoFocus}
              onPress={() => setPicked("")}
            />
          </span>
        </fieldset>
      ) : (
        <Search {...search} autoFocus={autoFocus} onPick={setPicked} />
      )}
    </>
  );
}

type SearchProps = Omit<Props, "name"> & { autoFocus: boolean; onPick: (id: string) => void };

function Search({ kind, label, required, autoFocus, onPick }: SearchProps) {
  const [typed, setTyped] = useState("");
  const hits = useSuggestions(typed, [kind]);
  return (
    <ComboBox
      className="field"
      isRequired={required}
      autoFocus={autoFocus}
      items={hits}
      onChange={(id) => onPick(String(id ?? ""))}
      onInputChange={setTyped}
      allowsEmptyCollection
    >
      <Label>{label}</Label>
      <Input />
      <Popover className="popover suggestions" placement="bottom start">
        <ListBox className="menu">
          {hits.map((hit) => (
            <ListBoxItem key={hit.node.id} id={hit.node.id} textValue={hit.name}>
              <span className="grow">
                <HitName hit={hit} />
              </span>
              <HitSource hit={hit} />
            </ListBoxItem>
          ))}
        </ListBox>
      </Popover>
    </ComboBox>
  );
}
