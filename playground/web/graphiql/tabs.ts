import { StorageAPI } from "@graphiql/toolkit";

interface Tab {
  query: string;
  variables?: string;
}

interface Example {
  title: string;
  query: string;
}

/**
 * Puts the query that a link carries in front, and returns the tabs for a first visit.
 * On later visits GraphiQL restores the user's own tabs.
 */
export async function prepareTabs(link: URLSearchParams): Promise<Tab[] | undefined> {
  const storage = new StorageAPI();
  const query = link.get("query");
  const linked = query ? [{ query, variables: link.get("variables") ?? "" }] : [];
  const examples = storage.get("tabState") ? [] : await fetchExamples().catch(withoutExamples);
  const tabs: Tab[] = [...linked, ...examples];

  const [front] = tabs;
  if (!front) return undefined;
  // On every load GraphiQL shows the tab that holds this stored text, adding one if none does.
  storage.set("query", front.query);
  storage.set("variables", front.variables ?? "");
  return tabs;
}

async function fetchExamples(): Promise<Tab[]> {
  const response = await fetch("/graphiql/examples");
  if (!response.ok) throw new Error(`HTTP status ${String(response.status)}`);
  const examples = (await response.json()) as Example[];
  // GraphiQL names a tab after its operation, so the title becomes a comment.
  return examples.map(({ title, query }) => ({
    query: query.startsWith("#") ? query : `# ${title}\n${query}`,
  }));
}

function withoutExamples(cause: unknown): Tab[] {
  console.error("Could not load the example queries", cause);
  return [];
}
