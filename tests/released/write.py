"""Has a release of Veinway write a store and a backup, and notes its answers.

usage: python3 tests/released/write.py BINARY FOLDER
"""

import base64
import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import contents
from questions import QUESTIONS

SECRET_KEY = base64.b64encode(b"this key is for tests and no mor").decode()


class StandIn(BaseHTTPRequestHandler):
    """Kafka Connect and a webhook's receiver: it finds any settings valid, and is otherwise unavailable."""

    def do_PUT(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200 if self.path.endswith("/validate") else 503)
        self.end_headers()
        self.wfile.write(b'{"configs": []}')

    do_GET = do_POST = do_PUT

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Gateway:
    def __init__(self, binary: str, folder: Path, stand_in: str) -> None:
        self.binary, self.folder = binary, folder
        self.environment = {"VEINWAY_DATA": str(folder / "data"), "VEINWAY_SECRET_KEY": SECRET_KEY}
        self.key = self.run("key", "create", "root", "--role", "operator").strip()
        options = ["--listen", "127.0.0.1:0", "--sqlite-root", str(folder), "--notify-after", "1h"]
        options += ["--webhook-network", "127.0.0.1/32", "--kafka-connect", f"http://{stand_in}"]
        options += ["--kafka-brokers", stand_in, "--row-filters"]
        # A shared projection has a row in `follower`, even while its server does not answer.
        options += ["--neo4j", f"bolt://{stand_in}"]
        command = [binary, "serve", *options]
        self.process = subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, text=True
        )
        line = next(line for line in self.process.stdout or [] if "Endpoint: " in line)
        self.url = line.split("Endpoint: ")[1].strip().removesuffix("/graphql")

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([self.binary, *arguments], env=self.environment, text=True)

    def post(self, route: str, body: Any) -> Any:
        headers = {"content-type": "application/json", "authorization": f"Bearer {self.key}"}
        request = urllib.request.Request(self.url + route, json.dumps(body).encode(), headers)
        return json.loads(urllib.request.urlopen(request).read() or "{}")

    def data(self, query: str, **variables: Any) -> Any:
        reply = self.post("/graphql", {"query": query, "variables": variables})
        assert "errors" not in reply, f"{query} gave {reply}"
        return reply["data"]

    def ask(self, query: str, **variables: Any) -> Any:
        return next(iter(self.data(query, **variables).values()))


def fill(gateway: Gateway, stand_in: str) -> dict[str, Any]:
    ask = gateway.ask
    cursor = ask("{ alerts { eventCursor } }")["eventCursor"]
    import_dbt = "mutation($input: ImportDbtInput!, $wait: Boolean!) { importDbt(input: $input, wait: $wait) { id } }"
    contents.assets(ask, gateway.folder / "shop.db")
    ask(import_dbt, input={"manifest": contents.dbt_project("mart")}, wait=True)
    contents.labels(ask)
    for event in contents.events():
        gateway.post("/api/v1/lineage", event)
    contents.quality(ask, f"http://{stand_in}/hook")
    contents.pipeline(ask, stand_in)
    contents.call(ask, 'createTenant(name: "second")')
    answers = [{"query": query, "data": gateway.data(query)} for query in QUESTIONS]

    # The server ends with this import still to do, so that a task's input is in the store.
    ask(import_dbt, input={"manifest": contents.dbt_project("waiting")}, wait=False)
    gateway.process.kill()
    gateway.process.wait()
    return {"secretKey": SECRET_KEY, "apiKey": gateway.key, "cursor": cursor, "answers": answers}


def main(binary: str, out: Path) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stand_in = f"127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory() as name:
        gateway = Gateway(binary, Path(name), stand_in)
        try:
            noted = fill(gateway, stand_in)
        finally:
            gateway.process.kill()
        store, whole = sqlite3.connect(f"{name}/data/catalog.db"), Path(name) / "whole.db"
        tables = [
            table
            for (table,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        empty = [
            table for table in tables if not store.execute(f'SELECT 1 FROM "{table}"').fetchone()
        ]
        if empty:
            sys.exit(
                f"These tables have no row: {empty}. If that is only `task_input`, run this again."
            )
        store.execute("VACUUM INTO ?", [str(whole)])
        out.mkdir(exist_ok=True)
        (out / "catalog.db.gz").write_bytes(gzip.compress(whole.read_bytes(), mtime=0))
        gateway.run("backup", str(out / "backup.gz"))
        (out / "schema.graphql").write_text(gateway.run("schema"))
        (out / "answers.json").write_text(json.dumps(noted, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), Path(sys.argv[2]))
