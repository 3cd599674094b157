"""OpenLineage events on 16 connections, beside Marquez and a bare INSERT on the same Postgres.

Every event is news: each run is new, and sends a START and then a COMPLETE with column lineage.
"""

import base64
import json
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote
from uuid import UUID

import peers
import postgres
from clients import Http, http_request
from processes import Gateway, empty_gateway, scratch_folder, wait_until
from setting import Failure, Setting, output_of, require_equal
from timing import figure, in_turns, report, report_speedup

JOBS, COLUMNS, CONNECTIONS = 500, 10, 16
KINDS = ("START", "COMPLETE")
EDGES = """{ table(name: "dw.out_0") { columns { nodes { name lineage { edges { use } } } } } }"""
INTAKE = "/api/v1/lineage"
HIVE = "hive://metastore:9083"
PRODUCER = "https://github.com/OpenLineage/OpenLineage/tree/1.53.0/integration/spark"


def facet(name: str, **fields: object) -> dict:
    url = f"https://openlineage.io/spec/facets/1-0-0/{name}.json#/$defs/{name}"
    return {"_producer": PRODUCER, "_schemaURL": url, **fields}


def table(name: str, **facets: object) -> dict:
    fields = [{"name": f"column_{number}", "type": "string"} for number in range(COLUMNS)]
    schema = facet("SchemaDatasetFacet", fields=fields)
    return {"namespace": HIVE, "name": name, "facets": {"schema": schema, **facets}}


def event(job: int, kind: str) -> str:
    """With marks in place of its time and its run's id."""
    inputs = [f"ods.left_{job}", f"ods.right_{job}"]
    step = [{"type": "DIRECT", "subtype": "IDENTITY"}]
    fields = {}
    for number in range(COLUMNS):
        column = f"column_{number}"
        source = {"namespace": HIVE, "name": inputs[number % 2], "field": column}
        fields[column] = {"inputFields": [source | {"transformations": step}]}
    lineage = {"columnLineage": facet("ColumnLineageDatasetFacet", fields=fields)}
    job_type = facet(
        "JobTypeJobFacet", processingType="BATCH", integration="SPARK", jobType="SQL_JOB"
    )
    whole = {
        "eventTime": "@time",
        "eventType": kind,
        "producer": PRODUCER,
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": "@run"},
        "job": {"namespace": "bench", "name": f"job_{job}", "facets": {"jobType": job_type}},
        "inputs": [table(name) for name in inputs],
        "outputs": [table(f"dw.out_{job}", **(lineage if kind == "COMPLETE" else {}))],
    }
    return json.dumps(whole, separators=(",", ":"))


def post_events(url: str, events: Path, seconds: int, count_runs: Callable[[], int]) -> float:
    script = Path(__file__).with_name("events.lua")
    load = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", f"--script={script}"]
    before = count_runs()
    told = output_of("wrk", *load, f"{url}{INTAKE}", "--", events)
    rate, failures, sent = told.split()[-3:]
    require_equal(f"failed requests to {url}", int(failures), 0)
    if 2 * (count_runs() - before) < int(sent):
        raise Failure("an acknowledged event left no run")
    return float(rate)


def rows_in(database: str, table: str) -> int:
    return int(postgres.run_sql(database, f"SELECT count(*) FROM {table}"))


def our_rate(ours: Gateway, events: Path, seconds: int) -> float:
    url = ours.url.removesuffix("/graphql")
    rate = post_events(url, events, seconds, partial(rows_in, "bench_events", "job_run"))
    ours.settle()
    return rate


def marquez_rate(url: str, events: Path, seconds: int) -> float:
    rate = post_events(url, events, seconds, partial(rows_in, "bench_marquez", "runs"))
    busy = "pg_stat_activity WHERE datname = 'bench_marquez' AND state <> 'idle'"
    wait_until("Marquez to be idle", lambda: rows_in("postgres", busy) == 0)
    return rate


def bare_rate(inserts: list[Path], seconds: int) -> float:
    load = ["--no-vacuum", "--protocol=prepared", f"--client={CONNECTIONS}", f"--time={seconds}"]
    scripts = [f"--file={insert}" for insert in inserts]
    scripts += [f"--define={kind}={event(0, kind)}" for kind in KINDS]
    told = output_of("pgbench", *load, *scripts, postgres.url_of("bench_bare"))
    return float(re.findall(r"tps = ([\d.]+)", told)[0])


def bare_inserts(folder: Path) -> list[Path]:
    """The event is a bound parameter, as it would be for any consumer."""
    postgres.recreate("bench_bare")
    postgres.run_sql("bench_bare", "CREATE TABLE event (id bigserial PRIMARY KEY, body jsonb)")
    for kind in KINDS:
        (folder / kind).write_text(f"INSERT INTO event (body) VALUES (:{kind});\n")
    return [folder / kind for kind in KINDS]


def run(setting: Setting) -> None:
    jobs = setting.scaled(JOBS)
    lines = [event(job, kind) for job in range(jobs) for kind in KINDS]
    for database in ("bench_events", "bench_marquez"):
        postgres.recreate(database)
    key = base64.b64encode(os.urandom(32)).decode()
    record = [f"--database={postgres.url_of('bench_events')}", f"--secret-key={key}"]
    with (
        scratch_folder(setting) as folder,
        empty_gateway(setting, *record) as ours,
        peers.marquez(setting, postgres.url_of("bench_marquez")) as marquez,
    ):
        events, inserts, peer = folder / "events.jsonl", bare_inserts(folder), Http(marquez)
        events.write_text("\n".join(lines) + "\n")
        for number, line in enumerate(lines):
            first = line.replace("@time", "2026-01-01T00:00:00Z")
            first = first.replace("@run", str(UUID(int=number // len(KINDS))))
            for side in (ours, peer):
                side.send(http_request("POST", INTAKE, first.encode()))
        columns = ours.ask(EDGES)["table"]["columns"]["nodes"]
        traced = peer.call("GET", f"/api/v1/namespaces/{quote(HIVE, safe='')}/datasets/dw.out_0")
        require_equal(
            "the inputs of each column",
            {column["name"]: len(column["lineage"]["edges"]) for column in columns},
            {column["name"]: len(column["inputFields"]) for column in traced["columnLineage"]},
        )
        sides = (
            partial(our_rate, ours, events, setting.seconds),
            partial(marquez_rate, marquez, events, setting.seconds),
            partial(bare_rate, inserts, setting.seconds),
        )
        in_turns(1, *sides[:2])
        for database in ("bench_events", "bench_marquez"):
            postgres.run_sql(database, "ANALYZE")
        rate, theirs, bare = in_turns(setting.rounds, *sides)
    report_speedup("OpenLineage intake", "Marquez", [rate, theirs], "events/s", 5)
    report("a bare INSERT of each event", f"{figure(bare, 'events/s')}; ours is {rate / bare:.2f}x")
