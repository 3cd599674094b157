import { Button } from "react-aria-components";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { ColumnMaskFragment, MaskReason } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { t, type Text, word } from "../i18n";
import { dateTime } from "../i18n/format";
import { AssetLink } from "../ui/assets";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Confirm } from "../ui/Confirm";
import { Facts } from "../ui/text";

graphql(`
  fragment ColumnMask on ColumnMask {
    mask
    reason
    since
    tag {
      id
      name
    }
    origin {
      ...AssetLink
    }
    via {
      ...AssetLink
    }
  }
`);

const LiftMask = graphql(`
  mutation LiftMask($assetId: ID!, $tagId: ID) {
    liftMask(assetId: $assetId, tagId: $tagId) {
      id
    }
  }
`);

const REASONS: Record<MaskReason, Text> = {
  TAGGED: "This column or its table has the tag.",
  LINEAGE: "It is, or was, copied or computed from a masked column.",
  RENAMED: "It appeared as a masked column or table disappeared, so it may be that one, renamed.",
  INHERITANCE:
    "It is masked in a table that this one inherits from, or that inherits from this one.",
  MERGED: "Its table was merged with one in which it is masked.",
  REPLACED: "A job uses its dataset in the place of a masked one.",
  UNTRACED:
    "What fills it can read masked columns, and lineage does not show that it leaves them out.",
};

/** A column's own tag is taken off instead. */
export const isLiftable = ({ reason }: { reason: MaskReason }) => reason !== "TAGGED";

interface LiftProps {
  /** A column, or a dataset for all its columns. */
  assetId: string;
  tagId?: string;
  label: string;
  question: string;
}

export function Lift({ label, question, ...lifted }: LiftProps) {
  return (
    useMay("UNMASK") && (
      <Confirm
        question={question}
        consequence={t(
          "Editors will see the values in failing rows. Columns downstream stay masked, and new lineage brings a mask back.",
        )}
        answer={t("Lift")}
        run={() => request(LiftMask, lifted)}
      >
        <Button className="button self-start">{label}</Button>
      </Confirm>
    )
  );
}

/** Why a column's values are hidden, which its tags do not always tell. */
export function Masks({
  column,
}: {
  column: { id: string; name: string; masks: ColumnMaskFragment[] };
}) {
  if (!column.masks.length) return null;
  return (
    <Card title={t("Masks")}>
      {column.masks.map((each, index) => {
        const { mask, reason, tag, origin, via, since } = each;
        return (
          <article key={index} className="item" aria-label={tag?.name}>
            <div className="grow stack tight">
              <div className="row wrap">
                <strong>{tag?.name}</strong>
                <Badge tone="warn">{word(mask)}</Badge>
              </div>
              <p>{t(REASONS[reason])}</p>
              <Facts
                of={[
                  [t("Tagged at"), origin.id !== column.id && <AssetLink asset={origin} />],
                  [t("Came through"), via && via.id !== origin.id && <AssetLink asset={via} />],
                  [t("Since"), dateTime(since)],
                ]}
              />
              {tag && isLiftable(each) && (
                <Lift
                  assetId={column.id}
                  tagId={tag.id}
                  label={t("Lift this mask")}
                  question={t("Lift the mask of {{tag}} from {{name}}?", {
                    tag: tag.name,
                    name: column.name,
                  })}
                />
              )}
            </div>
          </article>
        );
      })}
    </Card>
  );
}
