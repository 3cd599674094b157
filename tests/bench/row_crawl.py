"""A crawl of 5,000 Postgres tables of 20 columns into an empty, embedded catalog, beside DataHub."""

import json
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import peers
import postgres
from generator import COLUMNS
from processes import empty_gateway, megabytes, scratch_folder
from setting import Setting, output_of, require_equal
from timing import figure, report, report_speedup, seconds_of

TABLES = 5_000
SCHEMA = ".SchemaMetadata"
COUNTS = """{ tables { totalCount }
    search(query: "", filter: { kinds: [COLUMN] }, fresh: true) { totalCount } }"""


def schema(tables: int) -> str:
    columns = ", ".join(f"column_{number} varchar(64)" for number in range(1, COLUMNS))
    statements = (f"CREATE TABLE table_{n} (id int PRIMARY KEY, {columns});" for n in range(tables))
    return "SET synchronous_commit = off;\n" + "\n".join(statements) + "\nVACUUM ANALYZE;"


def crawl_twice(setting: Setting, url: str, tables: int) -> tuple[float, float, float]:
    with empty_gateway(setting) as ours:
        ours.settle()
        first = seconds_of(lambda: ours.add_source("pg", url))
        counts = [found["totalCount"] for found in ours.ask(COUNTS).values()]
        require_equal("tables and columns", counts, [tables, tables * COLUMNS])
        ours.settle()
        return first, seconds_of(lambda: ours.crawl("pg")), megabytes(ours.process, "VmHWM")


def ingest(setting: Setting, python: Path, url: str, tables: int) -> float:
    """DataHub's time to write what it finds to a file, which spares it a store."""
    with scratch_folder(setting) as folder:
        address, found = urlsplit(url), folder / "found.json"
        login = {"username": address.username, "password": address.password}
        place = {"host_port": f"{address.hostname}:{address.port}", "database": address.path[1:]}
        recipe = {
            "source": {"type": "postgres", "config": login | place},
            "sink": {"type": "file", "config": {"filename": str(found)}},
        }
        script, text = Path(__file__).with_name("datahub_ingest.py"), json.dumps(recipe)
        seconds = seconds_of(lambda: output_of(python, script, stdin=text, env=peers.NO_TELEMETRY))
        widths = [len(schema["fields"]) for schema in schemas_in(json.loads(found.read_text()))]
        require_equal("DataHub's tables and columns", widths, [COLUMNS] * tables)
        return seconds


def schemas_in(records: list[dict]) -> list[dict]:
    snapshots = [each for record in records for each in record.get("proposedSnapshot", {}).values()]
    aspects = [each for snapshot in snapshots for each in snapshot["aspects"]]
    return [body for aspect in aspects for name, body in aspect.items() if name.endswith(SCHEMA)]


def run(setting: Setting) -> None:
    python = peers.python_peer(setting, "datahub", "acryl-datahub[postgres]==1.7.*") / "python"
    tables = setting.scaled(TABLES)
    url = postgres.filled(setting.named("crawl"), lambda: schema(tables))
    rounds = [
        (*crawl_twice(setting, url, tables), ingest(setting, python, url, tables))
        for _ in range(setting.rounds)
    ]
    first, again, peak, theirs = map(median, zip(*rounds))
    work = f"crawl of {tables:,} tables"
    report_speedup(work, "DataHub", [first, theirs], "s", 25)
    report(f"{work} again, unchanged", f"{figure(again, 's')}; at most {figure(peak, 'MB')}")
