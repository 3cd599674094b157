import { Link } from "wouter";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { OwnerKind, OwnerListQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { versioned } from "../history/History";
import { t, word } from "../i18n";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { EnumOptions, Input, Select } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import type { Values } from "../ui/values";
import { type EditorProps, Listing } from "./Listing";

const OwnerList = graphql(`
  query OwnerList($after: String) {
    owners(first: 500, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        id
        version
        name
        kind
        displayName
        email
        assets(first: 0) {
          totalCount
        }
      }
    }
  }
`);

const NewOwner = graphql(`
  mutation NewOwner($input: CreateOwnerInput!) {
    createOwner(input: $input) {
      id
    }
  }
`);

const UpdateOwner = graphql(`
  mutation UpdateOwner($id: ID!, $input: UpdateOwnerInput!, $version: String) {
    updateOwner(id: $id, input: $input, version: $version) {
      id
    }
  }
`);

const DeleteOwner = graphql(`
  mutation DeleteOwner($id: ID!) {
    deleteOwner(id: $id) {
      id
    }
  }
`);

type Owner = OwnerListQuery["owners"]["nodes"][number];

export function Owners() {
  const owners = usePages(OwnerList, {}, (data) => data.owners, { all: true });
  const [mayUpdate, mayDelete] = [useMay("UPDATE_LABEL"), useMay("DELETE_LABEL")];
  return (
    <Listing
      title={t("Owners")}
      lead={t("The people and teams that answer for assets.")}
      items={owners}
      otherNames={({ displayName, email }) => [displayName, email]}
      add={{ label: t("New owner"), needs: "CREATE_LABEL" }}
      Editor={OwnerForm}
      mayEdit={() => mayUpdate}
      remove={{
        may: () => mayDelete,
        consequence: t("What it owns stays, without this owner."),
        run: ({ id }) => request(DeleteOwner, { id }),
      }}
    >
      {({ name, kind, displayName, email, assets }) => (
        <>
          <div className="row wrap">
            <strong>{displayName ?? name}</strong>
            <Badge>{word(kind)}</Badge>
          </div>
          <small className="dotted">
            {displayName && <span>{name}</span>}
            {email && <span>{email}</span>}
            <span>
              <Link className="quiet-link" href={paths.search({ owner: name })}>
                {t("{{count, number}} assets", { count: assets.totalCount })}
              </Link>
            </span>
          </small>
        </>
      )}
    </Listing>
  );
}

function OwnerForm({ item: owner, onClose }: EditorProps<Owner>) {
  function save(values: Values, version?: string) {
    const input = {
      name: values.text("name"),
      kind: values.text("kind") as OwnerKind,
      displayName: values.optional("displayName"),
      email: values.optional("email"),
    };
    return owner
      ? request(UpdateOwner, { id: owner.id, version, input: values.changesIn(input) })
      : request(NewOwner, { input });
  }
  return (
    <FormSheet
      name={`owner ${owner?.id ?? ""}`}
      title={owner?.name ?? t("New owner")}
      submit={t("Save")}
      saved={versioned(owner)}
      save={save}
      onClose={onClose}
    >
      <Input
        name="name"
        label={t("Login or handle")}
        defaultValue={owner?.name}
        required
        autoFocus
      />
      <Input name="displayName" label={t("Name to show")} defaultValue={owner?.displayName ?? ""} />
      <Input name="email" label={t("E-mail")} defaultValue={owner?.email ?? ""} />
      <Select name="kind" label={t("Kind")} defaultValue={owner?.kind}>
        <EnumOptions values={["PERSON", "TEAM"]} />
      </Select>
    </FormSheet>
  );
}
