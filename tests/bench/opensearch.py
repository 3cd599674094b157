"""A gateway that keeps Large's index in OpenSearch, and a proxy that notes what it asks there."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import stores
from clients import Http, http_request
from processes import Gateway, gateway, wait_until
from setting import Setting, server


def index_names(setting: Setting) -> list[str]:
    return list(Http(server("ELASTICSEARCH")).call("GET", f"/{setting.named('large')}.*/_alias"))


def settle(setting: Setting) -> None:
    """Returns once OpenSearch holds one copy of Large, and has stopped merging."""
    opensearch = Http(server("ELASTICSEARCH"))

    def is_quiet() -> bool:
        merges = opensearch.call("GET", "/bench_*/_stats/merge")["_all"]["total"]["merges"]
        return merges["current"] == 0 and len(index_names(setting)) == 1

    wait_until("OpenSearch to be idle", is_quiet)


@contextmanager
def gateway_on(setting: Setting, url: str) -> Iterator[Gateway]:
    options = [f"--elasticsearch={url}", f"--prefix={setting.named('large')}"]
    with gateway(setting, stores.large(setting).data, *options) as ours:
        ours.settle()
        settle(setting)
        yield ours


@contextmanager
def recording_proxy() -> Iterator[tuple[str, list[bytes]]]:
    """Its URL, and the search requests that have passed through it."""
    searches = []

    class Forward(BaseHTTPRequestHandler):
        def forward(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = http_request(self.command, self.path, body)
            if "/_search" in self.path:
                searches.append(request)
            status, reply = Http(server("ELASTICSEARCH")).exchange(request)
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_POST = do_PUT = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", searches
        finally:
            proxy.shutdown()
