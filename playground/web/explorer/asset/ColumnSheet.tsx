import { GitFork } from "lucide-react";
import { Link } from "wouter";

import { History } from "../history/History";
import { t } from "../i18n";
import { paths } from "../paths";
import { Sheet } from "../ui/Sheet";
import { Empty, Loaded } from "../ui/states";
import { AssetFacts } from "./AssetFacts";
import { Description } from "./Description";
import { useAsset } from "./details";
import { Labels } from "./Labels";
import { Masks } from "./Masks";

export function ColumnSheet({ id, onClose }: { id: string; onClose: () => void }) {
  const answer = useAsset(id);
  return (
    <Sheet title={answer.data?.name ?? t("Columns")} onClose={onClose} isDismissable>
      <Loaded answer={answer}>
        {(column) =>
          column ? (
            <>
              {column.status === "DELETED" && (
                <p className="notice" data-tone="bad">
                  {t("This column has been dropped. It is shown as it last was.")}
                </p>
              )}
              <Description key={id} asset={column} />
              <Labels asset={column} />
              {"masks" in column && <Masks column={column} />}
              <hr />
              <AssetFacts asset={column} />
              <Link className="button" href={paths.asset(id, "lineage")}>
                <GitFork size={15} />
                {t("Trace {{name}}", { name: column.name })}
              </Link>
              <History filter={{ subjectId: id }} />
            </>
          ) : (
            <Empty title={t("There is no such asset")} />
          )
        }
      </Loaded>
    </Sheet>
  );
}
