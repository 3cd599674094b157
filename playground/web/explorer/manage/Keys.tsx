import { useState } from "react";
import { Button } from "react-aria-components";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { Role } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay, useSession } from "../api/session";
import { t, word } from "../i18n";
import { dateTime } from "../i18n/format";
import { Badge } from "../ui/Badge";
import { Confirm } from "../ui/Confirm";
import { EnumOptions, Input, Select } from "../ui/fields";
import { Form } from "../ui/forms";
import { Sheet } from "../ui/Sheet";
import { Ago } from "../ui/text";
import type { Values } from "../ui/values";
import { type EditorProps, Listing } from "./Listing";

const KeyList = graphql(`
  query KeyList($after: String) {
    apiKeys(first: 500, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        id
        name
        role
        createdBy
        createdAt
        expiresAt
        revokedAt
      }
    }
  }
`);

const NewKey = graphql(`
  mutation NewKey($input: CreateApiKeyInput!) {
    createApiKey(input: $input) {
      token
    }
  }
`);

const RevokeKey = graphql(`
  mutation RevokeKey($id: ID!) {
    revokeApiKey(id: $id) {
      id
    }
  }
`);

const ROLES: Role[] = ["VIEWER", "INGESTER", "EDITOR", "ADMIN", "OPERATOR"];

export function Keys() {
  const keys = usePages(KeyList, {}, (data) => data.apiKeys, { all: true });
  const mayRevoke = useMay("REVOKE_KEY");
  const [now] = useState(Date.now);
  return (
    <Listing
      title={t("API keys")}
      lead={t("Once a key exists, a gateway that starts asks every caller for one.")}
      items={keys}
      add={{ label: t("New key"), needs: "CREATE_KEY" }}
      Editor={KeyForm}
      actions={({ id, name, revokedAt }) =>
        mayRevoke &&
        !revokedAt && (
          <Confirm
            question={t("Revoke {{name}}?", { name })}
            consequence={t("It stops working at once, and for good.")}
            answer={t("Revoke")}
            run={() => request(RevokeKey, { id })}
          >
            <Button className="button">{t("Revoke")}</Button>
          </Confirm>
        )
      }
    >
      {({ name, role, createdBy, createdAt, expiresAt, revokedAt }) => (
        <>
          <div className="row wrap">
            <strong>{name}</strong>
            <Badge>{word(role)}</Badge>
            {revokedAt && <Badge tone="bad">{t("Revoked")}</Badge>}
            {expiresAt && Date.parse(expiresAt) < now && <Badge tone="bad">{t("Expired")}</Badge>}
          </div>
          <small className="dotted">
            <span>{createdBy}</span>
            <Ago time={createdAt} />
            {expiresAt && <span>{t("Until {{time}}", { time: dateTime(expiresAt) })}</span>}
          </small>
        </>
      )}
    </Listing>
  );
}

function KeyForm({ onClose }: EditorProps<unknown>) {
  const [token, setToken] = useState<string>();
  const ownRole = useSession().data?.viewer.role ?? "VIEWER";

  async function save(values: Values) {
    const expiry = values.optional("expiresAt");
    const input = {
      name: values.text("name"),
      role: values.text("role") as Role,
      expiresAt: expiry && new Date(expiry).toJSON(),
    };
    setToken((await request(NewKey, { input })).createApiKey.token);
  }

  return (
    <Sheet title={t("New key")} onClose={onClose}>
      {token ? (
        <>
          <p className="notice" data-tone="warn">
            {t("Copy the key now. It is shown only this once.")}
          </p>
          <code className="code token">{token}</code>
          <button className="button primary self-start" onClick={onClose}>
            {t("Done")}
          </button>
        </>
      ) : (
        <Form name="key" submit={t("Create key")} save={save} onClose={onClose} staysOpen>
          <Input name="name" label={t("Name")} required autoFocus />
          <Select name="role" label={t("Role")}>
            <EnumOptions values={ROLES.slice(0, ROLES.indexOf(ownRole) + 1)} />
          </Select>
          <Input
            name="expiresAt"
            type="datetime-local"
            label={t("Expires")}
            hint={t("Leave it empty for a key that lasts until it is revoked.")}
          />
        </Form>
      )}
    </Sheet>
  );
}
