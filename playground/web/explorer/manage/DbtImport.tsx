import { useRef } from "react";
import { Button } from "react-aria-components";

import { credentialHeaders } from "../../credential";
import { Refusal } from "../api/client";
import { graphql } from "../api/generated";
import { useAnswer, useChange } from "../api/hooks";
import { t } from "../i18n";
import { SourceField } from "../sources/SourceField";
import { isUnderWay, pollMs, TaskProgress, wouldDeleteMost } from "../sources/tasks";
import { Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Confirm } from "../ui/Confirm";
import { Input } from "../ui/fields";
import { Problem } from "../ui/states";
import { valuesOf } from "../ui/values";

const ImportTask = graphql(`
  query ImportTask($id: ID!) {
    task(id: $id) {
      ...Task
    }
  }
`);

const ARTIFACTS = {
  manifest: "manifest.json",
  catalog: "catalog.json",
  runResults: "run_results.json",
};

/** Returns the task's id. Artifacts can be too large for GraphQL, so they go by the REST route. */
async function upload(data: FormData, allowMassDelete: boolean) {
  const values = valuesOf(data);
  const query = new URLSearchParams({ allowMassDelete: String(allowMassDelete) });
  for (const name of ["source", "project"])
    if (values.text(name)) query.set(name, values.text(name));

  // Each file is JSON already, so the body is put together without reading any of them.
  const members = Object.keys(ARTIFACTS)
    .map((name) => ({ name, file: data.get(name) as File }))
    .filter(({ file }) => file.name)
    .flatMap(({ name, file }, index) => [`${index ? "," : ""}"${name}":`, file]);
  const response = await fetch(`/v1/import/dbt?${query.toString()}`, {
    method: "POST",
    headers: { ...credentialHeaders(), "Content-Type": "application/json" },
    body: new Blob(["{", ...members, "}"]),
  });
  const reply = (await response.json()) as { data?: { id: string }; message?: string };
  if (!reply.data) throw new Refusal(reply.message);
  return reply.data.id;
}

export function DbtImport() {
  const form = useRef<HTMLFormElement>(null);
  const uploading = useChange((allowMassDelete: boolean) =>
    upload(new FormData(form.current ?? undefined), allowMassDelete),
  );
  const following = useAnswer(
    ImportTask,
    { id: uploading.data ?? "" },
    { enabled: uploading.isSuccess, pollMs: (data) => pollMs([data?.task ?? null]) },
  );
  const task = following.data?.task;

  return (
    <Card title={t("Import a dbt project")}>
      <form
        ref={form}
        className="padded stack"
        // What was said of the last files must not confirm a deletion by these.
        onChange={() => uploading.reset()}
        onSubmit={(event) => {
          event.preventDefault();
          uploading.mutate(false);
        }}
      >
        {Object.entries(ARTIFACTS).map(([name, file]) => (
          <Input
            key={name}
            name={name}
            type="file"
            accept=".json"
            label={file}
            required={name === "manifest"}
          />
        ))}
        <div className="field-row">
          <SourceField name="source" label={t("Its tables are in")} blank={t("Any")} />
          <Input name="project" label={t("Project, if not its own name")} />
        </div>
        <button
          className="button primary self-start"
          disabled={uploading.isPending || isUnderWay(task)}
        >
          {t("Import")}
        </button>
        <Problem error={uploading.error ?? following.error} />
        {task && (
          <div className="row" role="status">
            <Status value={task.state} />
            <div className="grow">
              <TaskProgress task={task} />
            </div>
          </div>
        )}
        {wouldDeleteMost(task) && (
          <Confirm
            question={t("Are these tables really gone?")}
            consequence={t("The tables that the project no longer has will be marked as deleted.")}
            answer={t("Import and delete")}
            run={() => uploading.mutateAsync(true)}
          >
            <Button className="button self-start">{t("Confirm the deletion")}</Button>
          </Confirm>
        )}
      </form>
    </Card>
  );
}
