import { useEffect, useRef } from "react";

import { useViewState } from "../paths";

interface Props {
  param: string;
  label: string;
  className?: string;
}

/** A field whose text is a parameter of the address. */
export function Finder({ param, label, className }: Props) {
  const [params, change] = useViewState();
  const text = params.get(param) ?? "";
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    // Setting the text while it is being typed would disturb an input method.
    if (input.current && input.current !== document.activeElement) input.current.value = text;
  }, [text]);

  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      onChange={({ target }) => change({ [param]: target.value || null })}
      className={className}
    />
  );
}

/** Whether any of the texts holds what was typed, in any letter case. */
export const mentions = (typed: string | null, texts: (string | null)[]) =>
  texts.some((text) => text?.toLowerCase().includes(typed?.trim().toLowerCase() ?? ""));
