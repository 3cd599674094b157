"""How long an alert takes to reach the last of 1,000 subscribers."""

import resource
import select
import socket
import sqlite3
import time
from contextlib import ExitStack, closing
from statistics import median

from clients import connect, graphql_body, http_request
from processes import Gateway, empty_gateway, scratch_folder
from setting import Failure, Setting
from timing import report_guide

SUBSCRIBERS, ALERTS = 1_000, 10
FOLLOW = "subscription { qualityAlerts { cursor state alert { severity title message asset { qualifiedName } } } }"


def wait_for_all(streams: list[socket.socket], mark: bytes) -> None:
    waiting = {stream.fileno(): stream for stream in streams}
    received = dict.fromkeys(waiting, b"")
    with select.epoll() as poll:
        for number in waiting:
            poll.register(number, select.EPOLLIN)
        deadline = time.monotonic() + 30
        while waiting:
            if time.monotonic() > deadline:
                raise Failure(f"{len(waiting)} subscribers never got {mark.decode()}")
            for number, _ in poll.poll(1):
                received[number] += waiting[number].recv(1 << 16)
                if mark in received[number]:
                    poll.unregister(waiting.pop(number))


def check_and_deliver(ours: Gateway, streams: list[socket.socket], state: bytes) -> float:
    ours.settle()
    start = time.perf_counter()
    ours.ask("mutation { runQualityChecks { id } }")
    wait_for_all(streams, state)
    return 1e3 * (time.perf_counter() - start)


def run(setting: Setting) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder(setting))
        source = stack.enter_context(closing(sqlite3.connect(folder / "shop.db")))
        source.executescript("CREATE TABLE orders (id integer); INSERT INTO orders VALUES (1)")
        ours = stack.enter_context(empty_gateway(setting, f"--sqlite-root={folder}"))
        ours.add_source("shop", f"sqlite://{folder}/shop.db")
        ours.add_rules("orders", [{"name": "has an id", "column": "id", "check": {"notNull": {}}}])

        streams = [stack.enter_context(connect(ours.url)) for _ in range(SUBSCRIBERS)]
        for stream in streams:
            stream.sendall(
                http_request("POST", "/graphql", graphql_body(FOLLOW), "text/event-stream")
            )
        wait_for_all(streams, b"200 OK")
        times = []
        for _ in range(ALERTS):
            source.executescript("UPDATE orders SET id = NULL")
            times.append(check_and_deliver(ours, streams, b'"OPEN"'))
            source.executescript("UPDATE orders SET id = 1")
            check_and_deliver(ours, streams, b'"RESOLVED"')
        report_guide(f"an alert reaches {SUBSCRIBERS:,} subscribers", median(times), "ms", 50)
