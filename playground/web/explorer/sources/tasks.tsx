import { graphql } from "../api/generated";
import type { TaskFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { number } from "../i18n/format";
import { Prose } from "../ui/text";

graphql(`
  fragment Task on Task {
    id
    kind
    state
    message
    done
    total
    createdAt
  }
`);

export const isUnderWay = (task?: TaskFragment | null) =>
  task?.state === "QUEUED" || task?.state === "RUNNING";

/** Whether the guard against mass deletion stopped it. Only its message tells. */
export const wouldDeleteMost = (task?: TaskFragment | null) =>
  task?.state === "FAILED" && task.message?.includes("`allowMassDelete`");

/** Progress is followed closely while there is any. */
export const pollMs = (tasks: (TaskFragment | null)[] = []) =>
  tasks.some(isUnderWay) ? 500 : 10_000;

/** How far a task has come or, once it has ended, what it did. */
export function TaskProgress({ task }: { task: TaskFragment }) {
  const { done, total, message } = task;
  if (!isUnderWay(task))
    return (
      message && (
        <span className="muted">
          <Prose text={message} />
        </span>
      )
    );
  return (
    <div className="row task-progress">
      <progress
        aria-label={word(task.kind)}
        max={total ?? undefined}
        value={total ? done : undefined}
      />
      {total ? (
        <small>{t("{{done}} of {{total}}", { done: number(done), total: number(total) })}</small>
      ) : null}
    </div>
  );
}
