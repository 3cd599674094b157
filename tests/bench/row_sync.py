"""A full sync of Large into OpenSearch, beside a bare bulk load of the same documents."""

import json
from concurrent.futures import ThreadPoolExecutor

import opensearch
from clients import Http, http_request
from setting import Setting, require_equal, server
from timing import in_turns, report_overhead, seconds_of

BARE_INDEX = "bench_bare"
DOCUMENTS_AT_ONCE = 5_000
# As many as the gateway keeps in flight.
CONNECTIONS = 2


def bulk_requests(peer: Http, index: str) -> list[bytes]:
    """Every document of the gateway's index, ready to be sent again."""
    requests = []
    page = peer.call(
        "POST", f"/{index}/_search?scroll=5m", {"size": DOCUMENTS_AT_ONCE, "sort": ["_doc"]}
    )
    while hits := page["hits"]["hits"]:
        items = (line for hit in hits for line in ({"index": {"_id": hit["_id"]}}, hit["_source"]))
        body = "".join(json.dumps(item, separators=(",", ":")) + "\n" for item in items)
        requests.append(
            http_request("POST", f"/{BARE_INDEX}/_bulk?filter_path=errors", body.encode())
        )
        page = peer.call(
            "POST", "/_search/scroll", {"scroll": "5m", "scroll_id": page["_scroll_id"]}
        )
    peer.call("DELETE", "/_search/scroll", {"scroll_id": page["_scroll_id"]})
    return requests


def send_all(requests: list[bytes]) -> None:
    connection = Http(server("ELASTICSEARCH"))
    for request in requests:
        require_equal("a bulk reply", json.loads(connection.send(request)), {"errors": False})


def run(setting: Setting) -> None:
    url = server("ELASTICSEARCH")
    peer = Http(url)

    def count(index: str) -> int:
        return peer.call("POST", f"/{index}/_count", {"query": {"exists": {"field": "id"}}})[
            "count"
        ]

    def drop_bare_index() -> None:
        peer.call("DELETE", f"/{BARE_INDEX}?ignore_unavailable=true")

    with opensearch.gateway_on(setting, url) as ours:
        [index] = opensearch.index_names(setting)
        documents, requests = count(index), bulk_requests(peer, index)
        layout = peer.call("GET", f"/{index}")[index]
        kept = ("number_of_shards", "auto_expand_replicas", "refresh_interval")
        settings = {name: layout["settings"]["index"][name] for name in kept}

        def bulk_load() -> None:
            peer.call(
                "PUT", f"/{BARE_INDEX}", {"settings": settings, "mappings": layout["mappings"]}
            )
            with ThreadPoolExecutor() as pool:
                list(pool.map(send_all, (requests[n::CONNECTIONS] for n in range(CONNECTIONS))))
            peer.call("POST", f"/{BARE_INDEX}/_refresh")

        def bare() -> float:
            drop_bare_index()
            try:
                seconds = seconds_of(bulk_load)
                require_equal("documents loaded", count(BARE_INDEX), documents)
                return seconds
            finally:
                drop_bare_index()

        def full_sync() -> float:
            seconds = seconds_of(lambda: ours.run_task("syncSearch(mode: FULL, wait: true)"))
            opensearch.settle(setting)
            require_equal("documents synced", count(opensearch.index_names(setting)[0]), documents)
            return seconds

        times = in_turns(setting.rounds, full_sync, bare)
        report_overhead(
            f"full sync of {documents:,} documents", "a bare bulk load", times, "s", 1.5
        )
