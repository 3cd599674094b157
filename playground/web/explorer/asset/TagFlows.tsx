import { Button } from "react-aria-components";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { TagFlowFragment } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Confirm } from "../ui/Confirm";

graphql(`
  fragment TagFlow on TagFlow {
    isStopped
    tag {
      id
      name
      mask
    }
    inheritedFrom {
      qualifiedName
    }
  }
`);

const StopTag = graphql(`
  mutation StopTag($columnId: ID!, $tagId: ID!, $stopped: Boolean!) {
    stopTag(columnId: $columnId, tagId: $tagId, stopped: $stopped) {
      id
    }
  }
`);

/** The tags that lineage brings to a column, and those that were stopped at it. */
export function TagFlows({ columnId, flows }: { columnId: string; flows: TagFlowFragment[] }) {
  const [mayStop, mayUnmask] = [useMay("STOP_TAG"), useMay("UNMASK")];
  return flows.map(({ tag, isStopped, inheritedFrom }) => {
    if (!tag) return null;
    const names = { tag: tag.name, name: inheritedFrom?.qualifiedName ?? "" };
    const action = t(isStopped ? "Let it through" : "Stop it here");
    return (
      <small key={tag.id}>
        {isStopped
          ? t("{{tag}} is stopped at this column.", names)
          : t("{{tag}} is inherited from {{name}}.", names)}{" "}
        {mayStop && (isStopped || !tag.mask || mayUnmask) && (
          <Confirm
            question={t(
              isStopped ? "Let {{tag}} through again?" : "Stop {{tag}} at this column?",
              names,
            )}
            consequence={t(
              "That decides whether this column, and what is computed only from it, inherits the tag and any mask that it has.",
            )}
            answer={action}
            run={() => request(StopTag, { columnId, tagId: tag.id, stopped: !isStopped })}
          >
            <Button className="link">{action}</Button>
          </Confirm>
        )}
      </small>
    );
  });
}
