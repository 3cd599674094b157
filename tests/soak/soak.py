"""Loads two replicas on Postgres and Redis while one is killed and restarted."""

import argparse
import base64
import random
import secrets
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median, quantiles

from postgres import recreate, run_sql, url_of
from processes import PROJECTIONS, megabytes, wait_until
from replicas import NoAnswer, Replica
from setting import Failure, output_of, require_equal, server
from workload import Workload

FOLLOW = "subscription($c: String) { qualityAlerts(after: $c) { cursor state alert { id } } }"
AUDIT = """query($c: String) { auditTrail(first: 500, after: $c) {
  nodes { action subjects { name } } pageInfo { hasNextPage endCursor } } }"""
SECONDS_DOWN, EVENTS_PER_CONNECTION, ALLOWED_GROWTH = 3, 7, 0.15


class Subscriber:
    """Resumes by cursor on the next replica whenever its stream ends, or after `patience` events."""

    def __init__(self, replicas: list[Replica], cursor: str, patience: int | None = None) -> None:
        self.replicas, self.cursor, self.patience = cycle(replicas), cursor, patience
        self.seen: list[tuple[str, str]] = []
        self.connections = 0

    def listen(self) -> None:
        replica = next(self.replicas)
        if not replica.is_up:
            time.sleep(0.1)
            return
        self.connections += 1
        with suppress(NoAnswer):
            for reply in islice(replica.events(FOLLOW, c=self.cursor), self.patience):
                event = reply["qualityAlerts"]
                self.cursor = event["cursor"]
                self.seen.append((event["state"], event["alert"]["id"]))

    def follow(self, over: threading.Event) -> None:
        while not over.is_set():
            self.listen()

    def drain(self) -> None:
        before = None
        while before != len(self.seen):
            before = len(self.seen)
            self.listen()


