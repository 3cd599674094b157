"""A replica that can be killed and started again, and its GraphQL client."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from clients import graphql_body, graphql_data
from processes import Gateway, started
from setting import Failure


class NoAnswer(Failure):
    """The connection failed, so a write may or may not have been made."""


class Replica:
    def __init__(self, name: str, binary: Path, env: dict[str, str], key: str) -> None:
        self.name, self.binary, self.env, self.key = name, binary, env, key
        self.running = ExitStack()
        self.is_up = False
        self.lives = 0
        self.got_write = threading.Event()

    def start(self) -> None:
        serve = started(self.binary, "serve", "--listen=127.0.0.1:0", env=self.env)
        self.process = self.running.enter_context(serve)
        self.address = urlsplit(Gateway(self.process).url).netloc
        self.lives += 1
        self.is_up = True

    def kill(self) -> None:
        self.is_up = False
        if self.lives:
            self.process.kill()
        self.running.close()

    @contextmanager
    def post(self, body: bytes, accept: str, seconds: float) -> Iterator[HTTPResponse]:
        headers = {
            "Authorization": f"Bearer {self.key}",
            "Content-Type": "application/json",
            "Accept": accept,
        }
        try:
            with closing(HTTPConnection(self.address, timeout=seconds)) as connection:
                connection.request("POST", "/graphql", body, headers)
                if body.startswith(b'{"query":"mutation'):
                    self.got_write.set()
                yield connection.getresponse()
        except (OSError, HTTPException) as error:
            raise NoAnswer(f"{self.name} did not answer: {error!r}") from error

    def ask(self, query: str, **variables: object) -> Any:
        with self.post(graphql_body(query, **variables), "application/json", 60) as reply:
            return graphql_data(reply.read())

    def run_task(self, call: str) -> str:
        task = self.ask(f"mutation {{ task: {call} {{ state message }} }}")["task"]
        if task["state"] != "SUCCEEDED":
            raise Failure(f"{call} on {self.name}: {task['state']}: {task['message']}")
        return task["message"]

    def events(self, query: str, **variables: object) -> Iterator[Any]:
        """A subscription's events. Three quiet seconds end it with `NoAnswer`."""
        with self.post(graphql_body(query, **variables), "text/event-stream", 3) as stream:
            for line in stream:
                if line.startswith(b"data:") and line[5:].strip():
                    yield graphql_data(line[5:])
