// What the graph and the table both say about a walk.

import { X } from "lucide-react";

import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { useViewState } from "../paths";
import type { View } from "./view";

export const pastNote = (asOf: string) =>
  t("Edges as they were on {{time}}. Names, columns and health are today's.", {
    time: dateTime(asOf),
  });

/** What an export is called. One of the past has its date. */
export const fileName = (name: string, { asOf }: View) =>
  asOf ? `${name}@${asOf.slice(0, 10)}` : name;

export function Past({ view: { asOf } }: { view: View }) {
  return (
    asOf && (
      <p className="notice" data-tone="info">
        {pastNote(asOf)}
      </p>
    )
  );
}

interface TracedProps {
  column: { qualifiedName: string; status: string };
  hasPath: boolean;
}

export function Traced({ column: { qualifiedName: name, status }, hasPath }: TracedProps) {
  const [, change] = useViewState();
  return (
    <>
      <button className="tracing" onClick={() => change({ column: null, only: null })}>
        {t(hasPath ? "The path of {{name}}" : "No column lineage is known for {{name}}", { name })}
        <X size={14} role="img" aria-label={t("Close")} />
      </button>
      {status === "DELETED" && (
        <p className="notice" data-tone="bad">
          {t("This column has been dropped. It is shown as it last was.")}
        </p>
      )}
    </>
  );
}
