"""Column lineage of the TPC queries, beside compiled sqlglot."""

import json
import subprocess
from pathlib import Path
from statistics import mean

import peers
from clients import graphql_data, graphql_request
from processes import empty_gateway, scratch_folder
from setting import Setting, output_of, require_equal
from timing import in_turns, latencies, report, report_speedup

ANALYZE = "query($i: AnalyzeSqlInput!) { analyzeSql(input: $i) { columnEdges { from to use } } }"
# The peer's script keeps each query's best time of three, so ours does too.
TRIES = 3


def request_for(case: dict) -> bytes:
    tables = [{"name": name, "columns": columns} for name, columns in case["schema"].items()]
    script = {"sql": case["sql"], "dialect": "SPARK", "defaultDatabase": case["default_database"]}
    return graphql_request(ANALYZE, i=script | {"tables": tables})


def direct_edges(analysis: dict) -> set[tuple[str, str]]:
    edges = (edge for edge in analysis["columnEdges"] if edge["use"] == "DIRECT")
    return {(edge["from"].lower(), edge["to"].lower()) for edge in edges}


def write_files(cases: list[dict], folder: Path) -> list[list[str]]:
    """Gives each query a file. Returns the arguments of `veinway` for each database's files."""
    commands = []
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
        options = ["--dialect=spark", "--format=json", f"--default-database={database}"]
        commands.append(["lineage", *options, f"--schema={ddl}", str(queries)])
    return commands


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

    with empty_gateway(setting) as ours, scratch_folder(setting) as folder:
        ours.settle()
        commands = write_files(cases, folder)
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

        def run_command(arguments: list[str]) -> None:
            subprocess.run([setting.binary, *arguments], stdout=subprocess.DEVNULL, check=True)

        def as_command() -> float:
            best = (min(latencies(run_command, [command] * TRIES)) for command in commands)
            return sum(best) / len(cases)

        graphql, command, peer = in_turns(setting.rounds, through_graphql, as_command, sqlglot)
        report_speedup("column lineage through GraphQL", "sqlglot", [graphql, peer], "ms", 6)
        report_speedup("column lineage by `veinway lineage`", "sqlglot", [command, peer], "ms", 10)
