"""The kinds of case. A case's name is what it sends, which is also how its coverage is known."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from clients import Http, graphql_data, http_request
from setting import Failure, output_of, require_equal
from sweep.keys import Keys
from sweep.replies import Count, graphql_count, things_in

MOST_IDS = 500
TASK = "{ state message done }"
PAGE = "pageInfo { hasNextPage endCursor }"


class Clock:
    """A case runs it around the work alone: not while it draws keys, nor while it reads the reply."""

    def __init__(self) -> None:
        self.seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[[Keys, Clock], Count]
    note: str = ""
    once: bool = False
    """A second run would find its work done."""
    things: int | None = None
    """How many it works on, if the reply doesn't tell."""


def case(text: str, run: Callable[[Keys, Clock], Count], **options: Any) -> Case:
    return Case(" ".join(text.split()), run, **options)


def timed(keys: Keys, clock: Clock, request: bytes) -> bytes:
    with clock.running():
        return keys.world.ours.send(request)


def graphql(
    kind: str, field: str, given: str = "", may_be_null: bool = False, **options: Any
) -> Case:
    """`given` is a mutation that is made first, with the same keys."""

    def run(keys: Keys, clock: Clock) -> Count:
        if given:
            keys.ask(f"mutation {given}")
        return graphql_count([timed(keys, clock, keys.request(f"{kind} {field}"))], may_be_null)

    return case(f"{kind} {field}", run, **options)


query, mutation = partial(graphql, "query"), partial(graphql, "mutation")


def paged(field: str, pages: int = 200) -> Case:
    """Follows `$after` to the end of a list, or for that many pages."""

    def run(keys: Keys, clock: Clock) -> Count:
        replies: list[bytes] = []
        after = None
        while len(replies) < pages:
            replies.append(timed(keys, clock, keys.request(f"query {field}", after=after)))
            if not (more := re.search(rb'"hasNextPage":true,"endCursor":"(.*?)"', replies[-1])):
                break
            after = more[1].decode()
        return graphql_count(replies)

    return case(f"query {field}", run, note="page after page")


def in_batches(field: str, tables: int) -> Case:
    """A mutation on that many tables, whose ids it takes as `$batch_ids`."""

    def run(keys: Keys, clock: Clock) -> Count:
        ids = keys.world.chance.sample(keys.world.table_ids, tables)
        batches = (ids[start : start + MOST_IDS] for start in range(0, tables, MOST_IDS))
        requests = [keys.request(f"mutation {field}", batch_ids=batch) for batch in batches]
        return graphql_count([timed(keys, clock, request) for request in requests])

    return case(f"mutation {field}", run, note=f"{MOST_IDS} at a time", once=True)


def subscription(field: str, write: str) -> Case:
    """The time from sending the mutation `write` to reading its event."""

    def run(keys: Keys, clock: Clock) -> Count:
        ours, writing = keys.world.ours, keys.request(f"mutation {write}")
        body = keys.request(f"subscription {field}").partition(b"\r\n\r\n")[2]
        stream = Http(ours.url)
        with closing(stream.socket), closing(stream.replies):
            stream.socket.settimeout(30)
            stream.socket.sendall(http_request("POST", "/graphql", body, "text/event-stream"))
            require_equal("the stream's status", stream.replies.readline()[9:12], b"200")
            with clock.running():
                ours.socket.sendall(writing)
                try:
                    event = next((line for line in stream.replies if line[:5] == b"data:"), None)
                except TimeoutError:
                    event = None
        graphql_data(ours.send(b""))  # Reads the reply to the write.
        if not event:
            raise Failure("no event came")
        return graphql_count([event[5:]])

    return case(f"subscription {field}", run, note=f"after {write.partition('(')[0]}")


def call_route(url: str, clock: Clock, method: str, path: str, body: bytes) -> bytes:
    """Not through `Http`, which waits for a body after a 204."""
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=900)) as connection:
        connection.connect()
        with clock.running():
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            reply = response.read()
    if response.status >= 300:
        raise Failure(f"HTTP {response.status}: {reply[:1000].decode(errors='replace')}")
    return reply


def route(line: str, body: str = "", starts_task: bool = False, **options: Any) -> Case:
    """`line` is a method and a path. A task that the route starts is timed to its end."""

    def run(keys: Keys, clock: Clock) -> Count:
        method, path = keys.fill(line).split()
        reply = call_route(keys.world.ours.url, clock, method, path, keys.fill(body).encode())
        if not reply.startswith((b"{", b"[")):
            return Count(len(reply.splitlines()))
        answer = json.loads(reply)
        data = answer.get("data", answer)
        if "failed_events" in answer:
            raise Failure(f"events were refused: {answer}")
        while starts_task and data["state"] in ("QUEUED", "RUNNING"):
            with clock.running():
                time.sleep(0.01)
                data = keys.ask(f'query task(id: "{answer["data"]["id"]}") {TASK}')["task"]
        return Count(things_in(data))

    return case(line, run, **options)


def command(line: str, status: int = 0, given: str = "", **options: Any) -> Case:
    """`given` is a command that is run first, with the same keys. Its things are lines of output."""

    def call(keys: Keys, clock: Clock, words: str) -> str:
        arguments = list(filter(None, map(keys.fill, words.split())))
        binary, environment = keys.world.setting.binary, keys.world.environment
        with clock.running():
            return output_of(binary, *arguments, env=environment, statuses=(status,))

    def run(keys: Keys, clock: Clock) -> Count:
        if given:
            call(keys, Clock(), given)
        return Count(len(call(keys, clock, line).splitlines()))

    return case(f"veinway {line}", run, **options)
