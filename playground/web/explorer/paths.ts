// The address of each view. The gateway serves the page at each of them: see `VIEWS` in src/lib.rs.

import { useCallback } from "react";
import { useSearchParams } from "wouter";

type Params = Record<string, string>;

const withParams = (path: string, params?: Params) =>
  params ? `${path}?${new URLSearchParams(params).toString()}` : path;

export const paths = {
  search: (params: Params) => withParams("/search", params),
  asset: (id: string, tab?: string, params?: Params) =>
    withParams(tab ? `/asset/${id}/${tab}` : `/asset/${id}`, params),
  alert: (id: string) => `/alerts/${id}`,
  term: (id: string) => `/glossary/${id}`,
};

/** Null removes a parameter, and a list repeats it. */
export type Changes = Record<string, string | string[] | null>;

/** A view's state. It lives in the address, so that every view can be shared. */
export function useViewState() {
  const [params, setParams] = useSearchParams();
  const change = useCallback(
    (changes: Changes) => {
      const next = new URLSearchParams(location.search);
      for (const [name, value] of Object.entries(changes)) {
        next.delete(name);
        for (const each of [value ?? []].flat()) next.append(name, each);
      }
      setParams(next, { replace: true, state: history.state as unknown });
    },
    [setParams],
  );
  return [params, change] as const;
}

/**
 * A panel that is open while the address has this parameter, whose value tells what it shows.
 * Opening it is a step in the browser's history, so Back closes it.
 */
export function usePanel(param: string) {
  const [params, setParams] = useSearchParams();
  function open(value = "new") {
    const next = new URLSearchParams(location.search);
    next.set(param, value);
    setParams(next, { state: param });
  }
  function close() {
    const next = new URLSearchParams(location.search);
    if (!next.has(param)) return;
    const wasOpenedHere = history.state === param;
    next.delete(param);
    setParams(next, { replace: true });
    if (wasOpenedHere) history.back();
  }
  return { shown: params.get(param), open, close };
}

export const toggled = (list: string[], value: string) =>
  list.includes(value) ? list.filter((each) => each !== value) : [...list, value];
