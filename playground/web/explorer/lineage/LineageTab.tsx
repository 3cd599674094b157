import "./lineage.css";

import { useMemo } from "react";

import type { Asset } from "../asset/details";
import { useViewState } from "../paths";
import { LineageGraph } from "./LineageGraph";
import { LineageTable } from "./LineageTable";
import { Toolbar } from "./Toolbar";
import { viewOf } from "./view";

export default function LineageTab({ asset }: { asset: Asset }) {
  const [params, change] = useViewState();
  const view = useMemo(() => viewOf(params, asset.kind), [params, asset.kind]);
  const Shape = view.shape === "table" ? LineageTable : LineageGraph;
  return (
    <>
      <Toolbar view={view} change={change} />
      <Shape asset={asset} view={view} />
    </>
  );
}
