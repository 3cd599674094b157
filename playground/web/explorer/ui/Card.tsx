import type { ReactNode } from "react";

import { number } from "../i18n/format";
import { PageTitle } from "./text";

interface Props {
  title: string;
  count?: number;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Card({ title, count, actions, children }: Props) {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>
          {title} {count ? <span className="count">{number(count)}</span> : null}
        </h2>
        {actions}
      </header>
      {children}
    </section>
  );
}

export function Page({ title, lead, actions, children }: Props & { lead?: string }) {
  return (
    <div className="page stack">
      <PageTitle>{title}</PageTitle>
      <header className="row spread wrap">
        <div>
          <h1>{title}</h1>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}
