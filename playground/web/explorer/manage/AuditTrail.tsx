import { X } from "lucide-react";
import { useDebounce } from "use-debounce";

import { graphql } from "../api/generated";
import type { Action } from "../api/generated/graphql";
import { useAnswer, usePages } from "../api/hooks";
import { t, word } from "../i18n";
import { dateTime } from "../i18n/format";
import { useViewState } from "../paths";
import { Card } from "../ui/Card";
import { EnumOptions } from "../ui/fields";
import { Finder } from "../ui/Finder";
import { Empty, Loaded, More } from "../ui/states";

const Entries = graphql(`
  query AuditTrail($filter: AuditFilter, $after: String) {
    auditTrail(filter: $filter, after: $after) {
      totalCount
      pageInfo {
        ...Page
      }
      nodes {
        id
        actor
        action
        at
        subjects {
          subjectId
          name
        }
      }
    }
  }
`);

const Actions = graphql(`
  query Actions {
    actions: __type(name: "Action") {
      enumValues {
        name
      }
    }
  }
`);

/** An import can touch thousands. */
const SUBJECTS = 5;

export function AuditTrail() {
  const [params, change] = useViewState();
  const [actor] = useDebounce(params.get("actor"), 250);
  const [action, subjectId] = [params.get("action") as Action | null, params.get("subject")];
  const entries = usePages(
    Entries,
    { filter: { actor, actions: action && [action], subjectId } },
    (data) => data.auditTrail,
    { keepPrevious: true },
  );
  const actions = useAnswer(Actions, {}).data?.actions?.enumValues?.map(({ name }) => name) ?? [];
  const subject = entries.data?.[0]?.subjects.find((each) => each.subjectId === subjectId);

  const filters = (
    <span className="row wrap">
      {subjectId && (
        <button className="chip" onClick={() => change({ subject: null })}>
          {subject?.name ?? subjectId}
          <X size={12} role="img" aria-label={t("Close")} />
        </button>
      )}
      <Finder param="actor" label={t("Who, like key:ci")} />
      <select
        className="compact"
        aria-label={t("Action")}
        value={action ?? ""}
        onChange={({ target }) => change({ action: target.value || null })}
      >
        <option value="">{t("Any action")}</option>
        <EnumOptions values={actions} />
      </select>
    </span>
  );
  return (
    <Card title={t("Audit trail")} count={entries.first?.auditTrail.totalCount} actions={filters}>
      <Loaded answer={entries}>
        {(all) =>
          all.map(({ id, actor, action, at, subjects }) => (
            <article key={id} className="item top">
              <div className="grow">
                <strong>{word(action)}</strong>
                <span className="dotted">
                  {subjects.slice(0, SUBJECTS).map(({ subjectId: subject, name }) => (
                    <span key={subject}>
                      <button className="quiet-link" onClick={() => change({ subject })}>
                        {name}
                      </button>
                    </span>
                  ))}
                  {subjects.length > SUBJECTS && (
                    <small>
                      {t("+{{count, number}} more", { count: subjects.length - SUBJECTS })}
                    </small>
                  )}
                </span>
                <small className="dotted">
                  <span>{actor}</span>
                  <time dateTime={at}>{dateTime(at)}</time>
                </small>
              </div>
            </article>
          ))
        }
      </Loaded>
      {entries.data?.length === 0 && <Empty title={t("Nothing matches")} />}
      <More of={entries} />
    </Card>
  );
}
