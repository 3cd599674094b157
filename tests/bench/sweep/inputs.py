"""The scripts, sheets, events and source from which a sweep builds its awkward shapes."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import dbt_project
import generator
import row_openlineage
from setting import Setting

WIDE_COLUMNS, OWNERS, SOURCE_ROWS, REPORTING_JOBS = 2_000, 20, 100, 10


@dataclass(frozen=True)
class Sizes:
    tables: int = generator.LARGE_TABLES
    tagged: int = 40_000
    statements: int = 5_000
    results: int = 100_000
    terms: int = 2_000
    jobs: int = 500
    models: int = 1_000
    runs: int = 1_000
    source_tables: int = 500

    @staticmethod
    def of(setting: Setting) -> "Sizes":
        return Sizes(*map(setting.scaled, vars(Sizes()).values()))


def flows(size: Sizes) -> tuple[list[int], list[int]]:
    """The tables that the long script joins, and those that the one-statement jobs do."""
    chosen = generator.seeded("flows").sample(range(size.tables), size.statements + size.jobs + 4)
    return chosen[: size.statements + 2], chosen[size.statements + 2 :]


def statement(target: str, left: generator.Table, right: generator.Table) -> str:
    (key, value, *_), (other_key, other_value, *_) = left.columns, right.columns
    return (
        f'INSERT INTO {target} SELECT a."{key}", a."{value}" || b."{other_value}" FROM '
        f'{left.qualified_name} a JOIN {right.qualified_name} b ON a."{key}" = b."{other_key}";'
    )


def statements(numbers: list[int]) -> list[str]:
    """Each table is fed by two earlier ones. The first is a hub, which feeds one in ten itself."""
    chance, tables = generator.seeded("statements"), list(map(generator.table, numbers))
    script = []
    for at, table in enumerate(tables[2:], 2):
        parents = (0, chance.randrange(1, at)) if at % 10 == 2 else chance.sample(range(at), 2)
        key, value, *_ = table.columns
        target = f'{table.qualified_name} ("{key}", "{value}")'
        script.append(statement(target, *(tables[parent] for parent in parents)))
    return script


def dictionary(size: Sizes) -> str:
    """A row for each table: its own, or one of its columns'."""
    rows = ["table,column,description,owners,terms"]
    for number in range(size.tables):
        table, pair = generator.table(number), number // 2
        column = next(iter(table.columns)) if number % 2 else ""
        labels = f"owner{pair % OWNERS},term{pair % size.terms}"
        rows.append(f"{table.qualified_name},{column},Row {number},{labels}")
    return "\n".join(rows)


def glossary(size: Sizes) -> str:
    rows = (
        f"term{n},{generator.table(n).description},area{n % 10},DRAFT" for n in range(size.terms)
    )
    return "\n".join(["term,definition,category,status", *rows])


def run_id(run: int) -> str:
    return str(UUID(int=run, version=4))


def event(run: int, kind: str) -> str:
    marked = row_openlineage.event(run % REPORTING_JOBS, kind)
    return marked.replace("@time", datetime.now(UTC).isoformat()).replace("@run", run_id(run))


def rules(size: Sizes) -> str:
    """Two for each of the source's tables: one passes and one fails."""
    rule: dict = {"check": {"notNull": {}}}
    listed = [
        rule | {"name": f"has {column}", "table": f"shop.orders_{number}", "column": column}
        for number in range(size.source_tables)
        for column in ("id", "email")
    ]
    return json.dumps({"rules": listed}, indent=1)


def write_source(file: Path, size: Sizes) -> None:
    rows = ", ".join(f"({number}, NULL)" for number in range(SOURCE_ROWS))
    tables = (
        f"CREATE TABLE orders_{n} (id integer, email text); INSERT INTO orders_{n} VALUES {rows};"
        for n in range(size.source_tables)
    )
    with closing(sqlite3.connect(file)) as source:
        source.executescript(f"BEGIN; {''.join(tables)} COMMIT")


def write_inputs(folder: Path, size: Sizes) -> None:
    scripted, with_jobs = flows(size)
    hub, artifacts = generator.table(with_jobs[0]), dbt_project.artifacts(size.models)
    events = (event(run, kind) for run in range(size.runs) for kind in row_openlineage.KINDS)
    files = {
        "script.sql": "\n".join(statements(scripted)),
        **{f"jobs/step_{at}.sql": sql for at, sql in enumerate(statements(with_jobs))},
        "change.sql": f'ALTER TABLE {hub.qualified_name} DROP COLUMN "{next(iter(hub.columns))}"',
        "dictionary.csv": dictionary(size),
        "terms.csv": glossary(size),
        "events.jsonl": "\n".join(events),
        "rules.yaml": rules(size),
        **{f"dbt/{name}.json": json.dumps(content) for name, content in artifacts.items()},
    }
    for name in ("jobs", "dbt", "sources"):
        (folder / name).mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    write_source(folder / "sources/shop.db", size)
