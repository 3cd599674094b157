import { Pencil, RefreshCw } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { graphql } from "../api/generated";
import type { SourceFragment } from "../api/generated/graphql";
import { useAction } from "../api/hooks";
import { useMay } from "../api/session";
import { t, word } from "../i18n";
import { paths } from "../paths";
import { Status } from "../ui/Badge";
import { IconButton } from "../ui/controls";
import { KindIcon } from "../ui/kinds";
import { Problem } from "../ui/states";
import { Ago, Schedule } from "../ui/text";
import { Crawl, SourceForm } from "./SourceForm";
import { isUnderWay, TaskProgress } from "./tasks";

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

export function SourceRow({ source }: { source: SourceFragment }) {
  const { name, latestCrawl, crawledAt } = source;
  const [isEditing, setEditing] = useState(false);
  const crawling = useAction(Crawl);
  const [mayCrawl, mayEdit] = [useMay("CRAWL"), useMay("UPDATE_SOURCE")];

  return (
    <article className="item top source" aria-label={name}>
      <KindIcon kind="DATABASE" size={32} />
      <div className="grow stack tight">
        <div className="row">
          <Link className="asset-link" href={paths.search({ source: name, kind: "TABLE" })}>
            <strong className="truncate">{name}</strong>
          </Link>
          <span className="grow">{latestCrawl && <Status value={latestCrawl.state} />}</span>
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
          {mayEdit && (
            <IconButton icon={Pencil} label={t("Edit")} onPress={() => setEditing(true)} />
          )}
        </div>
        {source.description && <p>{source.description}</p>}
        <code className="muted truncate" title={source.url}>
          {source.url}
        </code>
        {latestCrawl && <TaskProgress task={latestCrawl} />}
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
        <Problem error={crawling.error} />
      </div>
      {isEditing && <SourceForm source={source} onClose={() => setEditing(false)} />}
    </article>
  );
}
