"""The table page and the list page under load, beside PostGraphile."""

import random
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import generator
import peers
import postgres
import stores
from clients import Http, graphql_body
from processes import Gateway, gateway, megabytes, scratch_folder
from setting import Setting, output_of, require_equal
from timing import figure, in_turns, report, report_speedup

FIELDS = """name qualifiedName description tags { name color }
    columns { nodes { name dataType description isNullable } }"""
TABLE_PAGE = f"query($n: String!) {{ table(name: $n) {{ {FIELDS} }} }}"
LIST_PAGE = f"query($c: String) {{ tables(first: 50, after: $c) {{ nodes {{ {FIELDS} }} }} }}"
WRITE = "mutation($k: ID!, $d: String) { setDescription(assetId: $k, description: $d) { id } }"
PEER_WRITE = """mutation($k: String!, $d: String) { updateTableByQualifiedName(
    input: { qualifiedName: $k, tablePatch: { description: $d } }) { table { id } } }"""
WRITES_PER_SECOND = 20


@dataclass(frozen=True)
class Side:
    name: str
    url: str
    write: str
    written: list[tuple[str, str]]
    """The key and description of each table that the writer may choose."""
    rest: Callable[[], None] = lambda: None

    def rate(self, bodies: Path, seconds: int) -> float:
        script = Path(__file__).with_name("post.lua")
        load = ["-t1", "-c16", f"-d{seconds}s", "--timeout=30s", f"--script={script}"]
        rate, failures = output_of("wrk", *load, self.url, "--", bodies).split()[-2:]
        require_equal("failed requests", int(failures), 0)
        return float(rate)

    def keep_writing(self, stop: threading.Event) -> float:
        """Edits descriptions and puts them back. Returns the writes a second that it achieved."""
        client, start, writes = Http(self.url), time.monotonic(), 0
        while not stop.is_set():
            key, description = random.choice(self.written)
            for text in (f"{description}, edited", description):
                client.ask(self.write, k=key, d=text)
                writes += 1
                stop.wait(start + writes / WRITES_PER_SECOND - time.monotonic())
        return writes / (time.monotonic() - start)

    def rate_under_writes(self, bodies: Path, seconds: int) -> float:
        stop = threading.Event()
        with ThreadPoolExecutor() as pool:
            writer = pool.submit(self.keep_writing, stop)
            try:
                rate = self.rate(bodies, seconds)
            finally:
                stop.set()
        if writer.result() < 0.9 * WRITES_PER_SECOND:
            report(f"  the writer to {self.name} fell behind", figure(writer.result(), "writes/s"))
        self.rest()
        return rate


def peer_query(setting: Setting, script: str) -> str:
    """The query in one of the peer's wrk scripts. Neither side is asked for an owner."""
    query = re.findall(r"local q='(.*)'", setting.peer_file(script).read_text())[0]
    return query.replace(" owner ", " ")


def peer_catalog(setting: Setting) -> str:
    """The peer's own tables and indexes, with the generator's rows."""
    lines = setting.peer_file("postgraphile-catalog.sql").read_text().splitlines()
    tags = {name: number for number, name in enumerate(generator.TAGS)}
    rows: dict[str, list[tuple]] = {"tables": [], "columns": [], "tags": [], "table_tags": []}
    rows["tags"] = [(number, name, generator.TAG_COLOR) for name, number in tags.items()]
    for number in range(setting.scaled(generator.LARGE_TABLES)):
        table = generator.table(number)
        rows["tables"].append(
            (number, table.database, table.name, table.qualified_name, table.description, "")
        )
        for position, (name, text) in enumerate(table.columns.items()):
            rows["columns"].append(
                (len(rows["columns"]), number, position, name, generator.DATA_TYPE, text, True)
            )
        rows["table_tags"] += [(number, tags[tag]) for tag in table.tags]
    script = [line for line in lines if line.startswith("create")]
    for name, values in rows.items():
        script += [f"COPY {name} FROM STDIN;", *("\t".join(map(str, row)) for row in values), "\\."]
    return "\n".join([*script, "VACUUM ANALYZE;"])


