"""A keep-alive HTTP client on a bare socket. It decodes nothing while the clock runs."""

import json
import socket
import time
from typing import Any
from urllib.parse import urlsplit

from setting import Failure

# A gateway closes a connection that idles for two minutes.
IDLE_SECONDS = 60


def connect(url: str) -> socket.socket:
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port or 80), timeout=900)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def http_request(
    method: str, path: str, body: bytes = b"", accept: str = "application/json"
) -> bytes:
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: {accept}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def graphql_body(query: str, **variables: object) -> bytes:
    return json.dumps({"query": query, "variables": variables}, separators=(",", ":")).encode()


def graphql_request(query: str, **variables: object) -> bytes:
    return http_request("POST", "/graphql", graphql_body(query, **variables))


def graphql_data(reply: bytes) -> Any:
    answer = json.loads(reply)
    if "errors" in answer:
        raise Failure(f"a GraphQL request failed: {answer['errors'][0]}")
    return answer["data"]


class Http:
    def __init__(self, url: str) -> None:
        self.url = url
        self.open()

    def open(self) -> None:
        self.socket = connect(self.url)
        self.replies = self.socket.makefile("rb", buffering=1 << 16)
        self.used_at = time.monotonic()

    def exchange(self, request: bytes) -> tuple[int, bytes]:
        if time.monotonic() - self.used_at > IDLE_SECONDS:
            self.open()
        self.used_at = time.monotonic()
        self.socket.sendall(request)
        status = self.replies.readline()
        if not status:
            raise Failure("the server closed the connection")
        length = None
        while header := self.replies.readline().strip().lower():
            if header.startswith(b"content-length:"):
                length = int(header[15:])
        return int(status[9:12]), self.read_chunks() if length is None else self.replies.read(
            length
        )

    def read_chunks(self) -> bytes:
        chunks = []
        while length := int(self.replies.readline(), 16):
            chunks.append(self.replies.read(length + 2)[:-2])
        self.replies.readline()
        return b"".join(chunks)

    def send(self, request: bytes) -> bytes:
        status, body = self.exchange(request)
        if status >= 300:
            raise Failure(f"HTTP {status}: {body[:1000].decode(errors='replace')}")
        return body

    def call(self, method: str, path: str, body: object = None) -> Any:
        encoded = b"" if body is None else json.dumps(body).encode()
        return json.loads(self.send(http_request(method, path, encoded)))

    def ask(self, query: str, **variables: object) -> Any:
        return graphql_data(self.send(graphql_request(query, **variables)))
