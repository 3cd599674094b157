"""The time until a gateway is ready, and its memory once idle: empty, and on the big catalogs."""

import time
from pathlib import Path
from statistics import median

import stores
from clients import http_request
from processes import gateway, megabytes, scratch_folder, wait_until
from setting import Setting
from timing import figure, report, report_guide


def start(setting: Setting, data: Path) -> tuple[float, float, float]:
    launched = time.perf_counter()
    with gateway(setting, data) as ours:
        ours.send(http_request("GET", "/readyz"))
        ready = time.perf_counter() - launched
        wait_until("the projections", ours.is_current)
        serving = time.perf_counter() - launched
        ours.settle()
        return ready, serving, megabytes(ours.process)


def show(catalog: str, starts: list[tuple[float, float, float]], most_megabytes: int) -> None:
    ready, serving, memory = map(median, zip(*starts))
    report_guide(f"ready, {catalog}", 1e3 * ready, "ms", 1000)
    report(f"index and graph serving, {catalog}", figure(1e3 * serving, "ms"))
    report_guide(f"memory, {catalog}", memory, "MB", most_megabytes)


def run(setting: Setting) -> None:
    rounds = range(setting.rounds)
    with scratch_folder(setting) as folder:
        show("empty", [start(setting, folder / str(number)) for number in rounds], 60)
    for catalog, load in (("Large", stores.large), ("Large with Graph", stores.large_with_graph)):
        show(catalog, [start(setting, load(setting).data) for _ in rounds], 600)
