import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { PipelineFragment, PipelineMode } from "../api/generated/graphql";
import { t } from "../i18n";
import { SourceField } from "../sources/SourceField";
import { EnumOptions, Input, Select, TextArea } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import type { Values } from "../ui/values";
import { readTables, TableFields } from "./TableFields";

const CreatePipeline = graphql(`
  mutation CreatePipeline($input: CreatePipelineInput!) {
    createPipeline(input: $input) {
      id
    }
  }
`);

const UpdatePipeline = graphql(`
  mutation UpdatePipeline($name: String!, $input: UpdatePipelineInput!) {
    updatePipeline(name: $name, input: $input) {
      id
    }
  }
`);

function save(values: Values, pipeline?: PipelineFragment) {
  const settings = {
    description: values.optional("description"),
    signalTable: values.optional("signalTable"),
    maxLagSeconds: Number(values.text("maxLagSeconds")),
  };
  if (pipeline)
    return request(UpdatePipeline, { name: pipeline.name, input: values.changesIn(settings) });

  const end = (side: string) => ({
    source: values.optional(`${side}.source`),
    url: values.optional(`${side}.url`),
    secret: values.optional(`${side}.secret`),
  });
  return request(CreatePipeline, {
    input: {
      ...settings,
      name: values.text("name"),
      mode: values.text("mode") as PipelineMode,
      source: end("source"),
      target: end("target"),
      targetSchema: values.optional("targetSchema"),
      tables: readTables(values),
    },
  });
}

export function PipelineForm({
  pipeline,
  onClose,
}: {
  pipeline?: PipelineFragment;
  onClose: () => void;
}) {
  return (
    <FormSheet
      name={`pipeline ${pipeline?.id ?? ""}`}
      title={pipeline?.name ?? t("New pipeline")}
      submit={t(pipeline ? "Save" : "Create and start")}
      save={(values) => save(values, pipeline)}
      onClose={onClose}
    >
      {!pipeline && (
        <>
          <Input name="name" label={t("Name")} required autoFocus />
          <End side="source" title={t("From")} />
          <End side="target" title={t("To")} />
          <div className="field-row">
            <Select name="mode" label={t("Mode")}>
              <EnumOptions values={["FULL_COPY_AND_CHANGES", "FULL_COPY", "CHANGES_ONLY"]} />
            </Select>
            <Input name="targetSchema" label={t("Schema of the copies")} />
          </div>
          <TableFields />
        </>
      )}
      <div className="field-row">
        <Input
          name="signalTable"
          label={t("Signaling table")}
          hint={t("Copying a table again needs one.")}
          defaultValue={pipeline?.signalTable ?? ""}
        />
        <Input
          name="maxLagSeconds"
          type="number"
          min={1}
          label={t("Longest lag, in seconds")}
          defaultValue={pipeline?.maxLagSeconds ?? 600}
          required
        />
      </div>
      <TextArea
        name="description"
        rows={2}
        label={t("Description")}
        defaultValue={pipeline?.description ?? ""}
      />
    </FormSheet>
  );
}

function End({ side, title }: { side: string; title: string }) {
  return (
    <fieldset className="card padded stack" aria-label={title}>
      <div className="field-row">
        <SourceField name={`${side}.source`} label={title} blank={t("Only the URL below")} />
        <Input name={`${side}.secret`} label={t("The password's name")} />
      </div>
      <Input
        name={`${side}.url`}
        className="mono"
        label={t("URL")}
        hint={t("Leave it empty to log in as the source does.")}
        spellCheck={false}
      />
    </fieldset>
  );
}
