"""Measures Veinway beside its peers: both in one run, once their answers have been compared."""

import argparse
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import generator
import row_alerts
import row_crawl
import row_openlineage
import row_pages
import row_quality
import row_search
import row_sql
import row_startup
import row_sweep
import row_sync
import row_walks
from setting import Failure, Setting

ROWS: dict[str, Callable[[Setting], None]] = {
    "pages": row_pages.embedded,
    "pages-postgres": row_pages.on_postgres,
    "sql": row_sql.run,
    "quality": row_quality.run,
    "walks": row_walks.embedded,
    "walks-neo4j": row_walks.through_neo4j,
    "search": row_search.run,
    "sync": row_sync.run,
    "crawl": row_crawl.run,
    "openlineage": row_openlineage.run,
    "alerts": row_alerts.run,
    "startup": row_startup.run,
    "sweep": row_sweep.embedded,
    "sweep-graph": row_sweep.with_graph,
    "sweep-scaled": row_sweep.scaled_out,
}


def main() -> int:
    project = Path(__file__).resolve().parents[2]
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    option = parser.add_argument
    option("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    option("--binary", type=Path, default=project / "target/release/veinway", help="%(default)s")
    option("--shared", type=Path, default=project.parent / "shared", help="%(default)s")
    option(
        "--work",
        type=Path,
        default=Path(tempfile.gettempdir(), "veinway-bench"),
        help="keeps the peers and the loaded catalogs: %(default)s",
    )
    option("--small", action="store_true", help="make the catalogs 50 times smaller")
    option("--seed", type=int, default=0, help="another gives other catalogs: %(default)s")
    option("--rounds", type=int, default=3, help="turns that each side takes: %(default)s")
    option("--seconds", type=int, default=5, help="length of a turn under load: %(default)s")
    options = vars(parser.parse_args())
    rows = options.pop("rows") or list(ROWS)
    for name in ("binary", "shared", "work"):
        options[name] = options[name].resolve()
    setting = Setting(**options)
    generator.SEED = setting.seed

    if unknown := [row for row in rows if row not in ROWS]:
        parser.error(f"there is no row `{unknown[0]}`; choose from {', '.join(ROWS)}")
    if min(setting.rounds, setting.seconds) < 1:
        parser.error("--rounds and --seconds must be at least 1")
    if setting.seed < 0:
        parser.error("--seed must be at least 0")
    if not setting.binary.is_file():
        parser.error(f"--binary: there is no {setting.binary}; run `cargo build --release`")
    if not (setting.shared / "peers").is_dir():
        parser.error(f"--shared: there is no {setting.shared / 'peers'}")

    # Unwinds as Ctrl-C does, which stops the processes that a row has started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failed = False
    for row in rows:
        try:
            ROWS[row](setting)
        except Failure as failure:
            print(f"{row}: FAILED: {failure}", file=sys.stderr)
            failed = True
        except KeyboardInterrupt:
            return 130
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
