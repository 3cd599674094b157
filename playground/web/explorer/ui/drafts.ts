// What was typed into a form stays until it is saved or cancelled, however the form was left.

import { createContext, use, useLayoutEffect, useRef, useState } from "react";

import { valuesOf } from "./values";

interface Draft {
  /** What the fields held before the first edit. */
  initial: FormData;
  typed: FormData;
  /** That of the value which the typing began from. */
  version?: string;
}

/** By the name of their form. They are kept in memory only, since one may hold a password. */
export const drafts = new Map<string, Draft>();

addEventListener("beforeunload", (event) => {
  if (drafts.size) event.preventDefault();
});

export const DraftContext = createContext<FormData | undefined>(undefined);

/** What a field starts with. It stays the same when the view behind the form is read again. */
export function useStartValue<Value>(name: string | undefined, fallback: Value) {
  const typed = use(DraftContext)?.get(name ?? "") as string | null | undefined;
  return useState(typed ?? fallback)[0];
}

const textOf = (data: FormData) => JSON.stringify([...data]);

export function useDraft(name: string, savedVersion?: string) {
  const form = useRef<HTMLFormElement>(null);
  const [restored] = useState(() => drafts.get(name));
  const [version] = useState(restored?.version ?? savedVersion);
  const initial = useRef(restored?.initial);
  const read = () => new FormData(form.current ?? undefined);
  useLayoutEffect(() => {
    initial.current ??= read();
  }, []);

  function keep() {
    const typed = read();
    if (!initial.current || textOf(typed) === textOf(initial.current)) drafts.delete(name);
    else drafts.set(name, { initial: initial.current, typed, version });
  }
  return { form, restored, version, keep, values: () => valuesOf(read(), initial.current) };
}
