// Follows the alerts for as long as the page is open, and picks up where it was cut off.

import type { FormattedExecutionResult } from "graphql";
import { createClient } from "graphql-ws";
import { createContext, useEffect, useState } from "react";
import { useDebouncedCallback } from "use-debounce";

import { credentialHeaders } from "../../credential";
import { RECONNECTING } from "../../socket";
import { refreshView } from "../api/client";
import { graphql } from "../api/generated";
import type { AlertEventsSubscription, AlertRowFragment } from "../api/generated/graphql";
import { useSession } from "../api/session";

const AlertEvents = graphql(`
  subscription AlertEvents($after: String) {
    qualityAlerts(after: $after) {
      cursor
      state
      alert {
        ...AlertRow
      }
    }
  }
`);

type AlertEvent = AlertEventsSubscription["qualityAlerts"];

const PING_MS = 10_000;
const RESTART_MS = 5000;

/** Whether the stream is connected. */
export const StreamContext = createContext(false);

/** Calls back with each event after the cursor, until the function that it returns is called. */
function follow(
  cursor: string,
  onEvent: (event: AlertEvent) => void,
  onLive: (isLive: boolean) => void,
  onEnd: () => void,
) {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const client = createClient({
    ...RECONNECTING,
    connectionParams: credentialHeaders,
    keepAlive: PING_MS,
    on: {
      connected: () => onLive(true),
      closed: () => onLive(false),
      // A connection that is lost without a word shows only by its silence.
      ping(isReceived) {
        if (!isReceived) timer = setTimeout(() => client.terminate(), PING_MS);
      },
      pong: () => clearTimeout(timer),
    },
  });

  // The client sends these again each time it reconnects, by when `after` has moved on.
  const variables = { after: cursor };
  let isStopped = false;
  function ended() {
    if (isStopped) return;
    onLive(false);
    clearTimeout(timer);
    timer = setTimeout(onEnd, RESTART_MS);
  }
  client.subscribe(
    { query: AlertEvents.toString(), variables },
    {
      next({ data }: FormattedExecutionResult<AlertEventsSubscription, unknown>) {
        if (!data) return;
        variables.after = data.qualityAlerts.cursor;
        onEvent(data.qualityAlerts);
      },
      error: ended,
      complete: ended,
    },
  );
  return () => {
    isStopped = true;
    clearTimeout(timer);
    client.dispose()?.catch(() => undefined);
  };
}

export function useAlertStream() {
  const { data, dataUpdatedAt, errorUpdatedAt, refetch } = useSession();
  const cursor = data?.alerts.eventCursor;
  const [isLive, setLive] = useState(false);
  const [arrived, setArrived] = useState<AlertRowFragment[]>([]);
  // One run of checks can open hundreds of alerts, and the view is read again only once for them.
  const refresh = useDebouncedCallback(refreshView, 150, { maxWait: 2000 });

  useEffect(() => {
    function onEvent({ state, alert }: AlertEvent) {
      setArrived((old) => [
        ...(state === "OPEN" ? [alert] : []),
        ...old.filter(({ id }) => id !== alert.id),
      ]);
      void refresh();
    }
    // The gateway ends the stream when the key or the cursor has expired. Reading the session
    // again asks for another key or gives a new cursor, and either way starts this effect anew.
    const renew = () => void refetch().then(() => refresh());
    if (cursor) return follow(cursor, onEvent, setLive, renew);
  }, [cursor, dataUpdatedAt, errorUpdatedAt, refetch, refresh]);

  const dismiss = (ids: string[]) =>
    setArrived((old) => old.filter((alert) => !ids.includes(alert.id)));
  return { isLive, arrived, dismiss };
}
