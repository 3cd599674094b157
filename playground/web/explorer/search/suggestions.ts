import { useDebounce } from "use-debounce";

import { graphql } from "../api/generated";
import type { SearchKind } from "../api/generated/graphql";
import { useAnswer } from "../api/hooks";

const Suggestions = graphql(`
  query Suggestions($query: String!, $kinds: [SearchKind!]) {
    suggest(query: $query, filter: { kinds: $kinds }, first: 8) {
      ...Hit
    }
  }
`);

export function useSuggestions(typed: string, kinds?: SearchKind[]) {
  const [query] = useDebounce(typed.trim(), 80);
  const answer = useAnswer(
    Suggestions,
    { query, kinds },
    { enabled: query !== "", keepPrevious: true },
  );
  return (query && answer.data?.suggest) || [];
}
