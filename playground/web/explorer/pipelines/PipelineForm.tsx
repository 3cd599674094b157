import { Refusal, request } from "../api/client";
import { graphql } from "../api/generated";
import type { EndFragment, PipelineFragment, PipelineMode } from "../api/generated/graphql";
import { t } from "../i18n";
import { SourceField } from "../sources/SourceField";
import { Checkbox, EnumOptions, Input, Select, TextArea } from "../ui/fields";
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

graphql(`
  fragment End on PipelineEndpoint {
    url
    secret
    source {
      name
    }
  }
`);

type Side = "source" | "target";

/** A pipeline has no version of its own, and tables that are sent stale could lose a new mask. */
const versionOf = ({ tables }: PipelineFragment) => JSON.stringify(tables);

function ensureSafe(values: Values, pipeline: PipelineFragment, version?: string) {
  if (values.isAnyChanged("tables") && version !== versionOf(pipeline))
    throw new Refusal(
      t("Someone changed its tables while you were editing. Cancel, and start again."),
    );
  // An end that is sent without a URL would go back to its source's login.
  if (["source", "target"].some((side) => values.isAnyChanged(side) && !values.text(`${side}.url`)))
    throw new Refusal(t("To change the login, enter the whole URL again."));
}

async function save(values: Values, pipeline?: PipelineFragment, version?: string) {
  const settings = {
    description: values.optional("description"),
    signalTable: values.optional("signalTable"),
    maxLagSeconds: Number(values.text("maxLagSeconds")),
  };
  const end = (side: Side) => ({
    source: pipeline ? pipeline[side].source?.name : values.optional(`${side}.source`),
    url: values.optional(`${side}.url`),
    secret: values.optional(`${side}.secret`),
  });
  const [source, target, tables] = [end("source"), end("target"), readTables(values)];

  if (pipeline) {
    ensureSafe(values, pipeline, version);
    const input = {
      ...values.changesIn(settings),
      ...(values.isAnyChanged("source") && { source }),
      ...(values.isAnyChanged("target") && { target }),
      ...(values.isAnyChanged("tables") && { tables }),
    };
    return request(UpdatePipeline, { name: pipeline.name, input });
  }
  const fixed = {
    name: values.text("name"),
    mode: values.text("mode") as PipelineMode,
    targetSchema: values.optional("targetSchema"),
  };
  return request(CreatePipeline, { input: { ...settings, ...fixed, source, target, tables } });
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
      saved={pipeline && { version: versionOf(pipeline) }}
      save={(values, version) => save(values, pipeline, version)}
      onClose={onClose}
    >
      {!pipeline && <Input name="name" label={t("Name")} required autoFocus />}
      <End side="source" title={t("From")} saved={pipeline?.source} />
      <End side="target" title={t("To")} saved={pipeline?.target} />
      {!pipeline && (
        <div className="field-row">
          <Select name="mode" label={t("Mode")}>
            <EnumOptions values={["FULL_COPY_AND_CHANGES", "FULL_COPY", "CHANGES_ONLY"]} />
          </Select>
          <Input name="targetSchema" label={t("Schema of the copies")} />
        </div>
      )}
      <TableFields saved={pipeline?.tables} />
      {pipeline && (
        <Checkbox name="tables.accepted" label={t("Accept the tables' columns as they are now")} />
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

function End({ side, title, saved }: { side: Side; title: string; saved?: EndFragment }) {
  return (
    <fieldset className="repeated stack tight" aria-label={title}>
      <small className="row spread">{title}</small>
      {!saved && (
        <SourceField name={`${side}.source`} label={t("Source")} blank={t("Only the URL below")} />
      )}
      <Input
        name={`${side}.url`}
        className="mono"
        label={t("URL")}
        hint={t(
          saved
            ? "To change the login, enter the whole URL again."
            : "Leave it empty to log in as the source does.",
        )}
        placeholder={saved?.url}
        spellCheck={false}
      />
      <Input
        name={`${side}.secret`}
        label={t("The password's name")}
        hint={t("As the config provider of Kafka Connect knows it.")}
        defaultValue={saved?.secret ?? ""}
      />
    </fieldset>
  );
}
