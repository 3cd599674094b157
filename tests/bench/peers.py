"""Installs each peer in the work folder, from its usual registry."""

import json
import os
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from urllib.parse import urlsplit

from processes import scratch_folder, started, wait_until
from setting import Setting, output_of

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "SODA_CORE_TELEMETRY_ENABLED": "false",
    "DATAHUB_TELEMETRY_ENABLED": "false",
}


@contextmanager
def removed_on_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def python_peer(setting: Setting, name: str, requirement: str) -> Path:
    """The `bin` folder of a virtual environment that holds the peer."""
    home = setting.work / "peers" / name
    if not home.exists():
        with removed_on_failure(home):
            output_of(sys.executable, "-m", "venv", home)
            output_of(home / "bin/pip", "install", "--quiet", requirement)
    return home / "bin"


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


@contextmanager
def marquez(setting: Setting, database_url: str) -> Iterator[str]:
    home, version = setting.work / "peers/marquez", "0.50.0"
    if not home.exists():
        with removed_on_failure(home):
            artifact = f"-Dartifact=io.github.marquezproject:marquez-api:{version}"
            output_of(
                "mvn", "--batch-mode", "dependency:copy", artifact, f"-DoutputDirectory={home}"
            )
    database, port = urlsplit(database_url), free_port()
    connector = {"type": "http", "bindHost": "127.0.0.1"}
    configuration = {
        "server": {
            "applicationConnectors": [connector | {"port": port}],
            "adminConnectors": [connector | {"port": 0}],
            "requestLog": {"appenders": []},
        },
        "db": {
            "driverClass": "org.postgresql.Driver",
            "url": f"jdbc:postgresql://{database.hostname}:{database.port}{database.path}",
            "user": database.username,
            "password": database.password,
        },
        "migrateOnStartup": True,
        "search": {"enabled": False},
        "logging": {"level": "OFF"},
    }
    with scratch_folder(setting) as folder:
        (file := folder / "marquez.yml").write_text(json.dumps(configuration))
        with started("java", "-jar", home / f"marquez-api-{version}.jar", "server", file):
            wait_until("Marquez", lambda: is_listening(port), seconds=120)
            yield f"http://127.0.0.1:{port}"


@contextmanager
def postgraphile(setting: Setting, database_url: str) -> Iterator[tuple[str, Popen]]:
    node, home = setting.work / "peers/node", setting.work / "peers/postgraphile"
    env = NO_TELEMETRY | {"PATH": f"{node / 'bin'}:{os.environ['PATH']}"}
    if not home.exists():
        with removed_on_failure(home):
            output_of(
                "micromamba", "create", "--yes", "--prefix", node, "-c", "conda-forge", "nodejs=22"
            )
            output_of("npm", "install", "--prefix", home, "--no-audit", "postgraphile@5.1", env=env)
    # Node looks for packages beside the script, so it is given a link that it must not resolve.
    script = home / "postgraphile.mjs"
    script.unlink(missing_ok=True)
    script.symlink_to(setting.peer_file(script.name))
    port = free_port()
    env |= {"NODE_ENV": "production", "GRAPHILE_ENV": "production"}
    with started(
        "node", "--preserve-symlinks-main", script, database_url, str(port), env=env
    ) as process:
        wait_until("PostGraphile", lambda: is_listening(port), seconds=60)
        yield f"http://127.0.0.1:{port}/graphql", process
