"""Where a sweep runs: a copy of Large that it is free to change, and that goes when it ends."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import postgres
import stores
from bolt import Bolt
from clients import Http
from processes import scratch_folder
from setting import Setting, server


@dataclass(frozen=True)
class Place:
    folder: Path
    options: tuple[str, ...] = ()
    database: str | None = None
    """The record's name on Postgres."""
    empty_database: str | None = None
    """One for a backup to be restored into."""

    @property
    def data(self) -> Path:
        return self.folder / "data"

    def run_sql(self, script: str) -> None:
        if self.database:
            postgres.run_sql(self.database, script)
        else:
            with closing(sqlite3.connect(self.data / "catalog.db", timeout=60)) as record:
                record.executescript(script)


@contextmanager
def embedded_copy(setting: Setting, store: stores.Store) -> Iterator[Place]:
    with scratch_folder(setting) as folder:
        place = Place(folder)
        shutil.copytree(store.data, place.data)
        yield place


def forget(prefix: str, databases: list[str]) -> None:
    for database in databases:
        postgres.run_sql("postgres", f"DROP DATABASE IF EXISTS {database} WITH (FORCE)")
    opensearch = Http(server("ELASTICSEARCH"))
    for index in opensearch.call("GET", f"/{prefix}.*/_alias"):
        opensearch.call("DELETE", f"/{index}")
    Bolt(server("NEO4J")).column(
        "MATCH (n) WHERE n.scope STARTS WITH $prefix + '/' OR n.prefix = $prefix DETACH DELETE n",
        prefix=prefix,
    )


@contextmanager
def scaled_copy(setting: Setting) -> Iterator[Place]:
    name, empty = setting.named("sweep"), setting.named("sweep_restored")
    options = (
        f"--database={postgres.url_of(name)}",
        f"--elasticsearch={server('ELASTICSEARCH')}",
        f"--neo4j={server('NEO4J')}",
        f"--redis={server('REDIS')}",
        f"--prefix={name}",
    )
    large = stores.large(setting, on_postgres=True)
    forget(name, [name, empty])  # What a run that was killed has left.
    try:
        postgres.run_sql("postgres", f"CREATE DATABASE {name} TEMPLATE {large.data.name}")
        postgres.recreate(empty)
        with scratch_folder(setting) as folder:
            place = Place(folder, options, name, empty)
            place.data.mkdir()
            shutil.copy(large.data / "secret.key", place.data)
            yield place
    finally:
        forget(name, [name, empty])


@contextmanager
def webhook() -> Iterator[str]:
    """The URL of a server that accepts any notification."""

    class Accept(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Accept) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{receiver.server_port}"
        finally:
            receiver.shutdown()
