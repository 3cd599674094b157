import { parse, print } from "graphql";
import { CodeXml } from "lucide-react";
import { Header, Menu, MenuItem, MenuSection, MenuTrigger, Popover } from "react-aria-components";

import { cache } from "../api/client";
import type { Operation } from "../api/hooks";
import { t } from "../i18n";
import { IconButton } from "../ui/controls";

/** The fragment is not sent to the server, so it may be as long as a pasted script. */
function linkTo({ query, variables }: Operation) {
  const link = new URLSearchParams({
    query: print(parse(query)),
    variables: JSON.stringify(variables, null, 2),
  });
  return `/graphiql#${link.toString()}`;
}

/** The queries that the view on screen was drawn from, by name. */
function activeOperations() {
  const named = new Map<string, Operation>();
  for (const { meta } of cache.getQueryCache().findAll({ type: "active" })) {
    const name = meta && /query (\w+)/.exec(meta.query)?.[1];
    if (name && !named.has(name)) named.set(name, meta);
  }
  return [...named];
}

function Operations() {
  // A tab with an opener gets a copy of the session's storage, and so of the key.
  const newTab = { target: "_blank", rel: "opener" };
  return (
    <Menu className="menu">
      <MenuSection>
        <Header>{t("Open in GraphiQL")}</Header>
        {activeOperations().map(([name, operation]) => (
          <MenuItem key={name} href={linkTo(operation)} textValue={name} {...newTab}>
            <code>{name}</code>
          </MenuItem>
        ))}
        <MenuItem href="/graphiql" {...newTab}>
          {t("Examples and schema")}
        </MenuItem>
      </MenuSection>
    </Menu>
  );
}

export function GraphiqlMenu() {
  return (
    <MenuTrigger>
      <IconButton icon={CodeXml} label={t("Open in GraphiQL")} />
      <Popover className="popover" placement="bottom end">
        <Operations />
      </Popover>
    </MenuTrigger>
  );
}
