import { Button, MenuTrigger, Popover } from "react-aria-components";
import { Link } from "wouter";

import { refreshView } from "../api/client";
import { useColumnNames } from "../asset/columnNames";
import type { BoxActions } from "../diagram/BoxCard";
import { t } from "../i18n";
import { type Changes, paths, toggled } from "../paths";
import { Picker } from "../ui/Picker";
import { Loaded } from "../ui/states";
import { databaseIn } from "./simplify";
import type { View } from "./view";

export function actionsFor(view: View, change: (changes: Changes) => void): BoxActions {
  const pickRow = (id: string) => change({ column: id === view.column ? null : id });
  return {
    pickRow,
    toggle(id) {
      const database = databaseIn(id);
      change(
        database ? { unfold: [...view.unfolded, database] } : { open: toggled(view.open, id) },
      );
    },
    expand(id, side) {
      const expanded = view.expanded.filter((each) => each.side === side).map((each) => each.id);
      // If it is offered again, the last try failed.
      if (expanded.includes(id)) void refreshView();
      else change({ [side]: [...expanded, id] });
    },
    moreRows: ({ id, moreRows }) => (
      <MenuTrigger>
        <Button className="box-row link nodrag">
          {t("{{count, number}} more columns", { count: moreRows ?? 0 })}
        </Button>
        <Popover className="popover" placement="bottom start">
          <ColumnChoices datasetId={id} onPick={pickRow} />
        </Popover>
      </MenuTrigger>
    ),
    footer: ({ id, isRoot }) => (
      <>
        <Link className="link" href={paths.asset(id)}>
          {t("Details")}
        </Link>
        {!isRoot && (
          <Link
            className="link"
            href={paths.asset(id, "lineage", view.asOf ? { asOf: view.asOf } : undefined)}
          >
            {t("Start from here")}
          </Link>
        )}
      </>
    ),
  };
}

function ColumnChoices({ datasetId, onPick }: { datasetId: string; onPick: (id: string) => void }) {
  return (
    <Loaded answer={useColumnNames(datasetId)}>
      {(columns) => <Picker label={t("Find a column")} options={columns} onPick={onPick} />}
    </Loaded>
  );
}
