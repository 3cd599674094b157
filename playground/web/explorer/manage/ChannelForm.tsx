import { useState } from "react";

import { SEVERITIES } from "../alerts/AlertRow";
import { Refusal, request } from "../api/client";
import { graphql } from "../api/generated";
import type {
  AlertFilter,
  AlertKind,
  ChannelFragment,
  ChannelKind,
  Severity,
} from "../api/generated/graphql";
import { t } from "../i18n";
import { useStartValue } from "../ui/drafts";
import { Checkbox, Checkboxes, EnumOptions, Input, Select, TextArea } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import type { Values } from "../ui/values";
import type { EditorProps } from "./Listing";

const PutChannel = graphql(`
  mutation PutChannel($input: PutNotificationChannelInput!) {
    putNotificationChannel(input: $input) {
      id
    }
  }
`);

const ChannelNames = graphql(`
  query ChannelNames {
    notificationChannels(first: 500) {
      nodes {
        name
      }
    }
  }
`);

export const filterOf = (channel?: ChannelFragment) => (channel?.filter ?? {}) as AlertFilter;

const unlessEmpty = <Value,>(list: Value[]) => (list.length ? list : null);

/** The gateway would replace a channel of the same name, and its secret with it. */
async function ensureNew(name: string) {
  const { nodes } = (await request(ChannelNames, {})).notificationChannels;
  if (nodes.some((channel) => channel.name.toLowerCase() === name.toLowerCase()))
    throw new Refusal(t("There is a channel of this name already."));
}

async function save(values: Values, channel?: ChannelFragment) {
  if (!channel) await ensureNew(values.text("name"));
  return request(PutChannel, {
    input: {
      name: channel?.name ?? values.text("name"),
      kind: values.text("kind") as ChannelKind,
      url: values.optional("url"),
      secret: values.verbatim("secret") || null,
      recipients: unlessEmpty(values.lines("recipients")),
      wantsAlerts: values.checked("wantsAlerts"),
      wantsDigest: values.checked("wantsDigest"),
      filter: {
        ...filterOf(channel),
        severities: unlessEmpty(values.all("severities") as Severity[]),
        kinds: unlessEmpty(values.all("kinds") as AlertKind[]),
        tags: unlessEmpty(values.lines("tags")),
        owners: unlessEmpty(values.lines("owners")),
      },
    },
  });
}

export function ChannelForm({ item: channel, onClose }: EditorProps<ChannelFragment>) {
  const { severities, kinds, tags, owners } = filterOf(channel);
  return (
    <FormSheet
      name={`channel ${channel?.id ?? ""}`}
      title={channel?.name ?? t("New channel")}
      submit={t("Save")}
      save={(values) => save(values, channel)}
      onClose={onClose}
    >
      {!channel && <Input name="name" label={t("Name")} required autoFocus />}
      <Destination channel={channel} />
      <Checkbox
        name="wantsAlerts"
        label={t("Alerts, as they open and resolve")}
        defaultChecked={channel?.wantsAlerts ?? true}
      />
      <Checkbox
        name="wantsDigest"
        label={t("Daily digest")}
        defaultChecked={channel?.wantsDigest}
      />
      <hr />
      <p className="muted">{t("It hears of every alert, unless you narrow that below.")}</p>
      <Checkboxes name="severities" label={t("Severity")} values={SEVERITIES} chosen={severities} />
      <Checkboxes
        name="kinds"
        label={t("Kind")}
        values={["CHECK_FAILED", "CHECK_ERROR", "PIPELINE"]}
        chosen={kinds}
      />
      <div className="field-row">
        <TextArea
          name="tags"
          rows={2}
          label={t("Tags")}
          hint={t("One to a line.")}
          defaultValue={tags?.join("\n")}
        />
        <TextArea
          name="owners"
          rows={2}
          label={t("Owners")}
          hint={t("One to a line.")}
          defaultValue={owners?.join("\n")}
        />
      </div>
    </FormSheet>
  );
}

function Destination({ channel }: { channel?: ChannelFragment }) {
  const [kind, setKind] = useState(useStartValue<string>("kind", channel?.kind ?? "SLACK"));
  const again = channel && t("The saved one is never shown, so enter it again.");
  return (
    <>
      <Select
        name="kind"
        label={t("Sent by")}
        value={kind}
        onChange={({ target }) => setKind(target.value)}
      >
        <EnumOptions values={["SLACK", "EMAIL", "WEBHOOK"]} />
      </Select>
      {kind === "EMAIL" ? (
        <TextArea
          name="recipients"
          label={t("Recipients")}
          hint={t("One to a line.")}
          defaultValue={channel?.kind === "EMAIL" ? channel.target.replaceAll(", ", "\n") : ""}
          required
        />
      ) : (
        <Input name="url" className="mono" label={t("URL")} hint={again} required />
      )}
      {kind === "WEBHOOK" && (
        <Input
          name="secret"
          type="password"
          autoComplete="new-password"
          label={t("Signing secret")}
          hint={again}
          minLength={16}
          required
        />
      )}
    </>
  );
}
