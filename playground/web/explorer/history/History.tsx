import { History as HistoryIcon, Undo2 } from "lucide-react";
import type { ReactNode } from "react";

import type { EditFilter } from "../api/generated/graphql";
import { useAnswer, usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Card } from "../ui/Card";
import { Confirm } from "../ui/Confirm";
import { IconButton } from "../ui/controls";
import { Empty, Loaded, More } from "../ui/states";
import { EditRow } from "./EditRow";
import { Edits, isRevertible, revert } from "./edits";

/** Who changed what, newest first, each with a way to put back what was there before. */
export function History({ filter, actions }: { filter: EditFilter; actions?: ReactNode }) {
  const edits = usePages(Edits, { filter }, (data) => data.edits);
  const mayRevert = useMay("REVERT_EDIT");
  return (
    <Card title={t("History")} count={edits.first?.edits.totalCount} actions={actions}>
      <Loaded answer={edits}>
        {(all) =>
          all.map((edit) => (
            <EditRow key={edit.editId} edit={edit}>
              {mayRevert && isRevertible(edit) && (
                <Confirm
                  question={t("Put back what was there before this edit?")}
                  consequence={t(
                    "That replaces later edits of the same fields. They stay in the history.",
                  )}
                  answer={t("Restore")}
                  run={() => revert(edit)}
                >
                  <IconButton icon={Undo2} label={t("Restore")} />
                </Confirm>
              )}
            </EditRow>
          ))
        }
      </Loaded>
      {edits.data?.length === 0 && <Empty icon={HistoryIcon} title={t("No edits yet")} />}
      <More of={edits} />
    </Card>
  );
}

function LatestEdits({ id }: { id: string }) {
  const answer = useAnswer(Edits, { filter: { subjectId: id }, first: 3 });
  return (
    <Card title={t("Latest edits")}>
      <Loaded answer={answer}>
        {({ edits }) => edits.nodes.map((edit) => <EditRow key={edit.editId} edit={edit} />)}
      </Loaded>
    </Card>
  );
}

/** What the form of a saved label or rule needs in order to show a conflict. */
export const versioned = (saved?: { id: string; version: string }) =>
  saved && { version: saved.version, theirs: <LatestEdits id={saved.id} /> };
