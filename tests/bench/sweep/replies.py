"""Checks a reply, and counts what is in it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from clients import graphql_data
from setting import Failure

TALLIES = ("totalCount", "rowCount", "done")
UNDONE = ("PARTIAL", "FAILED")


@dataclass(frozen=True)
class Count:
    things: int
    store_queries: int | None = None


def fields(value: Any) -> Iterator[tuple[str, Any]]:
    """Every field, at any depth. An item of a list is one without a name."""
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else (("", v) for v in value):
            yield name, inner
            yield from fields(inner)


def things_in(data: Any) -> int:
    """The items of its lists or, if it has none, what it says that it counted or did."""
    found = list(fields(data))
    for name, value in found:
        if name == "diagnostics" and isinstance(value, list) and value:
            raise Failure(f"the SQL was not all read: {value[0]}")
        if name == "state" and value in UNDONE:
            raise Failure(f"the work did not succeed: {data}")
    items = sum(not name for name, _ in found)
    tally = sum(value for name, value in found if name in TALLIES and isinstance(value, int))
    has_value = any(value and not isinstance(value, dict) for _, value in [("", data), *found])
    return items or tally or int(has_value)


def graphql_count(replies: list[bytes], may_be_null: bool = False) -> Count:
    things = store_queries = 0
    for reply in replies:
        [root] = graphql_data(reply).values()
        if root is None and not may_be_null:
            raise Failure("the answer is null")
        things += 0 if root is None else things_in(root)
        cost = json.loads(reply).get("extensions", {}).get("cost", {})
        store_queries += cost.get("storeQueries", 0)
    return Count(things, store_queries)
