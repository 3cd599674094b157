import { useEffect, useRef } from "react";

import { t } from "../i18n";
import type { Changes } from "../paths";
import { Segments } from "../ui/controls";
import { Checkbox } from "../ui/fields";
import { MAX_DEPTH, type View } from "./view";

/** A time as `datetime-local` takes it: in the user's zone, and without one. */
function localTime(time: string) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON().slice(0, 16);
}

export function Toolbar({ view, change }: { view: View; change: (changes: Changes) => void }) {
  // What was expanded hangs from the rim of the old walk, which a new one may not reach.
  const walk = (changes: Changes) => change({ ...changes, upstream: null, downstream: null });
  const time = useRef<HTMLInputElement>(null);
  useEffect(() => {
    // The address can change without this field. Setting it again would disturb the typing.
    const shown = view.asOf ? localTime(view.asOf) : "";
    if (time.current && time.current.value !== shown) time.current.value = shown;
  }, [view.asOf]);

  return (
    <div className="lineage-toolbar">
      <Segments
        label={t("Show as")}
        options={{ graph: t("Graph"), table: t("Table") }}
        value={view.shape}
        onChange={(shape) => change({ table: shape === "table" ? "1" : null })}
      />
      <Segments
        label={t("Direction")}
        options={{ upstream: t("Upstream"), both: t("Both"), downstream: t("Downstream") }}
        value={view.direction}
        onChange={(direction) => walk({ direction })}
      />
      <label className="row">
        {t("Depth")}
        <input
          type="range"
          min={1}
          max={MAX_DEPTH}
          value={view.depth}
          onChange={({ target }) => walk({ depth: target.value })}
        />
        <strong aria-hidden>{view.depth}</strong>
      </label>
      <Checkbox
        label={t("Show jobs")}
        checked={view.jobs}
        onChange={({ target }) => change({ jobs: target.checked ? "1" : null })}
      />
      {view.shape === "graph" && (
        <Checkbox
          label={t("Group by database")}
          checked={view.isGrouped}
          onChange={({ target }) => change({ grouped: target.checked ? "1" : null, unfold: null })}
        />
      )}
      <label className="row as-of">
        {t("As of")}
        <input
          ref={time}
          type="datetime-local"
          min="1970-01-02T00:00"
          max="9999-01-01T00:00"
          onChange={({ target }) => {
            // A time that is half typed is not valid yet.
            if (target.validity.valid) walk({ asOf: new Date(target.value).toJSON() });
          }}
        />
      </label>
      {view.asOf && (
        <button className="button" onClick={() => walk({ asOf: null })}>
          {t("Back to now")}
        </button>
      )}
    </div>
  );
}
