"""Writes the artifacts of a generated dbt project: `dbt_project.py MODELS FOLDER`.

Each model has 20 described columns and two tests, and joins two earlier tables. Macros, which an
import passes over, add 40 KB for each model.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]

COLUMNS = [f"c{number}" for number in range(20)]
SOURCES = 100


def metadata(schema: str) -> Json:
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "generated_at": "2026-03-01T08:00:00Z",
        "project_name": "generated",
        "adapter_type": "postgres",
    }


def node(kind: str, name: str, parents: list[str]) -> Json:
    return {
        "name": name,
        "resource_type": kind,
        "package_name": "generated",
        "relation_name": f'"dw"."mart"."{name}"',
        "depends_on": {"nodes": parents},
    }


def model(name: str, parents: list[str]) -> Json:
    left, right = (f'"dw"."mart"."{parent.split(".")[-1]}"' for parent in parents)
    items = (f"a.{c}" if at % 4 else f"a.{c} + b.{c} as {c}" for at, c in enumerate(COLUMNS))
    outputs = ", ".join(items)
    return node("model", name, parents) | {
        "compiled_code": f"with a as (select * from {left}), b as (select * from {right})\n"
        f"select {outputs} from a join b on a.c0 = b.c0 where a.c1 > 0",
        "description": f"The table {name}",
        "tags": ["nightly"],
        "meta": {"owner": "analytics"},
        "columns": {c: {"name": c, "description": f"The value {c} of {name}"} for c in COLUMNS},
    }


def artifacts(models: int) -> dict[str, Json]:
    choose = random.Random(1)
    sources = {f"source.generated.raw.s{n}": node("source", f"s{n}", []) for n in range(SOURCES)}
    tables, nodes, results = list(sources), dict[str, Json](), list[Json]()
    for name in (f"m{number}" for number in range(models)):
        table = f"model.generated.{name}"
        nodes[table] = model(name, choose.sample(tables, 2))
        tables.append(table)
        for kind in ["unique", "not_null"]:
            test = f"test.generated.{kind}_{name}"
            nodes[test] = node("test", f"{kind}_{name}", [table])
            nodes[test] |= {"column_name": "c0", "test_metadata": {"name": kind}}
            results.append({"unique_id": test, "status": "pass"})
    macros = {f"macro.generated.m{n}": {"macro_sql": "{{ x }} " * 500} for n in range(10 * models)}
    columns = {c: {"name": c, "index": at, "type": "integer"} for at, c in enumerate(COLUMNS)}
    listed = {table: {"metadata": {"type": "BASE TABLE"}, "columns": columns} for table in tables}
    manifest = {"nodes": nodes, "sources": sources, "macros": macros}
    return {
        "manifest": {"metadata": metadata("manifest/v12"), **manifest},
        "catalog": {"metadata": metadata("catalog/v1"), "nodes": listed},
        "run_results": {"metadata": metadata("run-results/v6"), "results": results},
    }


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in artifacts(int(sys.argv[1])).items():
        (folder / f"{file}.json").write_text(json.dumps(content))
