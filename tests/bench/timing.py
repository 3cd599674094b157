"""Takes turns between the sides, and prints what came of it."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import TypeVar

T = TypeVar("T")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def latencies(send: Callable[[T], object], requests: Sequence[T]) -> list[float]:
    """The milliseconds that each request takes, one after another."""
    return [1e3 * seconds_of(partial(send, request)) for request in requests]


def in_turns(rounds: int, *sides: Callable[[], float]) -> list[float]:
    """Each side's median. Taking turns spreads the machine's moods over all of them."""
    turns = [[side() for side in sides] for _ in range(rounds)]
    return [median(figures) for figures in zip(*turns)]


def figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def report(work: str, text: str) -> None:
    print(f"{work}: {text} [load {os.getloadavg()[0]:.1f}]", flush=True)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def report_speedup(
    work: str, peer: str, figures: Sequence[float], unit: str, target: float
) -> None:
    """`figures` are ours and the peer's: rates if the unit ends in `/s`, and else times."""
    ours, theirs = figures
    ratio = ours / theirs if unit.endswith("/s") else theirs / ours
    sides = f"{figure(ours, unit)}, {peer} {figure(theirs, unit)}"
    report(work, f"{sides}: {ratio:.2f}x as fast; target {target}x {verdict(ratio >= target)}")


def report_overhead(
    work: str, peer: str, figures: Sequence[float], unit: str, limit: float
) -> None:
    """For work that Veinway hands on to the peer, and so can't do in less time."""
    ours, theirs = figures
    ratio = ours / theirs
    sides = f"{figure(ours, unit)}, {peer} {figure(theirs, unit)}"
    report(work, f"{sides}: {ratio:.2f}x its time; limit {limit}x {verdict(ratio <= limit)}")


def report_guide(work: str, value: float, unit: str, limit: float) -> None:
    report(work, f"{figure(value, unit)}; guide {figure(limit, unit)} {verdict(value < limit)}")
