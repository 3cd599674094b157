import type { ReactNode } from "react";
import { Link } from "wouter";

import { t, word } from "../i18n";
import { bytes, number, percent } from "../i18n/format";
import { paths } from "../paths";
import { AssetLink } from "../ui/assets";
import { qualifier } from "../ui/kinds";
import { Ago, Facts } from "../ui/text";
import type { Asset } from "./details";

type Fact = [string, ReactNode];

function factsOfKind(asset: Asset): Fact[] {
  if ("rowCount" in asset) {
    return [
      [t("Rows, about"), asset.rowCount !== null && number(asset.rowCount)],
      [t("Size"), asset.sizeBytes !== null && bytes(asset.sizeBytes)],
      [t("Partitions"), asset.partitions.totalCount > 0 && number(asset.partitions.totalCount)],
      [t("Format"), asset.storage?.format],
      [t("Location"), asset.storage?.location],
      [t("Crawled"), asset.crawledAt && <Ago time={asset.crawledAt} />],
    ];
  }
  if ("dataType" in asset) {
    const { nullFraction, distinctCount } = asset.statistics ?? {};
    return [
      [t("Type"), asset.dataType && <code>{asset.dataType}</code>],
      [t("Allows NULL"), asset.isNullable !== null && t(asset.isNullable ? "Yes" : "No")],
      [t("Default"), asset.defaultValue && <code>{asset.defaultValue}</code>],
      [t("Share of NULLs"), nullFraction != null && percent(nullFraction)],
      [t("Distinct values"), distinctCount != null && number(Math.round(distinctCount))],
      ...asset.foreignKeys.map(({ referencedTable, referencedTableName }): Fact => [
        t("Refers to"),
        referencedTable ? <AssetLink asset={referencedTable} /> : referencedTableName,
      ]),
    ];
  }
  const link = "url" in asset && asset.url;
  return [
    // Only a web address is a link: any other scheme could run or open something.
    [
      t("Link"),
      link && /^https?:/i.test(link) ? (
        <a className="link" href={link} target="_blank" rel="noreferrer">
          {link}
        </a>
      ) : (
        link
      ),
    ],
    [t("Endpoint"), "method" in asset && [asset.method, asset.path].join(" ").trim()],
    [t("Version"), "version" in asset && asset.version],
    [t("Status"), "lifecycle" in asset && asset.lifecycle && word(asset.lifecycle)],
    [t("Format"), "format" in asset && asset.format],
    [t("Location"), "location" in asset && asset.location],
  ];
}

/** The first few, without the prefix that they share with the asset's own name. */
function aliasesOf(asset: Asset) {
  const prefix = `${qualifier(asset)}.`;
  const names = asset.aliases.map((name) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : name,
  );
  return (names.length > 3 ? [...names.slice(0, 3), "…"] : names).join(", ");
}

export function AssetFacts({ asset }: { asset: Asset }) {
  const source = asset.source?.name;
  return (
    <Facts
      of={[
        [
          t("Source"),
          source && (
            <Link className="link" href={paths.search({ source })}>
              {source}
            </Link>
          ),
        ],
        ...factsOfKind(asset),
        [t("Also known as"), aliasesOf(asset)],
        [t("Changed"), <Ago time={asset.updatedAt} />],
        ...Object.entries(asset.properties as Record<string, string>),
      ]}
    />
  );
}
