"""Column lineage of the TPC queries, beside compiled sqlglot."""

import json
import subprocess
from pathlib import Path
from statistics import mean

import peers
from clients import graphql_data, graphql_request
from processes import empty_gateway, scratch_folder
from setting import Setting, output_of, require_equal
from timing import figure, in_turns, latencies, report, report_speedup

ANALYZE = "query($i: AnalyzeSqlInput!) { analyzeSql(input: $i) { columnEdges { from to use } } }"
# The peer's script keeps each query's best time of three, so ours does too.
TRIES = 3
MANIFEST = Path(__file__).parents[2] / "lineage/Cargo.toml"
LIBRARY = ["-q", "--release", f"--manifest-path={MANIFEST}", "--example=time_folder"]

Workload = tuple[str, Path, Path]
"""A database's name, its DDL and the folder of its queries."""


def request_for(case: dict) -> bytes:
    tables = [{"name": name, "columns": columns} for name, columns in case["schema"].items()]
    script = {"sql": case["sql"], "dialect": "SPARK", "defaultDatabase": case["default_database"]}
    return graphql_request(ANALYZE, i=script | {"tables": tables})


def direct_edges(analysis: dict) -> set[tuple[str, str]]:
    edges = (edge for edge in analysis["columnEdges"] if edge["use"] == "DIRECT")
    return {(edge["from"].lower(), edge["to"].lower()) for edge in edges}


def write_files(cases: list[dict], folder: Path) -> list[Workload]:
    """Gives each query a file, in a folder for its database."""
    workloads = []
    for database in sorted({case["default_database"] for case in cases}):
        queries, ddl = folder / database, folder / f"{database}.sql"
        tables: dict[str, list[str]] = {}
        queries.mkdir()
        for case in cases:
            if case["default_database"] == database:
                (queries / f"{case['id']}.sql").write_text(case["sql"])
                tables |= case["schema"]
        ddl.write_text(
            "".join(
                f"CREATE TABLE {name} ({' int, '.join(columns)} int);"
                for name, columns in tables.items()
            )
        )
        workloads.append((database, ddl, queries))
    return workloads


def command_for(database: str, ddl: Path, queries: Path) -> list[str]:
    options = ["--dialect=spark", "--format=json", f"--default-database={database}"]
    return ["lineage", *options, f"--schema={ddl}", str(queries)]


def run(setting: Setting) -> None:
    lines = (setting.shared / "lineage/cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["source"].startswith("tpc")]
    expected = [set(map(tuple, case["expected"]["columns"])) for case in cases]
    requests = [request_for(case) for case in cases]
    python = peers.python_peer(setting, "sqlglot", "sqlglot[c]==30.*") / "python"

    found = output_of(python, Path(__file__).with_name("sqlglot_edges.py"), stdin=json.dumps(cases))
    agreed = sum(
        set(map(tuple, edges)) == right for edges, right in zip(json.loads(found), expected)
    )

    def sqlglot() -> float:
        return float(output_of(python, setting.peer_file("sqlglot_time.py")))

    output_of("cargo", "build", *LIBRARY)
    with empty_gateway(setting) as ours, scratch_folder(setting) as folder:
        ours.settle()
        workloads = write_files(cases, folder)
        commands = [command_for(*workload) for workload in workloads]
        files = (
            file for command in commands for file in json.loads(output_of(setting.binary, *command))
        )
        printed = {Path(file["file"]).stem: file for file in files}
        for case, request, right in zip(cases, requests, expected):
            for analysis in (graphql_data(ours.send(request))["analyzeSql"], printed[case["id"]]):
                require_equal(case["id"], direct_edges(analysis), right)
        report(
            "column lineage", f"equals Spark's on all {len(cases)} queries; sqlglot's on {agreed}"
        )

        def through_graphql() -> float:
            return mean(min(latencies(ours.send, [request] * TRIES)) for request in requests)

        def as_library() -> float:
            runs = (output_of("cargo", "run", *LIBRARY, *workload) for workload in workloads)
            outputs = "\n".join(map(str.strip, runs))
            edges, times = zip(*map(str.split, outputs.splitlines()))
            counts = sorted(len(file["columnEdges"]) for file in printed.values())
            require_equal("the library's numbers of edges", sorted(map(int, edges)), counts)
            return mean(map(float, times))

        def run_command(arguments: list[str]) -> None:
            subprocess.run([setting.binary, *arguments], stdout=subprocess.DEVNULL, check=True)

        def as_command() -> float:
            best = (min(latencies(run_command, [command] * TRIES)) for command in commands)
            return sum(best) / len(cases)

        sides = as_library, through_graphql, as_command, sqlglot
        library, graphql, command, peer = in_turns(setting.rounds, *sides)
        report_speedup("column lineage as a library call", "sqlglot", [library, peer], "ms", 10)
        report_speedup("column lineage through GraphQL", "sqlglot", [graphql, peer], "ms", 6)
        report("column lineage by `veinway lineage`, with its start", figure(command, "ms"))