def in_our_shape(table: dict) -> dict:
    tags = [link["tagByTagId"] for link in table.pop("tableTagsByTableId")["nodes"]]
    columns = table.pop("columnsByTableId")
    return table | {"columns": columns, "tags": sorted(tags, key=lambda tag: tag["name"])}


def compare_answers(ours: Gateway, peer: Http, peer_page: str, edges: list[dict]) -> None:
    """The lists are in different orders, so each of our tables is compared with the peer's page."""
    for edge in random.sample(edges[:-50], 4):
        listed = ours.ask(LIST_PAGE, c=edge["cursor"])["tables"]["nodes"]
        require_equal("the length of a list page", len(listed), 50)
        for table in listed:
            name = table["qualifiedName"]
            theirs = in_our_shape(peer.ask(peer_page, n=name)["tableByQualifiedName"])
            require_equal(f"{name} in a list", table, theirs)
            require_equal(f"the page of {name}", ours.ask(TABLE_PAGE, n=name)["table"], theirs)


def read_everything(ours: Gateway, names: list[str]) -> None:
    """Both sides are measured warm: the peer's tables fit in Postgres's and the kernel's buffers."""
    for start in range(0, len(names), 200):
        fields = "tags { id } columns { totalCount }"
        batch = enumerate(names[start : start + 200])
        ours.ask(
            "{" + " ".join(f't{n}: table(name: "{name}") {{ {fields} }}' for n, name in batch) + "}"
        )


def measure(setting: Setting, store: stores.Store, where: str, targets: tuple[int, int]) -> None:
    database = postgres.filled(setting.named("postgraphile"), partial(peer_catalog, setting))
    peer_page = peer_query(setting, "postgraphile-page.lua")
    peer_list = peer_query(setting, "postgraphile-list.lua")
    with (
        gateway(setting, store.data, *store.options) as ours,
        peers.postgraphile(setting, database) as (peer_url, peer_process),
        scratch_folder(setting) as scratch,
    ):
        ours.settle()
        edges = stores.listing(ours)
        compare_answers(ours, Http(peer_url), peer_page, edges)
        ids = {edge["node"]["qualifiedName"]: edge["node"]["id"] for edge in edges}
        written = [generator.table(number) for number in random.sample(range(len(ids)), 500)]
        sides = (
            Side(
                "Veinway",
                ours.url,
                WRITE,
                [(ids[t.qualified_name], t.description) for t in written],
                ours.settle,
            ),
            Side(
                "PostGraphile",
                peer_url,
                PEER_WRITE,
                [(t.qualified_name, t.description) for t in written],
            ),
        )
        pages = {
            "table page": (
                [graphql_body(TABLE_PAGE, n=name) for name in ids],
                [graphql_body(peer_page, n=name) for name in ids],
            ),
            "list page": (
                [graphql_body(LIST_PAGE, c=edge["cursor"]) for edge in edges[:-50]],
                [graphql_body(peer_list, o=offset) for offset in range(501)],
            ),
        }
        files = (scratch / "ours", scratch / "theirs")
        files[0].write_bytes(b"\n".join(pages["table page"][0]))
        report(
            f"table page, {where}, cache still empty",
            figure(sides[0].rate(files[0], 1), "requests/s"),
        )
        read_everything(ours, list(ids))
        for (page, bodies), target in zip(pages.items(), targets):
            for side, file, lines in zip(sides, files, bodies):
                file.write_bytes(b"\n".join(lines))
                side.rate(file, setting.seconds)
            for rate, when in ((Side.rate, ""), (Side.rate_under_writes, ", while writes arrive")):
                turns = (
                    partial(rate, side, file, setting.seconds) for side, file in zip(sides, files)
                )
                rates = in_turns(setting.rounds, *turns)
                report_speedup(
                    f"{page}, {where}{when}", "PostGraphile", rates, "requests/s", target
                )
        memory = [figure(megabytes(process), "MB") for process in (ours.process, peer_process)]
        report(f"memory after the pages, {where}", ", PostGraphile ".join(memory))


def embedded(setting: Setting) -> None:
    measure(setting, stores.large(setting), "embedded", targets=(4, 5))


def on_postgres(setting: Setting) -> None:
    measure(setting, stores.large(setting, on_postgres=True), "on Postgres", targets=(2, 3))
