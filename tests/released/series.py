"""Has a release of Veinway write a backup with an asset for each day's folder and temporary table.

usage: python3 tests/released/series.py BINARY FILE [DAYS]
"""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from datetime import date, timedelta
from typing import Any

from write import SECRET_KEY


def events(day: date) -> list[Any]:
    schema = {"schema": {"fields": [{"name": "email", "type": "string"}]}}
    raw = {"namespace": "s3://lake", "name": f"/raw/dt={day}"}
    staging = {"namespace": "hive://metastore", "name": f"dw.tmp_users_{day:%Y%m%d}"}
    report = {"namespace": "hive://metastore", "name": "dw.report"}

    def copy(job: str, source: Any, target: Any) -> Any:
        lineage = {"fields": {"email": {"inputFields": [{**source, "field": "email"}]}}}
        return {
            "eventType": "COMPLETE",
            "eventTime": f"{day}T01:00:00Z",
            "run": {"runId": f"{job}-{day}"},
            "job": {"namespace": "etl", "name": job},
            "inputs": [{**source, "facets": schema}],
            "outputs": [{**target, "facets": {**schema, "columnLineage": lineage}}],
        }

    return [copy("stage", raw, staging), copy("load", staging, report)]


def fill(url: str, days: int) -> None:
    def post(route: str, body: Any) -> Any:
        headers = {"content-type": "application/json"}
        request = urllib.request.Request(url + route, json.dumps(body).encode(), headers)
        return json.loads(urllib.request.urlopen(request).read() or "{}")

    def ask(query: str) -> Any:
        reply = post("/graphql", {"query": query})
        assert "errors" not in reply, f"{query} gave {reply}"
        return next(iter(reply["data"].values()))

    def change(call: str) -> str:
        return json.dumps(ask(f"mutation {{ {call} {{ id }} }}")["id"])

    def ids(name: str) -> list[str]:
        """The asset's and, for a file, its column's."""
        columns = "... on File { columns { nodes { id } } }"
        asset = ask(f'{{ asset(name: "{name}") {{ id {columns} }} }}')
        nodes = [asset, *asset.get("columns", {}).get("nodes", [])]
        return [json.dumps(node["id"]) for node in nodes]

    for day in range(days):
        post("/api/v1/lineage/batch", events(date(2026, 1, 1) + timedelta(day)))
    first, second, third = (ids(f"s3://lake/raw/dt=2026-01-0{day}") for day in (1, 2, 3))
    for asset, text in [
        (first[0], "Sign-ups"),
        (second[0], "Sign-ups"),
        (third[0], "Half of this day is missing"),
        (second[1], "As typed"),
        (ids("dw.tmp_users_20260102")[0], "Safe to drop"),
    ]:
        change(f'setDescription(assetId: {asset}, description: "{text}")')
    for asset, fields in [(second[0], 'name: "raw"'), (third[1], 'name: "PII", mask: EMAIL')]:
        tag = change(f"createTag(input: {{ {fields} }})")
        change(f"addTags(assetId: {asset}, tagIds: [{tag}])")
    owner = change('createOwner(input: { name: "data", kind: TEAM })')
    change(f"addOwners(assetId: {first[0]}, ownerIds: [{owner}])")


def main(binary: str, file: str, days: str = "5") -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = {"VEINWAY_DATA": folder, "VEINWAY_SECRET_KEY": SECRET_KEY}
        serve = [binary, "serve", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                line = next(line for line in server.stdout or [] if "Endpoint: " in line)
                fill(line.split("Endpoint: ")[1].strip().removesuffix("/graphql"), int(days))
            finally:
                server.terminate()
        subprocess.run([binary, "backup", os.path.abspath(file)], env=environment, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
