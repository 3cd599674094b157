"""OpenLineage events on 16 connections, beside one bare INSERT of each on the same Postgres.

Every event is news: each run is new, and sends a START and then a COMPLETE with column lineage.
"""

import base64
import json
import os
import re
from pathlib import Path

import postgres
from clients import http_request
from processes import Gateway, empty_gateway, scratch_folder
from setting import Failure, Setting, output_of, require_equal
from timing import in_turns, report_speedup

JOBS, COLUMNS, CONNECTIONS = 500, 10, 16
KINDS = ("START", "COMPLETE")
EDGES = """{ table(name: "dw.out_0") { columns { nodes { lineage { edges { use } } } } } }"""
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
    job_type = facet("JobTypeJobFacet", processingType="BATCH", integration="SPARK")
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


def our_rate(ours: Gateway, events: Path, seconds: int) -> float:
    script = Path(__file__).with_name("events.lua")
    load = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", f"--script={script}"]
    url = ours.url.replace("/graphql", "/api/v1/lineage")
    before = stored_runs()
    rate, failures, sent = output_of("wrk", *load, url, "--", events).split()[-3:]
    require_equal("failed requests", int(failures), 0)
    if 2 * (stored_runs() - before) < int(sent):
        raise Failure("an acknowledged event left no run")
    ours.settle()
    return float(rate)


def stored_runs() -> int:
    return int(postgres.run_sql("bench_events", "SELECT count(*) FROM job_run"))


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
    postgres.recreate("bench_events")
    key = base64.b64encode(os.urandom(32)).decode()
    record = [f"--database={postgres.url_of('bench_events')}", f"--secret-key={key}"]
    with scratch_folder(setting) as folder, empty_gateway(setting, *record) as ours:
        events, inserts = folder / "events.jsonl", bare_inserts(folder)
        events.write_text("\n".join(lines) + "\n")
        for line in lines:
            first = line.replace("@time", "2026-01-01T00:00:00Z")
            ours.send(http_request("POST", "/api/v1/lineage", first.encode()))
        edges = ours.ask(EDGES)["table"]["columns"]["nodes"]
        require_equal("column edges", [len(e["lineage"]["edges"]) for e in edges], [1] * COLUMNS)
        our_rate(ours, events, 1)
        postgres.run_sql("bench_events", "ANALYZE")
        figures = in_turns(
            setting.rounds,
            lambda: our_rate(ours, events, setting.seconds),
            lambda: bare_rate(inserts, setting.seconds),
        )
    report_speedup("OpenLineage intake", "a bare INSERT", figures, "events/s", 0.5)
