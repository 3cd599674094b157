"""Search with facets and highlights on Large, beside the same request straight to OpenSearch."""

import json
import random
from statistics import mean

import generator
import opensearch
import stores
from clients import Http, graphql_data, graphql_request
from processes import Gateway, gateway
from setting import Setting, require_equal, server
from timing import in_turns, latencies, report_overhead, report_speedup

SEARCH = """query($q: String!) { search(query: $q, first: 20) {
    backend totalCount facets { field values { value count } }
    nodes { kind name node { id } highlights { field parts { text matched } } } } }"""
TABLES_SOUGHT = 50
WARM_UP_PASSES = 3


def search_texts(setting: Setting) -> list[str]:
    """For tables from all over the catalog: a word, two words, half a word and a mistyped one."""
    texts = []
    for number in random.Random("search").sample(
        range(setting.scaled(generator.LARGE_TABLES)), TABLES_SOUGHT
    ):
        table = generator.table(number)
        first, second, _ = table.name.split("_")
        longest = max(table.description.split(), key=len)
        texts += [first, f"{first} {second}", longest[:4], f"{longest[:3]}x{longest[4:]}"]
    return texts


def our_answer(found: dict) -> tuple:
    ids = [int(hit["node"]["id"].rpartition("_")[2], 16) for hit in found["nodes"]]
    facets = {
        (facet["field"], value["value"].lower(), value["count"])
        for facet in found["facets"]
        for value in facet["values"]
    }
    return found["totalCount"], ids, facets


def their_answer(found: dict) -> tuple:
    ids = [hit["sort"][-1] for hit in found["hits"]["hits"][:20]]
    facets = {
        (field, bucket["key"].lower(), bucket["doc_count"])
        for field, facet in found["aggregations"].items()
        for bucket in facet["buckets"]
    }
    return found["hits"]["total"]["value"], ids, facets


def run(setting: Setting) -> None:
    texts, url = search_texts(setting), server("ELASTICSEARCH")
    requests = [graphql_request(SEARCH, q=text) for text in texts]
    with opensearch.gateway_on(setting, url):
        pass  # Builds the index, if it is missing, without the proxy in the way.
    with (
        opensearch.recording_proxy() as (proxy, straight),
        opensearch.gateway_on(setting, proxy) as recorded,
    ):
        straight.clear()  # Of the search by which a gateway checks its server.
        latencies(recorded.send, requests)
    require_equal("the number of recorded searches", len(straight), len(requests))
    peer = Http(url)
    latencies(peer.send, straight * WARM_UP_PASSES)
    expected = [their_answer(json.loads(peer.send(request))) for request in straight]

    def measure(ours: Gateway, backend: str) -> list[float]:
        for text, request, theirs in zip(texts, requests, expected):
            found = graphql_data(ours.send(request))["search"]
            require_equal("the backend", found["backend"], backend)
            require_equal(f"the search for `{text}`", our_answer(found), theirs)
        return in_turns(
            setting.rounds,
            lambda: mean(latencies(ours.send, requests)),
            lambda: mean(latencies(peer.send, straight)),
        )

    with gateway(setting, stores.large(setting).data) as ours:
        ours.settle()
        report_speedup("search, embedded", "OpenSearch", measure(ours, "EMBEDDED"), "ms", 2)
    with opensearch.gateway_on(setting, url) as ours:
        report_overhead(
            "search, through OpenSearch", "OpenSearch", measure(ours, "ELASTICSEARCH"), "ms", 1.3
        )
