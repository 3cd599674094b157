// Owners, tags and terms are edited alike. This is all that differs between them.

import { BookOpen, Users } from "lucide-react";
import type { ReactNode } from "react";

import type { Document } from "../api/client";
import { graphql } from "../api/generated";
import type { EditKind, PageFragment } from "../api/generated/graphql";
import type { Text } from "../i18n";
import { paths } from "../paths";
import { TagDot } from "./chips";

export interface Label {
  id: string;
  name: string;
  displayName?: string | null;
  email?: string | null;
  color?: string | null;
  mask?: string | null;
  synonyms?: string[];
  status?: string;
}

type Linking = Document<unknown, { asset: string; label: string }>;

export interface LabelKind {
  field: "owners" | "tags" | "terms";
  edit: EditKind;
  title: Text;
  add: Text;
  remove: Text;
  icon: (label: Label) => ReactNode;
  path: (label: Label) => string;
  all: Document<{ labels: { nodes: Label[]; pageInfo: PageFragment } }, { after?: string | null }>;
  create: Document<{ label: { id: string } }, { name: string }>;
  attach: Linking;
  detach: Linking;
}

export const OWNERS: LabelKind = {
  field: "owners",
  edit: "OWNER_LINK",
  title: "Owners",
  add: "Add an owner",
  remove: "Remove an owner",
  icon: () => <Users size={12} />,
  path: ({ name }) => paths.search({ owner: name }),
  all: graphql(`
    query AllOwners($after: String) {
      labels: owners(first: 500, after: $after) {
        pageInfo {
          ...Page
        }
        nodes {
          id
          name
          displayName
          email
        }
      }
    }
  `),
  create: graphql(`
    mutation CreateOwner($name: String!) {
      label: createOwner(input: { name: $name }) {
        id
      }
    }
  `),
  attach: graphql(`
    mutation AddOwner($asset: ID!, $label: ID!) {
      addOwners(assetId: $asset, ownerIds: [$label]) {
        id
      }
    }
  `),
  detach: graphql(`
    mutation RemoveOwner($asset: ID!, $label: ID!) {
      removeOwners(assetId: $asset, ownerIds: [$label]) {
        id
      }
    }
  `),
};

const TAGS: LabelKind = {
  field: "tags",
  edit: "TAG_LINK",
  title: "Tags",
  add: "Add a tag",
  remove: "Remove a tag",
  icon: ({ color }) => <TagDot color={color} />,
  path: ({ name }) => paths.search({ tag: name }),
  all: graphql(`
    query AllTags($after: String) {
      labels: tags(first: 500, after: $after) {
        pageInfo {
          ...Page
        }
        nodes {
          id
          name
          color
        }
      }
    }
  `),
  create: graphql(`
    mutation CreateTag($name: String!) {
      label: createTag(input: { name: $name }) {
        id
      }
    }
  `),
  attach: graphql(`
    mutation AddTag($asset: ID!, $label: ID!) {
      addTags(assetId: $asset, tagIds: [$label]) {
        id
      }
    }
  `),
  detach: graphql(`
    mutation RemoveTag($asset: ID!, $label: ID!) {
      removeTags(assetId: $asset, tagIds: [$label]) {
        id
      }
    }
  `),
};

const TERMS: LabelKind = {
  field: "terms",
  edit: "TERM_LINK",
  title: "Terms",
  add: "Add a term",
  remove: "Remove a term",
  icon: () => <BookOpen size={12} />,
  path: ({ id }) => paths.term(id),
  all: graphql(`
    query AllTerms($after: String) {
      labels: terms(first: 500, after: $after) {
        pageInfo {
          ...Page
        }
        nodes {
          id
          name
          synonyms
          status
        }
      }
    }
  `),
  create: graphql(`
    mutation DraftTerm($name: String!) {
      label: createTerm(input: { name: $name }) {
        id
      }
    }
  `),
  attach: graphql(`
    mutation AddTerm($asset: ID!, $label: ID!) {
      addTerms(assetId: $asset, termIds: [$label]) {
        id
      }
    }
  `),
  detach: graphql(`
    mutation RemoveTerm($asset: ID!, $label: ID!) {
      removeTerms(assetId: $asset, termIds: [$label]) {
        id
      }
    }
  `),
};

export const LABEL_KINDS = [OWNERS, TAGS, TERMS];
