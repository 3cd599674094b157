"""Loads the catalogs through the public API, and keeps them in the work folder for the next run."""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import generator
import postgres
from clients import graphql_data, graphql_request
from processes import Gateway, gateway, wait_until
from setting import Setting, require_equal
from timing import figure, report, seconds_of

TABLES_AT_ONCE = 500
STATEMENTS_AT_ONCE = 5_000
PUT_TABLES = "mutation($t: [PutTableInput!]!) { putTables(inputs: $t) { id } }"
CREATE_TAG = "mutation($t: CreateTagInput!) { createTag(input: $t) { id } }"
TAG_ASSETS = "mutation($a: [ID!]!, $t: [ID!]!) { tagAssets(assetIds: $a, tagIds: $t) { id } }"
RECORD_SQL = "mutation($s: RecordSqlInput!) { recordSql(input: $s) { diagnostics { message } } }"
LISTING = """query($after: String) { tables(first: 500, after: $after) {
    edges { cursor node { id qualifiedName } } pageInfo { hasNextPage endCursor } } }"""


@dataclass(frozen=True)
class Store:
    data: Path
    options: tuple[str, ...] = ()


class Loading:
    """How far a load has come, on disk, so that one that was interrupted goes on from there."""

    def __init__(self, data: Path) -> None:
        self.file = data.with_suffix(".json")
        self.is_new = not (self.file.exists() and data.exists())
        self.state = {"steps": 0, "seconds": 0.0, "is_done": False}
        if self.is_new:
            shutil.rmtree(data, ignore_errors=True)
            data.parent.mkdir(parents=True, exist_ok=True)
        else:
            self.state = json.loads(self.file.read_text())

    def run(self, into: Gateway, requests: Iterator[bytes]) -> None:
        for request in islice(requests, int(self.state["steps"]), None):
            start = time.perf_counter()
            reply = into.send(request)
            self.state["seconds"] += time.perf_counter() - start
            recorded = graphql_data(reply).get("recordSql", {})
            require_equal("a script's diagnostics", recorded.get("diagnostics", []), [])
            self.state["steps"] += 1
            self.file.write_text(json.dumps(self.state))
        self.state["seconds"] += seconds_of(lambda: wait_until("the projections", into.is_current))
        into.settle()

    def finish(self) -> None:
        self.state["is_done"] = True
        self.file.write_text(json.dumps(self.state))

    def report(self, work: str) -> None:
        report(work, figure(self.state["seconds"], "s"))


def listing(catalog: Gateway) -> list[dict]:
    """Every table's cursor, id and name."""
    page = catalog.ask(LISTING)["tables"]
    edges = page["edges"]
    while page["pageInfo"]["hasNextPage"]:
        page = catalog.ask(LISTING, after=page["pageInfo"]["endCursor"])["tables"]
        edges += page["edges"]
    return edges


def table_input(table: generator.Table) -> dict:
    columns = [
        {"name": name, "dataType": generator.DATA_TYPE, "description": text, "isNullable": True}
        for name, text in table.columns.items()
    ]
    return {"name": table.qualified_name, "description": table.description, "columns": columns}


def large_requests(into: Gateway, count: int) -> Iterator[bytes]:
    tagged = defaultdict(list)
    for start in range(0, count, TABLES_AT_ONCE):
        tables = [generator.table(n) for n in range(start, min(start + TABLES_AT_ONCE, count))]
        for table in tables:
            for tag in table.tags:
                tagged[tag].append(table.qualified_name)
        yield graphql_request(PUT_TABLES, t=[table_input(table) for table in tables])
    ids = {edge["node"]["qualifiedName"]: edge["node"]["id"] for edge in listing(into)}
    for tag, names in tagged.items():
        yield graphql_request(CREATE_TAG, t={"name": tag, "color": generator.TAG_COLOR})
        tag_id = into.ask("query($n: String!) { tag(name: $n) { id } }", n=tag)["tag"]["id"]
        for start in range(0, len(names), TABLES_AT_ONCE):
            assets = [ids[name] for name in names[start : start + TABLES_AT_ONCE]]
            yield graphql_request(TAG_ASSETS, a=assets, t=[tag_id])


def graph_requests(nodes: int) -> Iterator[bytes]:
    name = partial(generator.node_name, nodes=nodes)
    statements = [
        f"INSERT INTO {name(child)} SELECT 1 FROM {', '.join(map(name, parents))};"
        for child, parents in generator.parents_in_graph(nodes)
    ]
    for start in range(0, len(statements), STATEMENTS_AT_ONCE):
        sql = "\n".join(statements[start : start + STATEMENTS_AT_ONCE])
        yield graphql_request(RECORD_SQL, s={"job": f"load_{start}", "sql": sql})


def large(setting: Setting, on_postgres: bool = False) -> Store:
    name = setting.named("large_postgres" if on_postgres else "large")
    options = (f"--database={postgres.url_of(name)}",) if on_postgres else ()
    store = Store(setting.work / name, options)
    if on_postgres and not postgres.exists(name):
        shutil.rmtree(store.data, ignore_errors=True)
    loading = Loading(store.data)
    if not loading.state["is_done"]:
        if on_postgres and loading.is_new:
            postgres.recreate(name)
        with gateway(setting, store.data, *options) as into:
            loading.run(into, large_requests(into, setting.scaled(generator.LARGE_TABLES)))
        if on_postgres:
            postgres.run_sql(name, "VACUUM ANALYZE")
        loading.finish()
        loading.report(f"load Large, {'on Postgres' if on_postgres else 'embedded'}")
    return store


def large_with_graph(setting: Setting) -> Store:
    store = Store(setting.work / setting.named("graph"))
    loading = Loading(store.data)
    if not loading.state["is_done"]:
        if loading.is_new:
            shutil.copytree(large(setting).data, store.data)
        with gateway(setting, store.data) as into:
            loading.run(into, graph_requests(setting.scaled(generator.GRAPH_NODES)))
        loading.finish()
        loading.report("load Graph, embedded")
    return store
