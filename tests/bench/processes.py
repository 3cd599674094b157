"""Starts, watches and stops a gateway or a peer. Its figures come from Linux's /proc."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clients import Http
from setting import Failure, Setting

NO_SCHEDULES = ["--full-sync=never", "--sweep=never", "--digest=never"]
PROJECTIONS = "{ projections { kind isServing commitsBehind lastError } }"
TASK = "state message done"


def wait_until(what: str, condition: Callable[[], bool], seconds: float = 900) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(0.05)


@contextmanager
def started(*command: str | Path, env: dict[str, str] | None = None) -> Iterator[subprocess.Popen]:
    # A VEINWAY_* variable of the caller's would change what is measured.
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("VEINWAY_")
    }
    with subprocess.Popen(
        command, env=inherited | (env or {}), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def megabytes(process: subprocess.Popen, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def cpu_seconds(process: subprocess.Popen) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Gateway(Http):
    def __init__(self, process: subprocess.Popen) -> None:
        lines = (line for line in process.stdout or [] if "Endpoint:" in line)
        self.url = next(lines, "").rpartition(" ")[2].strip()
        if not self.url:
            raise Failure(
                "the gateway did not start. If its record has changed, empty the work folder"
            )
        self.process = process
        super().__init__(self.url)

    def is_current(self) -> bool:
        copies = self.ask(PROJECTIONS)["projections"]
        return all(copy["isServing"] and copy["commitsBehind"] == 0 for copy in copies)

    def is_idle(self) -> bool:
        before = cpu_seconds(self.process)
        time.sleep(0.5)
        return cpu_seconds(self.process) - before < 0.025

    def settle(self) -> None:
        """Returns once no syncing, and no merging of the index, is left to disturb a measurement."""
        # Just after a start, a gateway has yet to find out that a server was wiped.
        wait_until(
            "the projections", lambda: self.is_current() and self.is_idle() and self.is_current()
        )

    def run_task(self, mutation: str, fields: str = "") -> Any:
        task = self.ask(f"mutation {{ task: {mutation} {{ {TASK} {fields} }} }}")["task"]
        if task["state"] != "SUCCEEDED":
            raise Failure(f"{mutation}: {task['state']}: {task['message']}")
        return task

    def add_source(self, name: str, url: str) -> Any:
        """Registers a source that has no schedule, and crawls it."""
        source = {"name": name, "url": url, "schedule": None}
        self.ask("mutation($s: CreateSourceInput!) { createSource(input: $s) { id } }", s=source)
        return self.crawl(name)

    def crawl(self, name: str) -> Any:
        return self.run_task(f'crawlSource(name: "{name}", wait: true)')

    def add_rules(self, table: str, rules: list[dict]) -> None:
        table_id = self.ask("query($n: String!) { table(name: $n) { id } }", n=table)["table"]["id"]
        create = "mutation($r: CreateQualityRuleInput!) { createQualityRule(input: $r) { id } }"
        for rule in rules:
            self.ask(create, r=rule | {"tableId": table_id})


@contextmanager
def gateway(setting: Setting, data: Path, *options: str) -> Iterator[Gateway]:
    serve = ["serve", "--listen=127.0.0.1:0", f"--data={data}", *NO_SCHEDULES, *options]
    with started(setting.binary, *serve, env={"VEINWAY_LOG": "error,veinway=warn"}) as process:
        yield Gateway(process)


@contextmanager
def scratch_folder(setting: Setting) -> Iterator[Path]:
    setting.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=setting.work) as folder:
        yield Path(folder)


@contextmanager
def empty_gateway(setting: Setting, *options: str) -> Iterator[Gateway]:
    with scratch_folder(setting) as data, gateway(setting, data, *options) as empty:
        yield empty
