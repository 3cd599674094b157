import "./search.css";

import { clsx } from "clsx";
import { Search } from "lucide-react";
import { use, useState } from "react";
import {
  ComboBox,
  ComboBoxStateContext,
  Input,
  ListBox,
  ListBoxItem,
  Popover,
} from "react-aria-components";
import { useLocation } from "wouter";

import type { HitFragment, SearchKind } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { paths } from "../paths";
import { HitIcon, HitName, HitSource, pathOfHit } from "./hits";
import { useSuggestions } from "./suggestions";

const EVERYTHING = "everything";

interface Props {
  large?: boolean;
  placeholder?: string;
  /** What to suggest, and where a suggestion leads. */
  kinds?: SearchKind[];
  pathOf?: (hit: HitFragment) => string;
}

/** Suggests as you type. Enter searches for the text, unless a suggestion has been reached. */
export function SearchBox({
  large,
  placeholder = t("Search the catalog"),
  kinds,
  pathOf = pathOfHit,
}: Props) {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState("");
  const hits = useSuggestions(typed, kinds);

  function go(hit?: HitFragment) {
    setTyped("");
    navigate(hit ? pathOf(hit) : paths.search({ q: typed.trim() }));
  }

  return (
    <ComboBox
      className={clsx("search-box", { large })}
      aria-label={placeholder}
      items={hits}
      allowsCustomValue
      inputValue={typed}
      onInputChange={setTyped}
      value={null}
      onChange={(id) => {
        if (id) go(hits.find((hit) => hit.node.id === id));
      }}
    >
      <Search size={large ? 18 : 15} />
      <SearchInput placeholder={placeholder} onEnter={go} />
      <kbd aria-hidden>/</kbd>
      <Popover className="popover suggestions" placement="bottom end" offset={6}>
        <ListBox className="menu">
          {hits.map((hit) => (
            <ListBoxItem key={hit.node.id} id={hit.node.id} textValue={hit.name}>
              <HitIcon hit={hit} size={24} />
              <span className="grow">
                <HitName hit={hit} />
              </span>
              <HitSource hit={hit} />
              <small aria-hidden>{word(hit.kind)}</small>
            </ListBoxItem>
          ))}
          <ListBoxItem id={EVERYTHING} textValue={typed} className="muted">
            <Search size={24} />
            {t("All results for “{{text}}”", { text: typed })}
          </ListBoxItem>
        </ListBox>
      </Popover>
    </ComboBox>
  );
}

function SearchInput({ placeholder, onEnter }: { placeholder: string; onEnter: () => void }) {
  const state = use(ComboBoxStateContext);
  return (
    <Input
      placeholder={placeholder}
      onKeyDownCapture={({ key, nativeEvent }) => {
        // In a Chinese input method, Enter ends the composing and must not search.
        if (
          key === "Enter" &&
          !nativeEvent.isComposing &&
          state?.selectionManager.focusedKey == null
        )
          onEnter();
      }}
    />
  );
}
