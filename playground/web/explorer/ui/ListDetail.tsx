import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { t } from "../i18n";

interface Props {
  list: ReactNode;
  listPath: string;
  /** Whether the address names an item. A narrow screen then shows that in place of the list. */
  isChosen: boolean;
  children: ReactNode;
}

export function ListDetail({ list, listPath, isChosen, children }: Props) {
  return (
    <div className="columns list-detail" data-chosen={isChosen}>
      {list}
      <div className="stack">
        <Link className="link row back" href={listPath + location.search}>
          <ArrowLeft size={15} />
          {t("See all")}
        </Link>
        {children}
      </div>
    </div>
  );
}
