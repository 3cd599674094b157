import { request } from "../api/client";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Picker } from "../ui/Picker";
import { Loaded } from "../ui/states";
import { TermStatus } from "./chips";
import type { Label, LabelKind } from "./labelKinds";

interface Props {
  kind: LabelKind;
  /** The ids that cannot be picked. They are listed, so that nobody makes them again. */
  taken?: string[];
  isRemoving?: boolean;
  /** It is given a way to the label's id, since a new label has yet to be made. */
  onPick: (idOfLabel: () => Promise<string>) => void;
}

const otherNames = ({ displayName, email, synonyms = [] }: Label) =>
  [displayName, email, ...synonyms].filter((name) => name != null);

export function LabelPicker({ kind, taken, isRemoving, onPick }: Props) {
  const all = usePages(kind.all, {}, (data) => data.labels, { all: true });
  const mayCreate = useMay("CREATE_LABEL") && !isRemoving;
  const create = (name: string) =>
    onPick(async () => (await request(kind.create, { name })).label.id);
  return (
    <Loaded answer={all}>
      {(labels) => (
        <Picker
          label={t(isRemoving ? kind.remove : kind.add)}
          options={labels}
          otherNames={otherNames}
          disabled={taken}
          render={(label) => (
            <>
              {kind.icon(label)}
              {label.name}
              <TermStatus status={label.status} />
              <small className="grow truncate">{otherNames(label).join(", ")}</small>
            </>
          )}
          onPick={(id) => onPick(() => Promise.resolve(id))}
          onCreate={mayCreate ? create : undefined}
        />
      )}
    </Loaded>
  );
}
