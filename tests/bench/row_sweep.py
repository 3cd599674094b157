"""Times every root field, route and subcommand on a copy of a catalog, and lists the slowest first.

SWEEP_ONLY, a regular expression, keeps to the cases that it is found in, after those that build
the awkward shapes.
"""

import os
import re
import time

import stores
from processes import gateway
from setting import Failure, Setting
from sweep import admin, catalog, commands, coverage, lineage, quality, rest, search, shapes
from sweep.cases import Case
from sweep.inputs import Sizes, write_inputs
from sweep.measure import Result, measure, print_table
from sweep.place import Place, embedded_copy, scaled_copy, webhook
from sweep.world import World
from timing import figure, report, seconds_of

SERVE = "veinway serve"


def areas(size: Sizes) -> list[list[Case]]:
    """Reads come first, so that they meet the same catalog however often the writes are repeated."""
    return [
        catalog.READS + search.READS + lineage.READS + quality.READS + admin.READS,
        catalog.WRITES,
        lineage.WRITES,
        quality.WRITES,
        rest.CASES,
        commands.cases(size),
        admin.WRITES,
        shapes.removing(size),
    ]


def sweep(setting: Setting, place: Place, row: str) -> None:
    size, only = Sizes.of(setting), re.compile(os.environ.get("SWEEP_ONLY", ""))
    building, others = shapes.building(size), areas(size)
    chosen = [[case for case in area if only.search(case.name)] for area in others]
    write_inputs(place.folder, size)
    options = [f"--sqlite-root={place.folder / 'sources'}", *place.options]

    start = time.perf_counter()
    with webhook() as hook, gateway(setting, place.data, *options) as ours:
        results = [Result(SERVE, [time.perf_counter() - start], things=1)]
        report(f"{row}: the projections are current after", figure(seconds_of(ours.settle), "s"))
        names = [SERVE, *(case.name for area in [building, *others] for case in area)]
        gaps = coverage.report_gaps(setting, ours, names)
        world = World(setting, size, place, ours, hook)
        try:
            for area in filter(None, [building, *chosen]):
                ours.settle()
                results.extend(measure(world, case) for case in area)
        finally:
            print_table(results)
    report(f"{row}: {len(results)} cases", figure(time.perf_counter() - start, "s"))
    failed = [result for result in results if result.failure]
    if failed or gaps:
        raise Failure(f"cases that failed: {len(failed)}; gaps in what they cover: {gaps}")


def embedded(setting: Setting) -> None:
    with embedded_copy(setting, stores.large(setting)) as place:
        sweep(setting, place, "sweep")


def with_graph(setting: Setting) -> None:
    with embedded_copy(setting, stores.large_with_graph(setting)) as place:
        sweep(setting, place, "sweep-graph")


def scaled_out(setting: Setting) -> None:
    with scaled_copy(setting) as place:
        sweep(setting, place, "sweep-scaled")
