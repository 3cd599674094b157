"""What every row is given, and how one fails."""

import os
import reprlib
import subprocess
from dataclasses import dataclass
from pathlib import Path


class Failure(Exception):
    """A row that gives no figure."""


@dataclass(frozen=True)
class Setting:
    binary: Path
    shared: Path
    work: Path
    small: bool
    seed: int
    rounds: int
    seconds: int

    def scaled(self, count: int) -> int:
        return count // 50 if self.small else count

    def named(self, name: str) -> str:
        """A name for a folder, database or prefix, which differs between sizes and seeds."""
        if self.seed:
            name += f"_seed{self.seed}"
        return f"bench_{name}_small" if self.small else f"bench_{name}"

    def peer_file(self, name: str) -> Path:
        return self.shared / "peers" / name


def server(name: str) -> str:
    """The URL of a server that tests/servers/run has started."""
    variable = f"VEINWAY_TEST_{name}"
    if variable not in os.environ:
        raise Failure(f"{variable} is not set; `tests/servers/run --start` prints it")
    return os.environ[variable]


def require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise Failure(f"{what}: {reprlib.repr(ours)} is not {reprlib.repr(theirs)}")


def output_of(
    *command: str | Path,
    stdin: str = "",
    env: dict[str, str] | None = None,
    statuses: tuple[int, ...] = (0,),
) -> str:
    program = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
    except FileNotFoundError:
        raise Failure(f"`{program}` is not installed") from None
    if done.returncode not in statuses:
        raise Failure(
            f"{program} ended with {done.returncode}: {(done.stdout + done.stderr)[-2000:]}"
        )
    return done.stdout
