import { type ReactNode, useState } from "react";
import { Autocomplete, Input, Menu, MenuItem, SearchField, useFilter } from "react-aria-components";

import { t } from "../i18n";

/** More than this would be slow to draw, and typing finds the rest. */
const SHOWN = 100;
const CREATE = "create";

interface Props<Option> {
  label: string;
  options: Option[];
  /** What else an option is found by. */
  otherNames?: (option: Option) => string[];
  disabled?: string[];
  render?: (option: Option) => ReactNode;
  onPick: (id: string) => void;
  /** If given, a name that no option has is offered as a new one. */
  onCreate?: (name: string) => void;
}

/** A list to choose from by typing. It goes in the `Popover` of a `MenuTrigger`. */
export function Picker<Option extends { id: string; name: string }>({
  label,
  options,
  otherNames,
  disabled,
  render,
  onPick,
  onCreate,
}: Props<Option>) {
  const [typed, setTyped] = useState("");
  const filter = useFilter({ sensitivity: "base" });
  const name = typed.trim();
  const namesOf = (option: Option) => [option.name, ...(otherNames?.(option) ?? [])];
  const found = options.filter((option) =>
    namesOf(option).some((each) => filter.contains(each, name)),
  );
  // The shortest comes first, so that a name which is typed in full is never past the cut.
  if (name) found.sort((a, b) => a.name.length - b.name.length);
  const isNew =
    name && !found.flatMap(namesOf).some((each) => each.toLowerCase() === name.toLowerCase());

  return (
    <Autocomplete inputValue={typed} onInputChange={setTyped}>
      <SearchField aria-label={label} autoFocus>
        <Input placeholder={label} />
      </SearchField>
      <Menu
        className="menu"
        disabledKeys={disabled}
        renderEmptyState={() => <p className="muted padded">{t("Nothing matches")}</p>}
        onAction={(id) => (id === CREATE ? onCreate?.(name) : onPick(String(id)))}
      >
        {found.slice(0, SHOWN).map((option) => (
          <MenuItem key={option.id} id={option.id} textValue={option.name}>
            {render?.(option) ?? option.name}
          </MenuItem>
        ))}
        {onCreate && isNew && <MenuItem id={CREATE}>{t("Create “{{name}}”", { name })}</MenuItem>}
      </Menu>
      {found.length > SHOWN && <p className="muted padded">{t("Type to find the rest")}</p>}
    </Autocomplete>
  );
}
