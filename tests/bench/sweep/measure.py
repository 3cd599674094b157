"""Runs a case a few times, and prints the table of them all."""

import subprocess
import sys
import time
from dataclasses import dataclass, field
from http.client import HTTPException
from statistics import median

from processes import wait_until
from setting import Failure
from sweep.cases import Case, Clock
from sweep.keys import Keys
from sweep.world import World
from timing import seconds_of

MOST_RUNS, BUDGET_SECONDS, NAME_WIDTH = 5, 0.2, 150
NO_REPLY = (OSError, HTTPException, subprocess.TimeoutExpired)
ODD_REPLY = (LookupError, TypeError, ValueError)
FAULTS = (Failure, *NO_REPLY, *ODD_REPLY)


@dataclass
class Result:
    name: str
    seconds: list[float] = field(default_factory=list)
    things: int = 0
    store_queries: int | None = None
    catching_up: float | None = None
    """How much longer the index and the graph took, after a slow case."""
    failure: str = ""


def measure(world: World, case: Case) -> Result:
    result = Result(f"[{case.note}] {case.name}" if case.note else case.name)
    counts, deadline = [], time.monotonic() + BUDGET_SECONDS
    try:
        for _ in range(1 if case.once else MOST_RUNS):
            clock = Clock()
            counts.append(case.run(Keys(world), clock))
            result.seconds.append(clock.seconds)
            if time.monotonic() > deadline:
                break
        # Else the next case would be charged for indexing what this one wrote.
        if max(result.seconds) > BUDGET_SECONDS / 4 and not world.ours.is_current():
            result.catching_up = seconds_of(
                lambda: wait_until("the projections", world.ours.is_current)
            )
    except FAULTS as fault:
        result.failure = f"{type(fault).__name__}: {fault}"
        print(f"FAILED {result.name}\n    {result.failure[:600]}", file=sys.stderr, flush=True)
        return result
    middle = sorted(counts, key=lambda count: count.things)[len(counts) // 2]
    result.things, result.store_queries = case.things or middle.things, middle.store_queries
    return result


def print_table(results: list[Result]) -> None:
    def row(*cells: str, name: str) -> None:
        print(*(cell.rjust(9) for cell in cells), f" {name[:NAME_WIDTH]}", flush=True)

    row("median ms", "first ms", "runs", "things", "queries", "sync ms", name="case")
    timed = [result for result in results if not result.failure]
    for result in sorted(timed, key=lambda result: -median(result.seconds)):
        row(
            f"{1e3 * median(result.seconds):,.1f}",
            f"{1e3 * result.seconds[0]:,.1f}",
            str(len(result.seconds)),
            f"{result.things:,}",
            "" if result.store_queries is None else f"{result.store_queries:,}",
            "" if result.catching_up is None else f"{1e3 * result.catching_up:,.0f}",
            name=result.name,
        )
    for result in results:
        if result.failure:
            row("FAILED", *[""] * 5, name=result.name)
