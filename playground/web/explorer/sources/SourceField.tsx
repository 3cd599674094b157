import { type ComponentProps, useState } from "react";

import { graphql } from "../api/generated";
import { usePages } from "../api/hooks";
import { useStartValue } from "../ui/drafts";
import { Select } from "../ui/fields";

const SourceNames = graphql(`
  query SourceNames($after: String) {
    sources(first: 500, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        name
      }
    }
  }
`);

/** A form's field whose value is the name of a source, or blank. `blank` says what that means. */
export function SourceField({
  blank,
  ...select
}: { blank: string } & ComponentProps<typeof Select>) {
  const sources = usePages(SourceNames, {}, (data) => data.sources, { all: true }).data;
  const [chosen, setChosen] = useState(useStartValue(select.name, ""));
  return (
    <Select value={chosen} onChange={({ target }) => setChosen(target.value)} {...select}>
      <option value="">{blank}</option>
      {sources?.map(({ name }) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </Select>
  );
}
