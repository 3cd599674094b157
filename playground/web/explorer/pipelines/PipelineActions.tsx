import { Pencil } from "lucide-react";
import { Button } from "react-aria-components";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { PipelineFragment } from "../api/generated/graphql";
import { useAction, useChange } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Confirm, Delete } from "../ui/Confirm";
import { IconButton } from "../ui/controls";
import { Problem } from "../ui/states";

const PausePipeline = graphql(`
  mutation PausePipeline($name: String!) {
    pausePipeline(name: $name) {
      id
    }
  }
`);

const ResumePipeline = graphql(`
  mutation ResumePipeline($name: String!) {
    resumePipeline(name: $name) {
      id
    }
  }
`);

const RestartPipeline = graphql(`
  mutation RestartPipeline($name: String!) {
    restartPipeline(name: $name) {
      id
    }
  }
`);

const ComparePipeline = graphql(`
  mutation ComparePipeline($name: String!) {
    comparePipeline(name: $name) {
      id
    }
  }
`);

const DeletePipeline = graphql(`
  mutation DeletePipeline($name: String!, $force: Boolean!) {
    deletePipeline(name: $name, force: $force) {
      leftBehind
    }
  }
`);

interface Props {
  pipeline: PipelineFragment;
  edit: () => void;
  /** It is told what stays, which must outlast the pipeline's own card. */
  onDeleted: (leftBehind: string[]) => void;
}

export function PipelineActions({ pipeline: { name, isPaused, state }, edit, onDeleted }: Props) {
  const running = useChange((change: () => Promise<unknown>) => change());
  const comparing = useAction(ComparePipeline);
  const mayPause = useMay(isPaused ? "RESUME_PIPELINE" : "PAUSE_PIPELINE");
  const [mayRestart, mayCompare] = [useMay("RESTART_PIPELINE"), useMay("COMPARE_PIPELINE")];
  const [mayUpdate, mayDelete] = [useMay("UPDATE_PIPELINE"), useMay("DELETE_PIPELINE")];
  const pauseOrResume = () =>
    isPaused ? request(ResumePipeline, { name }) : request(PausePipeline, { name });
  const remove = async (force: boolean) =>
    onDeleted((await request(DeletePipeline, { name, force })).deletePipeline.leftBehind);

  if (state === "DELETING")
    return (
      mayDelete && (
        <Confirm
          question={t("Forget {{name}} now?", { name })}
          consequence={t(
            "Its connectors and its replication slot may stay behind, for you to remove.",
          )}
          answer={t("Forget it")}
          run={() => remove(true)}
        >
          <Button className="button self-start">{t("Stop waiting")}</Button>
        </Confirm>
      )
    );
  return (
    <>
      <fieldset className="row wrap" disabled={running.isPending || comparing.isPending}>
        {mayPause && (
          <button className="button" onClick={() => running.mutate(pauseOrResume)}>
            {t(isPaused ? "Resume" : "Pause")}
          </button>
        )}
        {mayRestart && (
          <button
            className="button"
            onClick={() => running.mutate(() => request(RestartPipeline, { name }))}
          >
            {t("Restart")}
          </button>
        )}
        {mayCompare && (
          <button className="button" onClick={() => comparing.mutate({ name })}>
            {t("Compare row counts")}
          </button>
        )}
        {mayUpdate && (
          <IconButton icon={Pencil} label={t("Edit {{name}}", { name })} onPress={edit} />
        )}
        {mayDelete && (
          <Delete
            name={name}
            consequence={t(
              "Its connectors and its replication slot are removed. The copied tables stay.",
            )}
            run={() => remove(false)}
          />
        )}
      </fieldset>
      {comparing.isSuccess && (
        <p className="notice" role="status" data-tone="good">
          {t("Each copy now has an hourly rule that compares its rows with the source's.")}
        </p>
      )}
      <Problem error={running.error ?? comparing.error} />
    </>
  );
}
