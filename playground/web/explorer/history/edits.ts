import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { EditFragment, EditKind } from "../api/generated/graphql";

graphql(`
  fragment Edit on Edit {
    editId
    at
    actor
    kind
    operation
    subjectId
    subjectName
    changes {
      field
      before
      after
    }
    subject {
      id
      ... on Asset {
        descriptionVersion
      }
      ... on Tag {
        version
      }
      ... on Classification {
        version
      }
      ... on Term {
        version
      }
      ... on Owner {
        version
      }
      ... on QualityRule {
        version
      }
    }
  }
`);

export const Edits = graphql(`
  query Edits($filter: EditFilter, $first: Int! = 30, $after: String) {
    edits(filter: $filter, first: $first, after: $after) {
      totalCount
      pageInfo {
        ...Page
      }
      nodes {
        ...Edit
      }
    }
  }
`);

const RevertEdit = graphql(`
  mutation RevertEdit($id: ID!, $version: String) {
    revertEdit(id: $id, version: $version) {
      id
    }
  }
`);

export const OF_ASSETS: EditKind[] = ["DESCRIPTION", "TAG_LINK", "TERM_LINK", "OWNER_LINK"];

/** A label or rule that was created is deleted instead. */
export const isRevertible = ({ kind, operation }: EditFragment) =>
  operation !== "ADDED" || OF_ASSETS.includes(kind);

/** Putting a label on an asset or taking it off overwrites nothing, and so needs no version. */
function versionOf({ kind, subject }: EditFragment) {
  if (subject && "version" in subject) return subject.version;
  return kind === "DESCRIPTION" && subject && "descriptionVersion" in subject
    ? subject.descriptionVersion
    : null;
}

export const revert = (edit: EditFragment) =>
  request(RevertEdit, { id: edit.editId, version: versionOf(edit) });

/** The edit that has just taken a label off. Reverting it brings the label back with its origin. */
export async function removalOf(subjectId: string, kind: EditKind, name: string) {
  const { edits } = await request(Edits, { filter: { subjectId, kinds: [kind] } });
  return edits.nodes.find(
    (edit) => edit.subjectId === subjectId && edit.changes.some(({ before }) => before === name),
  );
}
