import { Merge, ScrollText, Trash2 } from "lucide-react";
import { Button } from "react-aria-components";
import { Link, useLocation } from "wouter";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { paths, usePanel } from "../paths";
import { AssetField } from "../search/AssetField";
import { Confirm } from "../ui/Confirm";
import { FormSheet } from "../ui/forms";
import type { Values } from "../ui/values";
import { type Asset, hasColumns } from "./details";

const DeleteAsset = graphql(`
  mutation DeleteAsset($id: ID!) {
    deleteAsset(id: $id) {
      id
    }
  }
`);

const MergeAssets = graphql(`
  mutation MergeAssets($from: ID!, $into: ID!) {
    mergeAssets(from: $from, into: $into) {
      id
    }
  }
`);

export function AssetActions({ asset }: { asset: Asset }) {
  const { id, qualifiedName: name } = asset;
  const merging = usePanel("merge");
  const isCrawled = "crawledAt" in asset && asset.crawledAt !== null && asset.status === "ACTIVE";
  const mayMerge = useMay("MERGE_ASSETS") && hasColumns(asset.kind) && !isCrawled;
  const mayDelete = useMay("DELETE_ASSET") && asset.status !== "DELETED";
  return (
    <div className="row wrap">
      {useMay("READ_AUDIT") && (
        <Link className="button" href={`/manage/audit?subject=${id}`}>
          <ScrollText size={14} />
          {t("Audit trail")}
        </Link>
      )}
      {mayMerge && (
        <button className="button" onClick={() => merging.open()}>
          <Merge size={14} />
          {t("Merge")}
        </button>
      )}
      {mayDelete && (
        <Confirm
          question={t("Delete {{name}}?", { name })}
          consequence={t(
            "It is marked as deleted in the catalog, and its data is not touched. If it is crawled or declared again, it returns with its labels.",
          )}
          answer={t("Delete")}
          run={() => request(DeleteAsset, { id })}
        >
          <Button className="button">
            <Trash2 size={14} />
            {t("Delete")}
          </Button>
        </Confirm>
      )}
      {merging.shown && <MergeForm asset={asset} onClose={merging.close} />}
    </div>
  );
}

function MergeForm({ asset, onClose }: { asset: Asset; onClose: () => void }) {
  const [, navigate] = useLocation();
  async function save(values: Values) {
    const { mergeAssets } = await request(MergeAssets, {
      from: asset.id,
      into: values.text("into"),
    });
    navigate(paths.asset(mergeAssets.id), { replace: true });
  }
  return (
    <FormSheet
      name={`merge ${asset.id}`}
      title={asset.qualifiedName}
      submit={t("Merge")}
      save={save}
      onClose={onClose}
    >
      <AssetField kind={asset.kind} name="into" label={t("Merge it into")} required />
      <p className="notice" data-tone="warn">
        {t("That one gets this one's names, labels, rules and lineage. A merge cannot be undone.")}
      </p>
    </FormSheet>
  );
}
