import { type ReactNode, useEffect, useState } from "react";

import { t } from "../i18n";
import { ago, dateTime } from "../i18n/format";

/** One of the gateway's own sentences, which put names between backticks. */
export function Prose({ text }: { text: string }) {
  const parts = text.split(/`([^`]+)`/);
  return (
    <span>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</span>
  );
}

export function Ago({ time }: { time: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={time} title={dateTime(time)}>
      {ago(time, now)}
    </time>
  );
}

/** The cron expression that forms start with. */
export const HOURLY = "0 * * * *";

export function Schedule({ cron }: { cron: string }) {
  return cron === HOURLY ? <span>{t("Hourly")}</span> : <code>{cron}</code>;
}

export function PageTitle({ children }: { children: string }) {
  return <title>{`${children} · Veinway`}</title>;
}

/** Names and values. Those without a value are left out. */
export function Facts({ of }: { of: [string, ReactNode][] }) {
  return (
    <dl className="facts">
      {of
        .filter(([, value]) => value != null && value !== false && value !== "")
        .map(([name, value], index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Code({ children }: { children: string }) {
  // It scrolls, so the keyboard must be able to reach it.
  return (
    <pre className="code" tabIndex={0}>
      {children.trim()}
    </pre>
  );
}
