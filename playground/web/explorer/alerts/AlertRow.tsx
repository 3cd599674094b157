import { CircleCheck, CircleQuestionMark, Info, OctagonAlert, TriangleAlert } from "lucide-react";
import { Link } from "wouter";

import { graphql } from "../api/generated";
import type { AlertRowFragment, Severity } from "../api/generated/graphql";
import { word } from "../i18n";
import { paths } from "../paths";
import { Status, toneOf } from "../ui/Badge";
import { Ago, Prose } from "../ui/text";

graphql(`
  fragment AlertRow on Alert {
    id
    kind
    title
    message
    state
    severity
    openedAt
    asset {
      ...AssetLink
    }
  }
`);

/** Worst first. */
export const SEVERITIES: Severity[] = ["CRITICAL", "WARNING", "INFO"];

const ICONS = { CRITICAL: OctagonAlert, WARNING: TriangleAlert, INFO: Info, RESOLVED: CircleCheck };

interface Props {
  alert: AlertRowFragment;
  /** Leaves out the table, for a list of one table's alerts. */
  brief?: boolean;
  isCurrent?: boolean;
  search?: string;
  onClick?: () => void;
}

export function AlertRow({ alert, brief, isCurrent, search = "", onClick }: Props) {
  const level = alert.state === "RESOLVED" ? alert.state : alert.severity;
  // A rule that could not run says nothing about the data, whatever its severity.
  const isUnknown = alert.kind === "CHECK_ERROR" && level !== "RESOLVED";
  const Icon = isUnknown ? CircleQuestionMark : ICONS[level];
  return (
    <Link
      className="item top alert-row"
      href={paths.alert(alert.id) + search}
      aria-current={isCurrent}
      onClick={onClick}
    >
      <span
        className="kind-icon"
        data-tone={toneOf(isUnknown ? "ERROR" : level)}
        role="img"
        aria-label={word(level)}
        title={word(level)}
      >
        <Icon size={16} />
      </span>
      <span className="grow">
        <span className="row spread">
          <strong className="grow truncate">{alert.title}</strong>
          {alert.kind === "CHECK_ERROR" && <Status value="ERROR" />}
          {alert.state === "ACKNOWLEDGED" && <Status value={alert.state} />}
        </span>
        <span className="muted truncate">
          <Prose text={alert.message} />
        </span>
        <small className="dotted">
          {!brief && alert.asset && <span>{alert.asset.qualifiedName}</span>}
          <Ago time={alert.openedAt} />
        </small>
      </span>
    </Link>
  );
}
