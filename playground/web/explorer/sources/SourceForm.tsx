import { useMutation } from "@tanstack/react-query";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { SourceFragment } from "../api/generated/graphql";
import { t } from "../i18n";
import { Input, ScheduleField, TextArea } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import { Problem } from "../ui/states";
import { type Values, valuesOf } from "../ui/values";

const CreateSource = graphql(`
  mutation CreateSource($input: CreateSourceInput!) {
    createSource(input: $input) {
      id
    }
  }
`);

const UpdateSource = graphql(`
  mutation UpdateSource($name: String!, $input: UpdateSourceInput!) {
    updateSource(name: $name, input: $input) {
      id
    }
  }
`);

const TestConnection = graphql(`
  mutation TestConnection($url: String!) {
    version: testConnection(url: $url)
  }
`);

export const TestSource = graphql(`
  mutation TestSource($name: String!) {
    version: testSource(name: $name)
  }
`);

export const Crawl = graphql(`
  mutation Crawl($name: String!, $allowMassDelete: Boolean! = false) {
    crawlSource(name: $name, allowMassDelete: $allowMassDelete) {
      id
    }
  }
`);

const URL_FORMS = [
  "postgres://user:password@host/database",
  "mysql://user:password@host/database",
  "sqlite:///path/to/file.db",
  "thrift://metastore:9083?hive=host:10000",
];

/** Saving connects too, but could not be cancelled while a silent host keeps it waiting. */
async function connect(values: Values) {
  if (values.isChanged("url")) await request(TestConnection, { url: values.text("url") });
}

async function save(values: Values, source?: SourceFragment) {
  const settings = {
    description: values.optional("description"),
    include: values.lines("include"),
    exclude: values.lines("exclude"),
    schedule: values.optional("schedule"),
  };
  // The saved URL's password is never shown, so an empty field keeps that URL.
  if (source)
    return request(UpdateSource, {
      name: source.name,
      input: values.changesIn({ ...settings, url: values.text("url") }),
    });
  const name = values.text("name");
  await request(CreateSource, { input: { ...settings, name, url: values.text("url") } });
  return request(Crawl, { name });
}

export function SourceForm({ source, onClose }: { source?: SourceFragment; onClose: () => void }) {
  const testing = useMutation({
    mutationFn: (url: string) =>
      source && !url
        ? request(TestSource, { name: source.name })
        : request(TestConnection, { url }),
  });
  return (
    <FormSheet
      name={`source ${source?.id ?? ""}`}
      title={source?.name ?? t("Add a source")}
      submit={t(source ? "Save" : "Add and crawl")}
      check={connect}
      save={(values) => save(values, source)}
      onClose={onClose}
    >
      {!source && <Input name="name" label={t("Name")} required autoFocus />}
      <Input
        name="url"
        className="mono"
        label={t("URL")}
        hint={source ? t("Leave it empty to keep the saved one.") : URL_FORMS.join("\n")}
        placeholder={source?.url}
        required={!source}
        spellCheck={false}
        onChange={() => testing.reset()}
      />
      <div className="row">
        <button
          className="button"
          type="button"
          disabled={testing.isPending}
          onClick={({ currentTarget }) =>
            testing.mutate(valuesOf(new FormData(currentTarget.form ?? undefined)).text("url"))
          }
        >
          {t("Test connection")}
        </button>
      </div>
      {testing.data && (
        <p className="notice" role="status" data-tone="good">
          {t("Connected to {{version}}", testing.data)}
        </p>
      )}
      <Problem error={testing.error} />
      <TextArea
        name="description"
        rows={2}
        label={t("Description")}
        defaultValue={source?.description ?? ""}
      />
      <div className="field-row">
        <TextArea
          name="include"
          className="mono"
          rows={2}
          label={t("Only these tables")}
          hint={t("Patterns, one to a line.")}
          placeholder="public.*"
          defaultValue={source?.include.join("\n")}
        />
        <TextArea
          name="exclude"
          className="mono"
          rows={2}
          label={t("But not these")}
          placeholder="*.tmp_*"
          defaultValue={source?.exclude.join("\n")}
        />
      </div>
      <ScheduleField of={source} />
    </FormSheet>
  );
}
