"""The catalogs' contents. Each is the same on every run with one seed."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, product

LARGE_TABLES, COLUMNS, TAGS_EACH = 50_000, 20, 3
TAGS, TAG_COLOR, DATA_TYPE = [f"tag{number}" for number in range(1, 101)], "#aabbcc", "varchar(64)"
GRAPH_NODES, DEPTH, HUB = 1_000_000, 26, 0
# `--seed` sets it, before any row runs.
SEED = 0


def seeded(subject: int | str) -> random.Random:
    return random.Random(f"{SEED}/{subject}" if SEED else subject)


def vocabulary() -> list[str]:
    syllables = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
    chance = random.Random("words")
    words = ("".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(5_500))
    return list(dict.fromkeys(words))[:5_000]


WORDS = vocabulary()
# Zipf's law, less its head, which in real text is words like "the": the commonest is 1 in 60.
WEIGHTS = list(accumulate(1 / (rank + 10) for rank in range(len(WORDS))))


@dataclass(frozen=True)
class Table:
    database: str
    name: str
    description: str
    columns: dict[str, str]
    """Each one's description, by name."""
    tags: list[str]

    @property
    def qualified_name(self) -> str:
        return f"{self.database}.{self.name}"


def table(number: int) -> Table:
    chance = seeded(number)

    def words(count: int, separator: str = " ") -> str:
        return separator.join(chance.choices(WORDS, cum_weights=WEIGHTS, k=count))

    name, description = f"{words(2, '_')}_{number}", words(7)
    columns: dict[str, str] = {}
    while len(columns) < COLUMNS:
        columns[words(chance.randint(1, 2), "_")] = words(5)
    return Table(f"db{number % 50}", name, description, columns, chance.sample(TAGS, TAGS_EACH))


def node_name(node: int, nodes: int) -> str:
    """Names the graph's size and seed too, as plain Cypher finds a table by its name alone."""
    graph = f"{nodes}_seed{SEED}" if SEED else nodes
    return f"flow_{graph}.step_{node}"


def parents_in_graph(nodes: int) -> Iterator[tuple[int, list[int]]]:
    """Each node that is fed, with what feeds it: twice as many edges as nodes, in 27 layers.

    A node has two parents in the layer above. The hub also feeds 5.6% of all nodes, one node in
    1,000 feeds its own grandparent, and third parents make up the number of edges.
    """
    chance, width = seeded("graph"), -(-nodes // (DEPTH + 1))

    def layer_above(node: int) -> range:
        start = (node // width - 1) * width
        return range(max(start, HUB + 1), start + width)

    parents = {node: chance.sample(layer_above(node), 2) for node in range(width, nodes)}
    for child in chance.sample(range(width, 3 * width), nodes * 56 // 1000):
        parents[child].append(HUB)
    for child in chance.sample(range(3 * width, nodes), nodes // 1000):
        parents[parents[parents[child][0]][0]].append(child)
    missing = 2 * nodes - sum(map(len, parents.values()))
    for child in chance.sample(range(width, nodes), missing):
        others = [
            node for node in chance.sample(layer_above(child), 3) if node not in parents[child]
        ]
        parents[child].append(others[0])
    # A node of the top layer exists only if something reads it.
    unread = set(range(width)).difference(*parents.values())
    readers = {parent: child for child in range(width, 2 * width) for parent in parents[child][:1]}
    for child in range(width, 2 * width):
        if unread and readers[parents[child][0]] != child:
            parents[child][0] = unread.pop()
    return iter(parents.items())
