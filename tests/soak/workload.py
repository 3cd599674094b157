"""The catalog, the requests of the load, and what each acknowledged write must leave behind."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from replicas import Replica
from setting import require_equal

TABLES, CHAIN = 500, 10
COLUMNS = [{"name": name} for name in ("id", "customer_id", "amount", "country", "created_at")]
RECORD = "mutation($i: RecordSqlInput!) { recordSql(input: $i) { __typename } }"
PAGE = """query($n: String!) { table(name: $n) {
  description tags { name } columns { nodes { name } } quality { score } } }"""
WALK = """query($n: String!) { table(name: $n) {
  lineage(upstream: 20, downstream: 0) { nodes { asset { qualifiedName } } } } }"""
SEARCH = "query($q: String!) { search(query: $q, first: 10) { nodes { node { id } } } }"


@dataclass(frozen=True)
class Write:
    """An acknowledged write: its audit entry, and a query with the answer that shows it."""

    action: str
    subject: str
    query: str
    answer: object


def seed(number: int) -> str:
    return f"seed.orders_{number % TABLES}"


def copy_sql(source: str, target: str) -> str:
    return f"INSERT INTO {target} (id, amount) SELECT id, amount FROM {source};"


class Workload:
    def __init__(self, replica: Replica, source: Path) -> None:
        self.source = source
        self.writes: list[Write] = []
        self.alert_states: list[str] = []

        inputs = [{"name": seed(number), "columns": COLUMNS} for number in range(TABLES)]
        put = "mutation($i: [PutTableInput!]!) { putTables(inputs: $i) { id } }"
        self.ids = [table["id"] for table in replica.ask(put, i=inputs)["putTables"]]
        chains = (copy_sql(seed(n - 1), seed(n)) for n in range(TABLES) if n % CHAIN)
        replica.ask(RECORD, i={"job": "chains", "sql": "\n".join(chains)})

        self.change_source("CREATE TABLE payments (id integer); INSERT INTO payments VALUES (1)")
        create = "mutation($i: CreateSourceInput!) { createSource(input: $i) { id } }"
        replica.ask(create, i={"name": "shop", "url": f"sqlite://{source}", "schedule": None})
        replica.run_task('crawlSource(name: "shop", wait: true)')
        table = replica.ask('{ table(name: "payments") { id } }')["table"]["id"]
        rule = {"name": "has an id", "tableId": table, "column": "id", "check": {"notNull": {}}}
        create = "mutation($i: CreateQualityRuleInput!) { createQualityRule(input: $i) { id } }"
        replica.ask(create, i=rule)
        replica.ask('{ search(query: "orders", fresh: true) { totalCount } }')

    def requests(self) -> dict[Callable[[Replica, int], None], int]:
        """Each kind of request, and how many of it to make in a second."""
        reads = {self.read_table: 20, self.search: 10, self.walk_lineage: 10}
        return reads | {self.put_table: 2, self.tag: 2, self.record_sql: 2, self.check: 1}

    def change_source(self, script: str) -> None:
        with closing(sqlite3.connect(self.source)) as source:
            source.executescript(script)

    def read_table(self, replica: Replica, number: int) -> None:
        table = replica.ask(PAGE, n=seed(number))["table"]
        require_equal("a table's columns", table["columns"]["nodes"], COLUMNS)

    def search(self, replica: Replica, number: int) -> None:
        hits = replica.ask(SEARCH, q=seed(number))["search"]["nodes"]
        require_equal("the best hit", hits[:1], [{"node": {"id": self.ids[number % TABLES]}}])

    def walk_lineage(self, replica: Replica, number: int) -> None:
        nodes = replica.ask(WALK, n=seed(number))["table"]["lineage"]["nodes"]
        require_equal("the tables upstream", len(nodes), number % CHAIN + 1)

    def put_table(self, replica: Replica, number: int) -> None:
        name, text = f"loaded_{number}", f"Written as number {number}"
        put = "mutation($i: PutTableInput!) { putTable(input: $i) { id } }"
        replica.ask(put, i={"name": name, "description": text, "columns": COLUMNS})
        query = f'{{ it: table(name: "{name}") {{ description columns {{ nodes {{ name }} }} }} }}'
        answer = {"description": text, "columns": {"nodes": COLUMNS}}
        self.writes.append(Write("PUT_ASSET", name, query, answer))

    def tag(self, replica: Replica, number: int) -> None:
        name, table = f"tag_{number}", self.ids[number % TABLES]
        create = "mutation($n: String!) { createTag(input: { name: $n }) { id } }"
        tag = replica.ask(create, n=name)["createTag"]
        query = f'{{ it: tag(name: "{name}") {{ id }} }}'
        self.writes.append(Write("CREATE_LABEL", name, query, tag))
        attach = "mutation($a: ID!, $t: ID!) { addTags(assetId: $a, tagIds: [$t]) { id } }"
        replica.ask(attach, a=table, t=tag["id"])
        query = f'{{ it: tag(name: "{name}") {{ assets {{ nodes {{ id }} }} }} }}'
        self.writes.append(Write("ATTACH", name, query, {"assets": {"nodes": [{"id": table}]}}))

    def record_sql(self, replica: Replica, number: int) -> None:
        job, target = f"job_{number}", f"mart.report_{number}"
        replica.ask(RECORD, i={"job": job, "sql": copy_sql(seed(number), target)})
        query = (
            f'{{ it: table(name: "{target}") {{ lineage {{ edges {{ from job {{ name }} }} }} }} }}'
        )
        edge = {"from": self.ids[number % TABLES], "job": {"name": job}}
        self.writes.append(Write("RECORD_SQL", job, query, {"lineage": {"edges": [edge]}}))

    def check(self, replica: Replica, _number: int) -> None:
        """Breaks or mends the source. It stays so until a check of it has been acknowledged."""
        state = "RESOLVED" if len(self.alert_states) % 2 else "OPEN"
        self.change_source(f"UPDATE payments SET id = {'NULL' if state == 'OPEN' else 1}")
        replica.run_task("runQualityChecks(wait: true)")
        self.alert_states.append(state)