class Load:
    def __init__(self, steady: Replica, victim: Replica, seconds: int) -> None:
        self.steady, self.victim, self.seconds = steady, victim, seconds
        self.began = time.monotonic()
        self.faults: list[str] = []

    def ticks(self, period: float) -> Iterator[int]:
        """Counts at a fixed rate until the time is up. After a delay it catches up."""
        for number in count():
            time.sleep(max(0, self.began + number * period - time.monotonic()))
            if time.monotonic() >= self.began + self.seconds:
                return
            yield number

    def send(self, request: Callable[[Replica, int], None], rate: int) -> str:
        times, cut_off = [], 0
        choice = random.Random(request.__name__)
        for number in self.ticks(1 / rate):
            life = self.victim.lives
            replica = self.victim if self.victim.is_up and choice.random() < 0.5 else self.steady
            start = time.monotonic()
            try:
                request(replica, number)
                times.append(1e3 * (time.monotonic() - start))
            except Failure as failure:
                was_killed = not replica.is_up or (replica is self.victim and replica.lives > life)
                if isinstance(failure, NoAnswer) and was_killed:
                    cut_off += 1
                else:
                    self.faults.append(f"{request.__name__} on {replica.name}: {failure}")
        if len(times) < 2:
            raise Failure(f"{request.__name__} got no answers: {self.faults[:3]}")
        p99 = quantiles(times, n=100, method="inclusive")[-1]
        return (
            f"{request.__name__:13}{len(times):6} answered {cut_off:2} cut off   "
            f"median {median(times):.1f} ms, p99 {p99:.0f} ms, worst {max(times):.0f} ms"
        )

    def kill_and_restart(self, kills: int) -> None:
        delays = random.Random(0)
        for _ in islice(self.ticks(self.seconds / (kills + 1)), 1, kills + 1):
            # At an arbitrary moment the replica would nearly always be idle.
            self.victim.got_write.clear()
            self.victim.got_write.wait(5)
            time.sleep(delays.uniform(0, 0.01))
            self.victim.kill()
            time.sleep(SECONDS_DOWN)
            self.victim.start()

    def memory_by_fifth(self) -> list[float]:
        fifths: list[list[float]] = [[] for _ in range(5)]
        for second in self.ticks(1):
            fifths[5 * second // self.seconds].append(megabytes(self.steady.process))
        return [median(fifth) for fifth in fifths]


def start_replicas(stack: ExitStack, binary: Path, folder: Path) -> list[Replica]:
    name = f"soak_{secrets.token_hex(4)}"
    recreate(name)
    stack.callback(run_sql, "postgres", f"DROP DATABASE {name} WITH (FORCE)")
    (folder / "sources").mkdir()
    env = {
        "VEINWAY_DATABASE": url_of(name),
        "VEINWAY_REDIS": server("REDIS"),
        "VEINWAY_PREFIX": name,
        "VEINWAY_SECRET_KEY": base64.b64encode(secrets.token_bytes(32)).decode(),
        "VEINWAY_SQLITE_ROOT": str(folder / "sources"),
        "VEINWAY_AUTH": "true",
        "VEINWAY_LOG": "error,veinway=warn",
    }
    key = output_of(binary, "key", "create", f"--data={folder / 'steady'}", env=env).strip()
    replicas = [
        Replica(role, binary, env | {"VEINWAY_DATA": str(folder / role)}, key)
        for role in ("steady", "victim")
    ]
    for replica in replicas:
        stack.callback(replica.kill)
        replica.start()
    return replicas


def check_writes(replicas: list[Replica], work: Workload) -> None:
    audited: Counter[tuple[str, str]] = Counter()
    page = {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        trail = replicas[0].ask(AUDIT, c=page["endCursor"])["auditTrail"]
        page = trail["pageInfo"]
        for entry in trail["nodes"]:
            audited.update((entry["action"], subject["name"]) for subject in entry["subjects"])
    for write in work.writes:
        what = f"{write.action} {write.subject}"
        require_equal(f"audit entries of {what}", audited[write.action, write.subject], 1)
        for replica in replicas:
            require_equal(f"{what} on {replica.name}", replica.ask(write.query)["it"], write.answer)
    print(f"Writes: {len(work.writes)} acknowledged, each audited once and read on both replicas")


def check_alerts(subscribers: dict[str, Subscriber], states: list[str]) -> None:
    for name, subscriber in subscribers.items():
        subscriber.drain()
        seen = subscriber.seen
        require_equal(f"the number of events of {name}", len(seen), len(states))
        alerts = list(dict.fromkeys(alert for _, alert in seen))
        in_pairs = [alert for alert in alerts for _ in ("OPEN", "RESOLVED")]
        require_equal(f"the events of {name}", seen, list(zip(states, in_pairs)))
        print(f"Alerts, {name}: {len(seen)} events in order, {subscriber.connections} connections")


def check_projections(replica: Replica, other: Replica) -> None:
    def is_current() -> bool:
        copies = replica.ask(PROJECTIONS)["projections"]
        return all(copy["isServing"] and copy["commitsBehind"] == 0 for copy in copies)

    wait_until(f"the projections of {replica.name}", is_current, 60)
    # Each replica has its own copies, and either might take the task.
    other.process.send_signal(signal.SIGSTOP)
    print(f"Projections, {replica.name}: {replica.run_task('verifyProjections(wait: true)')}")
    other.process.send_signal(signal.SIGCONT)


def soak(stack: ExitStack, binary: Path, seconds: int, kills: int) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    steady, victim = replicas = start_replicas(stack, binary, folder)
    work = Workload(steady, folder / "sources" / "shop.db")
    victim.ask('{ search(query: "orders", fresh: true) { totalCount } }')
    cursor = steady.ask("{ alerts(first: 0) { eventCursor } }")["alerts"]["eventCursor"]
    live = {
        "on steady": Subscriber([steady], cursor),
        "on victim": Subscriber([victim], cursor),
        "on each in turn": Subscriber(replicas, cursor, EVENTS_PER_CONNECTION),
    }

    load, over = Load(steady, victim, seconds), threading.Event()
    with ThreadPoolExecutor(16) as pool, ExitStack() as ending:
        ending.callback(over.set)
        followers = [pool.submit(subscriber.follow, over) for subscriber in live.values()]
        senders = [pool.submit(load.send, *request) for request in work.requests().items()]
        memory = pool.submit(load.memory_by_fifth)
        load.kill_and_restart(kills)
        print(*(sender.result() for sender in senders), sep="\n")
    for follower in followers:
        follower.result()
    fifths = memory.result()
    print(f"Kills: {victim.lives - 1} in {seconds} s")
    print("Memory of steady, by fifth of the run:", *(f"{fifth:.0f}" for fifth in fifths), "MB")
    if load.faults:
        raise Failure("\n".join([f"{len(load.faults)} requests went wrong", *load.faults[:10]]))
    require_equal("the number of kills", victim.lives - 1, kills)

    # The last check may have been cut off.
    work.check(steady, 0)
    check_writes(replicas, work)
    replays = {f"replayed on {one.name}": Subscriber([one], cursor) for one in replicas}
    check_alerts(live | replays, work.alert_states)
    check_projections(steady, victim)
    check_projections(victim, steady)
    # The first fifth is left out, as caches and pools fill in it.
    if (growth := fifths[-1] / fifths[1] - 1) > ALLOWED_GROWTH:
        raise Failure(f"memory grew by {growth:.0%} from the second fifth to the last")
    print("Passed")


def main() -> None:
    release = Path(__file__).resolve().parents[2] / "target/release/veinway"
    parser = argparse.ArgumentParser(prog="tests/soak/run", description=__doc__)
    parser.add_argument("--binary", type=Path, default=release, help="default: the release build")
    parser.add_argument("--seconds", type=int, default=300, help="of load; default: 300")
    parser.add_argument("--kills", type=int, default=6, help="default: 6")
    options = parser.parse_args()
    if options.kills < 0 or options.seconds < 10 * (options.kills + 1):
        parser.error("allow 10 seconds for each kill, and 10 more")
    try:
        with ExitStack() as stack:
            soak(stack, options.binary, options.seconds, options.kills)
    except Failure as failure:
        sys.exit(f"Failed: {failure}")


if __name__ == "__main__":
    main()
