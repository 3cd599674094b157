"""The benchmarks' own databases on the test server, through psql."""

from collections.abc import Callable
from urllib.parse import urlsplit

from setting import output_of, server


def url_of(database: str) -> str:
    return urlsplit(server("POSTGRES"))._replace(path=f"/{database}").geturl()


def run_sql(database: str, script: str) -> str:
    options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
    return output_of("psql", *options, url_of(database), stdin=script).strip()


def exists(database: str) -> bool:
    return bool(run_sql("postgres", f"SELECT 1 FROM pg_database WHERE datname = '{database}'"))


def recreate(database: str) -> None:
    run_sql(
        "postgres", f"DROP DATABASE IF EXISTS {database} WITH (FORCE); CREATE DATABASE {database}"
    )


def filled(database: str, script: Callable[[], str]) -> str:
    """The URL of a database that `script` has filled. It gets its name only once it is whole."""
    if not exists(database):
        recreate("bench_filling")
        run_sql("bench_filling", script())
        run_sql("postgres", f"ALTER DATABASE bench_filling RENAME TO {database}")
    return url_of(database)
