import { X } from "lucide-react";

import type { EditKind } from "../api/generated/graphql";
import { OF_ASSETS } from "../history/edits";
import { History } from "../history/History";
import { t } from "../i18n";
import { useViewState } from "../paths";
import { EnumOptions } from "../ui/fields";

const KINDS: EditKind[] = [...OF_ASSETS, "TERM", "TAG", "CLASSIFICATION", "OWNER", "RULE"];

/** The whole catalog's history, which is where a deleted label or rule is found. */
export function AllEdits() {
  const [params, change] = useViewState();
  const [kind, subjectId] = [
    KINDS.find((each) => each === params.get("kind")),
    params.get("subject"),
  ];
  const filters = subjectId ? (
    <button className="chip" onClick={() => change({ subject: null })}>
      {t("See all")}
      <X size={12} />
    </button>
  ) : (
    <select
      className="compact"
      aria-label={t("Kind")}
      value={kind ?? ""}
      onChange={({ target }) => change({ kind: target.value || null })}
    >
      <option value="">{t("Any")}</option>
      <EnumOptions values={KINDS} />
    </select>
  );
  return <History filter={{ subjectId, kinds: kind && [kind] }} actions={filters} />;
}
