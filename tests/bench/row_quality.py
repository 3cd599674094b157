"""Fifteen quality rules on 3,000,000 rows, beside Soda Core."""

import json
import re
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import peers
import postgres
from processes import Gateway, empty_gateway, scratch_folder
from setting import Setting, output_of, require_equal
from timing import in_turns, report_speedup, seconds_of

DATABASE = "bench_quality"
COLUMNS = ["id", "customer_id", "amount", "status", "email", "created_at", "region", "qty"]
# The contract's checks, by column and by Soda's name for their type.
CHECKS: dict[tuple[str, str], dict] = {
    ("", "row_count"): {"volume": {"min": 1}},
    ("created_at", "freshness"): {"freshness": {"maxDelaySeconds": 24 * 3600}},
    ("id", "duplicate"): {"unique": {}},
    ("amount", "invalid"): {"range": {"min": 0, "max": 1000}},
    ("status", "invalid"): {"enum": {"values": ["new", "paid", "sent", "done"]}},
    ("email", "invalid"): {"regex": {"pattern": "^[a-z0-9]+@[a-z.]+$"}},
    ("qty", "invalid"): {"range": {"min": 1, "max": 20}},
    **{(column, "missing"): {"notNull": {}} for column in COLUMNS},
}
SODA_TYPES = {
    "Row count": "row_count",
    "Data is fresh": "freshness",
    "No duplicate": "duplicate",
    "No invalid": "invalid",
    "No missing": "missing",
}


def rule_name(column: str, kind: str) -> str:
    return kind if kind in ("row_count", "freshness") else f"{column} {kind}"


def our_outcomes(ours: Gateway) -> dict[str, str]:
    task = ours.run_task(
        "runQualityChecks(wait: true)", "results { nodes { rule { name } outcome } }"
    )
    return {result["rule"]["name"]: result["outcome"] for result in task["results"]["nodes"]}


def soda_outcomes(soda: Path, folder: Path) -> dict[str, str]:
    files = ["-ds", f"{folder}/source.yml", "-c", f"{folder}/contract.yml"]
    printed = output_of(soda, "contract", "verify", *files, env=peers.NO_TELEMETRY, statuses=(0, 1))
    rows = re.findall(
        rf"^\| *(\S*) *\| *({'|'.join(SODA_TYPES)}).*(PASSED|FAILED)", printed, re.MULTILINE
    )
    outcomes, column = {}, ""
    for cell, check, outcome in rows:
        column = cell or column
        outcomes[rule_name(column, SODA_TYPES[check])] = outcome
    return outcomes


def configure_soda(setting: Setting, url: str, folder: Path) -> None:
    address = urlsplit(url)
    login = {"user": address.username, "password": address.password, "database": DATABASE}
    connection = {"host": address.hostname, "port": address.port} | login
    (folder / "source.yml").write_text(
        json.dumps({"type": "postgres", "name": "pg", "connection": connection})
    )
    contract = setting.peer_file("soda-contract.yml").read_text()
    (folder / "contract.yml").write_text(contract.replace("pg/postgres/", f"pg/{DATABASE}/"))


def run(setting: Setting) -> None:
    soda = peers.python_peer(setting, "soda", "soda-postgres==4.28.*") / "soda"
    url = postgres.filled(DATABASE, setting.peer_file("quality-table.sql").read_text)
    with empty_gateway(setting) as ours, scratch_folder(setting) as folder:
        configure_soda(setting, url, folder)
        ours.add_source("pg", url)
        rules = [
            {"name": rule_name(column, kind), "column": column or None, "check": check}
            for (column, kind), check in CHECKS.items()
        ]
        ours.add_rules("q.orders", rules)
        ours.settle()
        sides = (partial(our_outcomes, ours), partial(soda_outcomes, soda, folder))
        require_equal("the outcomes", *(side() for side in sides))
        times = in_turns(setting.rounds, *(partial(seconds_of, side) for side in sides))
        report_speedup(f"{len(rules)} quality rules", "Soda Core", times, "s", 2)
