import { Send } from "lucide-react";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { ChannelFragment } from "../api/generated/graphql";
import { POLLED, useAction, usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t, word } from "../i18n";
import { Badge } from "../ui/Badge";
import { IconButton } from "../ui/controls";
import { Problem } from "../ui/states";
import { Ago, Prose } from "../ui/text";
import { ChannelForm, filterOf } from "./ChannelForm";
import { Listing } from "./Listing";

graphql(`
  fragment Channel on NotificationChannel {
    id
    name
    kind
    target
    filter
    wantsAlerts
    wantsDigest
    deliveries(first: 3) {
      nodes {
        notificationId
        title
        createdAt
        deliveredAt
        nextAttemptAt
        lastError
      }
    }
  }
`);

const ChannelList = graphql(`
  query ChannelList($after: String) {
    notificationChannels(first: 500, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        ...Channel
      }
    }
  }
`);

const DeleteChannel = graphql(`
  mutation DeleteChannel($id: ID!) {
    deleteNotificationChannel(id: $id) {
      id
    }
  }
`);

const TestChannel = graphql(`
  mutation TestChannel($id: ID!) {
    testNotificationChannel(id: $id) {
      notificationId
    }
  }
`);

export function Channels() {
  const channels = usePages(ChannelList, {}, (data) => data.notificationChannels, {
    all: true,
    ...POLLED,
  });
  const testing = useAction(TestChannel);
  const [mayPut, mayDelete, mayNotify] = [
    useMay("PUT_CHANNEL"),
    useMay("DELETE_CHANNEL"),
    useMay("NOTIFY"),
  ];
  return (
    <>
      <Problem error={testing.error} />
      <Listing
        title={t("Channels")}
        lead={t("Where notifications of alerts are sent.")}
        items={channels}
        add={{ label: t("New channel"), needs: "PUT_CHANNEL" }}
        Editor={ChannelForm}
        mayEdit={() => mayPut}
        remove={{
          may: () => mayDelete,
          consequence: t("What it has not been sent yet is dropped."),
          run: ({ id }) => request(DeleteChannel, { id }),
        }}
        actions={({ id }) =>
          mayNotify && (
            <IconButton
              icon={Send}
              label={t("Send a test")}
              onPress={() => testing.mutate({ id })}
            />
          )
        }
      >
        {(channel) => <Channel channel={channel} />}
      </Listing>
    </>
  );
}

function Channel({ channel }: { channel: ChannelFragment }) {
  const { severities, kinds, tags, owners, tableIds } = filterOf(channel);
  const notes = [
    channel.target,
    channel.wantsAlerts && t("Alerts"),
    channel.wantsDigest && t("Daily digest"),
    ...[severities?.map(word), kinds?.map(word), tags, owners].map((values) => values?.join(", ")),
    tableIds?.length && t("{{count, number}} tables", { count: tableIds.length }),
  ];
  return (
    <>
      <div className="row wrap">
        <strong>{channel.name}</strong>
        <Badge>{word(channel.kind)}</Badge>
      </div>
      <small className="dotted">
        {notes.filter(Boolean).map((note, index) => (
          <span key={index}>{note}</span>
        ))}
      </small>
      {channel.deliveries.nodes.map(
        ({ notificationId, title, createdAt, deliveredAt, nextAttemptAt, lastError }) => (
          <small key={notificationId} className="row wrap">
            <Badge tone={deliveredAt ? "good" : nextAttemptAt ? "warn" : "bad"}>
              {t(deliveredAt ? "Delivered" : nextAttemptAt ? "Waiting" : "Given up")}
            </Badge>
            {title} <Ago time={createdAt} />
            {!deliveredAt && lastError && <Prose text={lastError} />}
          </small>
        ),
      )}
    </>
  );
}
