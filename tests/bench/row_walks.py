"""Depth-5 lineage and the count of a full impact on Graph, beside plain Cypher on the same data."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import mean

import generator
import stores
from bolt import Bolt, cypher_request
from clients import graphql_request, http_request
from processes import Gateway, gateway
from setting import Setting, require_equal, server
from timing import figure, in_turns, latencies, report, report_overhead, report_speedup, seconds_of

LINEAGE = """query($n: String!) { table(name: $n) { lineage(upstream: 0, downstream: 5, maxNodes: 5000) {
    backend truncated nodes { asset { id name qualifiedName } } } } }"""
IMPACT = "query($n: String!) { table(name: $n) { impact { totalCount } } }"
CYPHER_LINEAGE = "MATCH (:Table {qualifiedName: $n})-[:LINEAGE_TO*1..5]->(t) RETURN DISTINCT t"
CYPHER_REACH = "MATCH (:Table {qualifiedName: $n})-[:LINEAGE_TO*]->(t)"
CYPHER_IMPACT = f"{CYPHER_REACH} RETURN count(DISTINCT t)"
# On a cycle, Cypher also reaches the table that it started from.
CYPHER_OTHERS = f"{CYPHER_REACH} WITH DISTINCT t WHERE t.qualifiedName <> $n RETURN count(t)"
LINEAGE_STARTS, IMPACT_STARTS = 1_000, 20
# Neo4j runs a short statement several times faster once Java has compiled its code.
WARM_UP_PASSES = 3


@contextmanager
def on_neo4j(setting: Setting, store: stores.Store) -> Iterator[Gateway]:
    options = [
        f"--neo4j={server('NEO4J')}",
        f"--prefix={setting.named('graph')}",
        "--no-search-index",
    ]
    with gateway(setting, store.data, *options) as ours:
        if (seconds := seconds_of(ours.settle)) > 10:
            report("copy Graph to Neo4j", figure(seconds, "s"))
        yield ours


def measure(
    setting: Setting, ours: Gateway, backend: str, show: Callable[[str, list[float]], None]
) -> None:
    neo4j, nodes = Bolt(server("NEO4J")), setting.scaled(generator.GRAPH_NODES)
    chosen = random.Random("starts").sample(range(generator.HUB + 1, nodes), LINEAGE_STARTS)
    starts = [generator.node_name(node, nodes) for node in chosen]
    hub = generator.node_name(generator.HUB, nodes)

    for name in starts:
        lineage = ours.ask(LINEAGE, n=name)["table"]["lineage"]
        require_equal(
            "backend and truncation", (lineage["backend"], lineage["truncated"]), (backend, False)
        )
        theirs = {node[2]["qualifiedName"] for node in neo4j.column(CYPHER_LINEAGE, n=name)}
        require_equal(
            name, {node["asset"]["qualifiedName"] for node in lineage["nodes"]}, theirs | {name}
        )
    counts = {}
    for name in [*starts[:IMPACT_STARTS], hub]:
        counts[name] = ours.ask(IMPACT, n=name)["table"]["impact"]["totalCount"]
        require_equal(f"the impact of {name}", [counts[name]], neo4j.column(CYPHER_OTHERS, n=name))
    hub_count = counts.pop(hub)

    def mean_time(send: Callable[[bytes], object], requests: list[bytes]) -> float:
        return mean(latencies(send, requests))

    for work, query, cypher, names in [
        ("depth-5 lineage", LINEAGE, CYPHER_LINEAGE, starts),
        (
            f"impact count ({mean(counts.values()):,.0f} on average)",
            IMPACT,
            CYPHER_IMPACT,
            list(counts),
        ),
        (f"impact count of the hub ({hub_count:,})", IMPACT, CYPHER_IMPACT, [hub]),
    ]:
        sides = (
            partial(mean_time, ours.send, [graphql_request(query, n=name) for name in names]),
            partial(mean_time, neo4j.send, [cypher_request(cypher, n=name) for name in names]),
        )
        if query == LINEAGE:
            in_turns(WARM_UP_PASSES, *sides)
        show(work, in_turns(setting.rounds, *sides))


def embedded(setting: Setting) -> None:
    store = stores.large_with_graph(setting)
    with on_neo4j(setting, store):
        pass  # The peer's data is the copy that a gateway keeps there.
    with gateway(setting, store.data) as ours:
        ours.settle()
        floor = mean(latencies(ours.send, [http_request("GET", "/healthz")] * LINEAGE_STARTS))
        report("an HTTP request that does nothing", figure(floor, "ms"))
        measure(
            setting,
            ours,
            "MEMORY",
            lambda work, times: report_speedup(f"{work}, embedded", "Cypher", times, "ms", 10),
        )


def through_neo4j(setting: Setting) -> None:
    with on_neo4j(setting, stores.large_with_graph(setting)) as ours:
        measure(
            setting,
            ours,
            "NEO4J",
            lambda work, times: report_overhead(f"{work}, through Neo4j", "Cypher", times, "ms", 2),
        )
