import { useState } from "react";
import { ComboBox, Input, Label, ListBox, ListBoxItem, Popover } from "react-aria-components";

import { HitName } from "./hits";
import { useSuggestions } from "./suggestions";

/** A form's field whose value is the id of a table. */
export function TableField({
  name,
  label,
  required,
}: {
  name: string;
  label: string;
  required?: boolean;
}) {
  const [typed, setTyped] = useState("");
  const tables = useSuggestions(typed, ["TABLE"]);
  return (
    <ComboBox
      className="field"
      name={name}
      isRequired={required}
      items={tables}
      onInputChange={setTyped}
      allowsEmptyCollection
    >
      <Label>{label}</Label>
      <Input />
      <Popover className="popover suggestions" placement="bottom start">
        <ListBox className="menu">
          {tables.map((hit) => (
            <ListBoxItem
              key={hit.node.id}
              id={hit.node.id}
              textValue={"qualifiedName" in hit.node ? hit.node.qualifiedName : hit.name}
            >
              <HitName hit={hit} />
            </ListBoxItem>
          ))}
        </ListBox>
      </Popover>
    </ComboBox>
  );
}
