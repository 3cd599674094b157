// The ways in which one page points to an asset.

import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import type { AssetLinkFragment, AssetRowFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { paths } from "../paths";
import { Health } from "./Badge";
import { KindIcon, qualifier, shownKind } from "./kinds";

export function AssetName({ asset }: { asset: AssetLinkFragment }) {
  const prefix = qualifier(asset);
  return (
    <span className="truncate" title={asset.qualifiedName}>
      {prefix && <span className="qualifier">{prefix}.</span>}
      {asset.status === "DELETED" ? <del title={word(asset.status)}>{asset.name}</del> : asset.name}
    </span>
  );
}

export function AssetLink({ asset, tab }: { asset: AssetLinkFragment; tab?: string }) {
  return (
    <Link className="asset-link" href={paths.asset(asset.id, tab)}>
      <KindIcon kind={shownKind(asset)} size={20} />
      <AssetName asset={asset} />
    </Link>
  );
}

export function AssetRow({
  asset,
  tab,
  children,
}: {
  asset: AssetRowFragment;
  tab?: string;
  children?: ReactNode;
}) {
  return (
    <Link className="item" href={paths.asset(asset.id, tab)}>
      <KindIcon kind={shownKind(asset)} />
      <span className="grow">
        <strong>
          <AssetName asset={asset} />
        </strong>
        {asset.description && <span className="muted truncate">{asset.description}</span>}
      </span>
      {"quality" in asset && <Health quality={asset.quality} />}
      {children}
    </Link>
  );
}

/** The way that data takes from the first asset to the last. */
export function Path({ assets }: { assets: AssetLinkFragment[] }) {
  return (
    <ol className="path" aria-label={t("Path")}>
      {assets.map((asset, index) => (
        <li key={index}>
          {index > 0 && <ArrowRight size={14} />}
          <AssetLink asset={asset} />
        </li>
      ))}
    </ol>
  );
}
