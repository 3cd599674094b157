import { graphql } from "../api/generated";
import type { HitFragment } from "../api/generated/graphql";
import { TermStatus } from "../asset/chips";
import { paths } from "../paths";
import { KindIcon, qualifier, shownKind } from "../ui/kinds";

graphql(`
  fragment Hit on SearchHit {
    kind
    name
    highlights {
      field
      parts {
        text
        matched
      }
    }
    node {
      id
      ... on Asset {
        qualifiedName
        source {
          name
        }
      }
      ... on Term {
        termStatus: status
      }
      ... on Table {
        tableType
      }
    }
  }
`);

/** Tags and owners have no page of their own: they lead to what carries them. */
export function pathOfHit({ kind, name, node }: HitFragment) {
  if (kind === "TERM") return paths.term(node.id);
  if (kind === "ALERT") return paths.alert(node.id);
  if (kind === "TAG") return paths.search({ tag: name });
  if (kind === "OWNER") return paths.search({ owner: name });
  return paths.asset(node.id);
}

export function Marked({ parts }: Pick<HitFragment["highlights"][number], "parts">) {
  return parts.map(({ text, matched }, index) =>
    matched ? <mark key={index}>{text}</mark> : text,
  );
}

export const highlightIn = (hit: HitFragment, field: string) =>
  hit.highlights.find((highlight) => highlight.field === field);

export function HitName({ hit }: { hit: HitFragment }) {
  const marked = highlightIn(hit, "name");
  const prefix = "qualifiedName" in hit.node && qualifier({ name: hit.name, ...hit.node });
  return (
    <span className="truncate">
      {prefix && <span className="qualifier">{prefix}.</span>}
      {marked ? <Marked parts={marked.parts} /> : hit.name}
    </span>
  );
}

/** What tells a hit from its namesakes, or from an approved term. */
export function HitSource({ hit: { node } }: { hit: HitFragment }) {
  if ("termStatus" in node) return <TermStatus status={node.termStatus} />;
  return (
    "source" in node &&
    node.source && <small className="hit-source truncate">{node.source.name}</small>
  );
}

export function HitIcon({ hit, size }: { hit: HitFragment; size?: number }) {
  return <KindIcon kind={shownKind({ kind: hit.kind, ...hit.node })} size={size} />;
}
