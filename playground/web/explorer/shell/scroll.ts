// The page scrolls inside its own frame, whose position the browser does not keep for Back.

import { type RefObject, useLayoutEffect } from "react";
import { useLocation } from "wouter";

const positions = new Map<string, number>();
let isReturning = false;
addEventListener("popstate", () => (isReturning = true));
// The router sends this event.
addEventListener("pushState", () => (isReturning = false));

/** Where the element with this name should start: at the top, or after Back where it was left. */
export const startOffset = (name: string) =>
  (isReturning && positions.get(name + location.pathname)) || 0;

export function useKeptScroll(name: string, scroller: RefObject<HTMLElement | null>) {
  const [path] = useLocation();
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    element.scrollTo(0, startOffset(name));
    const keep = () => positions.set(name + path, element.scrollTop);
    keep();
    element.addEventListener("scroll", keep);
    return () => element.removeEventListener("scroll", keep);
  }, [name, path, scroller]);
}
