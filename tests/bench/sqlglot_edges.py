"""Reads lineage cases as JSON and prints sqlglot's column edges for each. Runs in the peer's Python."""

import json
import sys

from sqlglot import exp, parse_one
from sqlglot.lineage import lineage


def edges(case: dict) -> list[tuple[str, str]]:
    schema: dict[str, dict] = {}
    for qualified_name, columns in case["schema"].items():
        database, name = qualified_name.split(".")
        schema.setdefault(database, {})[name] = dict.fromkeys(columns, "unknown")
    query = parse_one(case["sql"], read="spark").expression.unnest().pop()
    target = case["expected"]["targets"][0]
    # An INSERT fills its table's columns by position.
    if names := [exp.to_identifier(name) for name in case["schema"].get(target, [])]:
        renaming = exp.TableAlias(this=exp.to_identifier("q"), columns=names)
        query = exp.select("*").from_(exp.Subquery(this=query, alias=renaming))
    outputs = lineage(
        None, query, schema, dialect="spark", db=case["default_database"], trim_selects=False
    )
    return [
        (
            f"{exp.table_name(node.source)}.{node.name.split('.')[-1]}".lower(),
            f"{target}.{output}".lower(),
        )
        for output, root in outputs.items()
        for node in root.walk()
        if isinstance(node.source, exp.Table)
    ]


if __name__ == "__main__":
    json.dump([edges(case) for case in json.load(sys.stdin)], sys.stdout)
