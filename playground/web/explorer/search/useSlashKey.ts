import { useEffect } from "react";

/** "/" moves to the search box: the page's own if it has one, or else that of the top bar. */
export function useSlashKey() {
  useEffect(() => {
    function focus(event: KeyboardEvent) {
      const target = event.target as Element;
      if (event.key !== "/" || target.closest("input, textarea, select, [role=dialog]")) return;
      event.preventDefault();
      [...document.querySelectorAll<HTMLElement>(".search-box input")].at(-1)?.focus();
    }
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);
}
