"""Asks the product what it offers, and finds what no case times."""

import re
from collections.abc import Iterator

from processes import Gateway
from setting import Setting, output_of

ROOTS = """{ __schema { query: queryType { fields { name } }
    mutation: mutationType { fields { name } } subscription: subscriptionType { fields { name } } } }"""
PIPELINE_VERBS = ["create", "update", "pause", "resume", "restart", "snapshot", "delete", "compare"]
NEED_CONNECT = [
    "query pipeline",
    "mutation importConnectors",
    *(f"mutation {verb}Pipeline" for verb in PIPELINE_VERBS),
]
REASONS = {
    **dict.fromkeys(NEED_CONNECT, "needs Kafka Connect"),
    "mutation verifyProjections": "reads the whole catalog, so it is timed once, as `veinway verify`",
    "mutation dismissRenameSuggestion": "needs a source that is changed before each call",
    "POST /v1/import/dbt": "is what `veinway import dbt` calls",
}


def subcommands(setting: Setting, *words: str) -> Iterator[str]:
    listed = output_of(setting.binary, *words, "--help").partition("Commands:\n")[2]
    names = re.findall(r"^  (\S+)", listed.partition("\n\n")[0], re.MULTILINE)
    if not names:
        yield " ".join(["veinway", *words])
    for name in names:
        if name != "help":
            yield from subcommands(setting, *words, name)


def offered(setting: Setting, ours: Gateway) -> Iterator[str]:
    for kind, root in ours.ask(ROOTS)["__schema"].items():
        yield from (f"{kind} {field['name']}" for field in root["fields"])
    for path, methods in ours.call("GET", "/api/openapi.json")["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)
    yield from subcommands(setting)


def has_case(entry: str, names: list[str]) -> bool:
    pattern = re.sub(r"\{\w+\}", "[^/?]+", entry) + "($|[ ?(])"
    return any(re.match(pattern, name) for name in names)


def report_gaps(setting: Setting, ours: Gateway, names: list[str]) -> int:
    """Prints what has no case. Returns how many lack a reason, or have one that they don't need."""
    entries = list(offered(setting, ours))
    missing = [entry for entry in entries if not has_case(entry, names)]
    print(
        f"{len(entries) - len(missing)} of {len(entries)} fields, routes and commands have a case"
    )
    for entry in missing:
        print(f"  no case for {entry}: {REASONS.get(entry, 'NO REASON IS GIVEN')}")
    for entry in REASONS.keys() - missing:
        print(f"  A REASON IS LEFT OVER for {entry}")
    return len(REASONS.keys() ^ missing)
