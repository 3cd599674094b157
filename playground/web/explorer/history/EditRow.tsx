import "./history.css";

import type { ReactNode } from "react";
import { Link } from "wouter";

import type { EditFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { dateTime } from "../i18n/format";
import { paths } from "../paths";
import { Badge, toneOf } from "../ui/Badge";
import { OF_ASSETS } from "./edits";

/** Only assets and terms have a page of their own. */
function pathOf({ kind, subject }: EditFragment) {
  if (!subject) return undefined;
  return OF_ASSETS.includes(kind)
    ? paths.asset(subject.id)
    : kind === "TERM"
      ? paths.term(subject.id)
      : undefined;
}

const OPERATIONS = { ADDED: "Added", CHANGED: "Edited", REMOVED: "Removed" } as const;

/** A field's name in the API, as an enum would spell it: `displayName` is `DISPLAY_NAME`. */
const asEnum = (field: string) => field.replace(/[A-Z]/g, "_$&").toUpperCase();

export function EditRow({ edit, children }: { edit: EditFragment; children?: ReactNode }) {
  const { at, actor, kind, operation, subjectName, changes } = edit;
  const path = pathOf(edit);
  return (
    <article className="item top edit" aria-label={subjectName}>
      <div className="grow stack tight">
        <div className="row wrap">
          <strong>
            {path ? (
              <Link className="asset-link" href={path}>
                {subjectName}
              </Link>
            ) : (
              subjectName
            )}
          </strong>
          {!OF_ASSETS.includes(kind) && <Badge>{word(kind)}</Badge>}
          <Badge tone={toneOf(operation)}>{t(OPERATIONS[operation])}</Badge>
        </div>
        <dl className="facts">
          {changes.map(({ field, before, after }) => (
            <div key={field}>
              <dt>{word(asEnum(field))}</dt>
              <dd className="written">
                {before !== null && <del>{before}</del>}
                {after !== null && <ins>{after}</ins>}
              </dd>
            </div>
          ))}
        </dl>
        <small className="dotted">
          <span>{actor}</span>
          <time dateTime={at}>{dateTime(at)}</time>
        </small>
      </div>
      {children}
    </article>
  );
}
