// What a view shows while it loads, when it fails and when it has nothing.

import { CloudOff, Inbox, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

import { apiError, Refusal } from "../api/client";
import { t } from "../i18n";
import { Prose } from "./text";

export function Loading() {
  return (
    <div className="skeleton" role="status" aria-label={t("Loading")}>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({
  icon: Icon = Inbox,
  title,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon size={28} strokeWidth={1.5} />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

const explain = (error: Error) =>
  (error instanceof Refusal ? error : apiError(error))?.message ??
  t("The gateway did not answer. Check that it is running.");

export function Problem({ error }: { error: Error | null }) {
  return (
    error && (
      <p className="notice" data-tone="bad" role="alert">
        <Prose text={explain(error)} />
      </p>
    )
  );
}

export function Failure({ message, retry }: { message: string; retry: () => unknown }) {
  return (
    <div role="alert">
      <Empty icon={CloudOff} title={t("This could not be loaded")}>
        <Prose text={message} />
        <button className="button" onClick={() => void retry()}>
          {t("Try again")}
        </button>
      </Empty>
    </div>
  );
}

export interface Answer<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
}

export function Pending({ answer: { error, refetch } }: { answer: Answer<unknown> }) {
  return error ? <Failure message={explain(error)} retry={refetch} /> : <Loading />;
}

/** Shows an answer once it has come. If reading it again fails, it stays, under the reason. */
export function Loaded<Data>({
  answer,
  children,
}: {
  answer: Answer<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { data, error } = answer;
  if (data === undefined) return <Pending answer={answer} />;
  return (
    <>
      <Problem error={error} />
      {children(data)}
    </>
  );
}

export function More({
  of,
}: {
  of: { hasNextPage: boolean; isFetching: boolean; fetchNextPage: () => unknown };
}) {
  return (
    of.hasNextPage && (
      <button className="more" aria-busy={of.isFetching} onClick={() => void of.fetchNextPage()}>
        {t("Show more")}
      </button>
    )
  );
}
