import { Pencil, PlugZap, RefreshCw } from "lucide-react";
import { Button } from "react-aria-components";
import { Link } from "wouter";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { SourceFragment } from "../api/generated/graphql";
import { useAction } from "../api/hooks";
import { useMay } from "../api/session";
import { t, word } from "../i18n";
import { paths } from "../paths";
import { notRun, Status } from "../ui/Badge";
import { Confirm, Delete } from "../ui/Confirm";
import { IconButton } from "../ui/controls";
import { KindIcon } from "../ui/kinds";
import { Problem } from "../ui/states";
import { Ago, Prose, Schedule } from "../ui/text";
import { Crawl, TestSource } from "./SourceForm";
import { isUnderWay, TaskProgress, wouldDeleteMost } from "./tasks";

graphql(`
  fragment Source on Source {
    id
    name
    kind
    url
    description
    include
    exclude
    schedule
    crawledAt
    latestCrawl {
      ...Task
    }
  }
`);

const DeleteSource = graphql(`
  mutation DeleteSource($name: String!) {
    deleteSource(name: $name) {
      id
    }
  }
`);

interface Props {
  source: SourceFragment;
  /** The alerts of its rules that could not run, newest first. */
  stalled: { id: string; message: string }[];
  edit: () => void;
}

export function SourceRow({ source, stalled, edit }: Props) {
  const { name, latestCrawl, crawledAt } = source;
  const [crawling, testing] = [useAction(Crawl), useAction(TestSource)];
  const [mayCrawl, mayTest] = [useMay("CRAWL"), useMay("TEST_SOURCE")];
  const [mayEdit, mayDelete] = [useMay("UPDATE_SOURCE"), useMay("DELETE_SOURCE")];

  return (
    <article className="item top source" aria-label={name}>
      <KindIcon kind="DATABASE" size={32} />
      <div className="grow stack tight">
        <div className="row wrap">
          <Link className="asset-link" href={paths.search({ source: name, kind: "TABLE" })}>
            <strong className="truncate">{name}</strong>
          </Link>
          {/* A crawl that went well does not tell that the source is up now, so it gets no badge. */}
          <span className="grow">
            {latestCrawl && latestCrawl.state !== "SUCCEEDED" && (
              <Status value={latestCrawl.state} />
            )}
          </span>
          {mayCrawl && (
            <button
              className="button"
              disabled={crawling.isPending || isUnderWay(latestCrawl)}
              onClick={() => crawling.mutate({ name })}
            >
              <RefreshCw size={13} />
              {t("Crawl")}
            </button>
          )}
          {mayTest && (
            <IconButton
              icon={PlugZap}
              label={t("Test connection")}
              isPending={testing.isPending}
              onPress={() => testing.mutate({ name })}
            />
          )}
          {mayEdit && (
            <IconButton icon={Pencil} label={t("Edit {{name}}", { name })} onPress={edit} />
          )}
          {mayDelete && (
            <Delete
              name={name}
              consequence={t(
                "Its login is forgotten, and its assets are marked as deleted. They return with their labels if a source of this name is crawled again.",
              )}
              run={() => request(DeleteSource, { name })}
            />
          )}
        </div>
        {source.description && <p>{source.description}</p>}
        <code className="muted truncate" title={source.url}>
          {source.url}
        </code>
        {latestCrawl && <TaskProgress task={latestCrawl} />}
        {mayCrawl && wouldDeleteMost(latestCrawl) && (
          <Confirm
            question={t("Are these tables really gone?")}
            consequence={t("The tables that the crawl does not find will be marked as deleted.")}
            answer={t("Crawl and delete")}
            run={() => request(Crawl, { name, allowMassDelete: true })}
          >
            <Button className="button self-start">{t("Confirm the deletion")}</Button>
          </Confirm>
        )}
        {stalled[0] && (
          <Link className="notice" data-tone="warn" href={paths.alert(stalled[0].id)}>
            <strong>{notRun(stalled.length)}</strong> · <Prose text={stalled[0].message} />
          </Link>
        )}
        <small className="dotted">
          <span>{word(source.kind)}</span>
          <span>
            {crawledAt ? (
              <>
                {t("Crawled")} <Ago time={crawledAt} />
              </>
            ) : (
              t("Never crawled")
            )}
          </span>
          {source.schedule && <Schedule cron={source.schedule} />}
        </small>
        {testing.data && (
          <p className="notice" role="status" data-tone="good">
            {t("Connected to {{version}}", testing.data)}
          </p>
        )}
        <Problem error={crawling.error ?? testing.error} />
      </div>
    </article>
  );
}
