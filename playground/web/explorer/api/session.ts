import { useQuery } from "@tanstack/react-query";

import { request, SESSION } from "./client";
import { graphql } from "./generated";
import type { Action } from "./generated/graphql";

// The cursor is read before any page is, so that no alert falls between a list and the stream.
const Session = graphql(`
  query Session {
    viewer {
      name
      role
      tenant {
        name
      }
      allowedActions
    }
    pipelinesEnabled
    alerts(first: 0) {
      eventCursor
    }
  }
`);

export const useSession = () =>
  useQuery({
    queryKey: [SESSION],
    queryFn: () => request(Session, {}),
    staleTime: Infinity,
    retryOnMount: false,
  });

/** Whether to offer an action. The gateway checks again. */
export const useMay = (action: Action) =>
  useSession().data?.viewer.allowedActions.includes(action) ?? false;
