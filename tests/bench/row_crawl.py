"""A crawl of 5,000 Postgres tables of 20 columns into an empty, embedded catalog."""

from statistics import median

import postgres
from generator import COLUMNS
from processes import empty_gateway, megabytes
from setting import Setting, require_equal
from timing import figure, report, seconds_of

TABLES = 5_000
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


def run(setting: Setting) -> None:
    tables = setting.scaled(TABLES)
    url = postgres.filled(setting.named("crawl"), lambda: schema(tables))
    rounds = [crawl_twice(setting, url, tables) for _ in range(setting.rounds)]
    first, again, peak = map(median, zip(*rounds))
    times = f"{figure(first, 's')}, and {figure(again, 's')} again when nothing has changed"
    report(f"crawl of {tables:,} tables", f"{times}; at most {figure(peak, 'MB')}")
