"""What each `$name` in a case stands for. Every run of a case draws its own, before the clock starts."""

import json
import re
from datetime import UTC, datetime, timedelta
from functools import cached_property
from string import Template
from typing import Any

import dbt_project
import generator
import postgres
import stores
from clients import graphql_data, graphql_request
from row_openlineage import KINDS
from sweep import inputs
from sweep.world import World

# Any other is an ID if its name ends in `_id`, a list of them if in `_ids`, and else a String.
TYPES = {
    "began": "DateTime!",
    "now": "DateTime!",
    "tomorrow": "DateTime!",
    "columns_20": "[ColumnInput!]!",
    "columns_2000": "[ColumnInput!]!",
    "fed_columns_and_one": "[ColumnInput!]!",
    "new_500_tables": "[PutTableInput!]!",
    "new_100_rules": "[CreateQualityRuleInput!]!",
    "entities_500": "[_Any!]!",
    "dbt_20_models": "ImportDbtInput!",
    "after": "String",
}
FAILING = 'name: $fresh, tableId: $checked_table_id, column: "email", check: {notNull: {}}'
CHANNEL = (
    'name: $fresh, kind: WEBHOOK, url: $hook, secret: "sixteen characters", wantsAlerts: false'
)

# Each of these is the last value in the reply to its operation.
ASKED = {
    "column_id": "query column(name: $column) { id }",
    "tag_id": "query tag(name: $tag) { id }",
    "term_id": "query term(name: $term) { id }",
    "owner_id": "query owner(name: $owner) { id }",
    "big_tag_id": 'query tag(name: "big") { id }',
    "flowing_tag_id": 'query tag(name: "flowing") { id }',
    "wide_table_id": 'query table(name: "odd.wide") { id }',
    "script_job_id": 'query asset(name: "script", kind: JOB) { id }',
    "hub_id": "query table(name: $hub) { id }",
    "hub_column_id": "query column(name: $hub_column) { id }",
    "fed_table_id": "query table(name: $fed_table) { id }",
    "fed_column_id": "query column(name: $fed_column) { id }",
    "checked_table_id": "query table(name: $checked_table) { id }",
    "rule_id": "query table(name: $checked_table) { openAlerts { rule { id } } }",
    "long_rule_id": 'query table(name: "shop.orders_0") { rules { id } }',
    "check_task_id": "query tasks(kind: CHECK, first: 1) { nodes { id } }",
    "new_table_id": "mutation putTable(input: {name: $new_table, columns: $columns_20}) { id }",
    "new_tag_id": "mutation createTag(input: {name: $fresh}) { id }",
    "new_term_id": "mutation createTerm(input: {name: $fresh}) { id }",
    "new_owner_id": "mutation createOwner(input: {name: $fresh}) { id }",
    "new_classification_id": "mutation createClassification(input: {name: $fresh}) { id }",
    "new_edit_id": """mutation setDescription(assetId: $table_id, description: $fresh)
        { edits(first: 1) { nodes { editId } } }""",
    "new_edge_id": "mutation addLineageEdge(input: {from: $table_id, to: $new_table_id}) { edgeId }",
    "new_rule_id": f"mutation createQualityRule(input: {{{FAILING}}}) {{ id }}",
    "new_schema_rule_id": """mutation createQualityRule(input:
        {name: $fresh, tableId: $checked_table_id, check: {schemaChange: {}}}) { id }""",
    "new_volume_rule_id": """mutation createQualityRule(input: {name: $fresh,
        tableId: $checked_table_id, check: {volumeChange: {bounds: {min: 0}}}}) { id }""",
    "counted_rule_id": """mutation runQualityChecks(ruleIds: [$new_volume_rule_id], wait: true)
        { results { nodes { rule { id } } } }""",
    "newly_failing_table_id": """mutation runQualityChecks(ruleIds: [$new_rule_id], wait: true)
        { results { nodes { rule { table { id } } } } }""",
    "new_alert_id": """query alerts(first: 1,
        filter: {tableIds: [$newly_failing_table_id], states: [OPEN]}) { nodes { id } }""",
    "new_channel_id": f"mutation putNotificationChannel(input: {{{CHANNEL}}}) {{ id }}",
    "new_source": """mutation createSource(input:
        {name: $fresh, url: $source_url, schedule: null}) { name }""",
    "new_key_id": "mutation createApiKey(input: {name: $fresh, role: VIEWER}) { key { id } }",
}
FILES = {
    "script_5000": "script.sql",
    "breaking_change": "change.sql",
    "dictionary_50000": "dictionary.csv",
    "terms_2000": "terms.csv",
}


def type_of(name: str) -> str:
    by_ending = {"id": "ID!", "ids": "[ID!]!"}.get(name.rpartition("_")[2], "String!")
    return TYPES.get(name, by_ending)


def second_column(table: generator.Table) -> str:
    """The one that `inputs.statement` computes from both of its tables."""
    return f"{table.qualified_name}.{list(table.columns)[1]}"


class Keys:
    def __init__(self, world: World) -> None:
        self.world = world
        chance, size, place = world.chance, world.size, world.place
        self.serial = next(world.serials)
        self.fresh = f"fresh{self.serial}"
        self.new_table = f"scratch.{self.fresh}"

        number = chance.randrange(size.tables)
        self.drawn = table = generator.table(number)
        self.table, self.table_id = table.qualified_name, world.table_ids[number]
        self.short_name, self.database, self.tag = table.name, table.database, table.tags[0]
        self.other_tag, self.column = table.tags[1], second_column(table)
        self.word, self.other_word, _ = table.name.split("_")
        longest = max(table.description.split(), key=len)
        self.two_words = f"{self.word} {self.other_word}"
        self.prefix, self.typo = longest[:3], f"{longest[:3]}x{longest[4:]}"
        self.common_word = generator.WORDS[0]
        self.table_500_ids = chance.sample(world.table_ids, 500)
        self.deep_cursor = chance.choice(world.cursors[size.tables * 8 // 10 : -50])
        self.deep_page = size.tables * 9 // 10 // 20
        self.term = f"term{chance.randrange(size.terms)}"
        self.owner = f"owner{chance.randrange(inputs.OWNERS)}"

        hub, fed = (
            generator.table(n) for n in (world.scripted[0], chance.choice(world.scripted[2:]))
        )
        self.hub, self.hub_column = hub.qualified_name, second_column(hub)
        self.fed_table, self.fed_column = fed.qualified_name, second_column(fed)
        self.drop_of_fed_table = f"DROP TABLE {fed.qualified_name}"
        self.fed_columns_and_one = [*stores.table_input(fed)["columns"], {"name": self.fresh}]
        self.job = f"step_{chance.randrange(size.jobs)}"
        self.statement = inputs.statement(f"{self.new_table} (a, b)", table, fed)
        self.run = inputs.run_id(chance.randrange(size.runs))
        self.checked_table = f"shop.orders_{chance.randrange(1, size.source_tables)}"

        now = datetime.now(UTC)
        self.began, self.now = world.began, now.isoformat()
        self.tomorrow = (now + timedelta(days=1)).isoformat()
        self.folder, self.hook = place.folder, world.hook
        self.source_url = f"sqlite://{place.folder}/sources/shop.db"
        empty = place.empty_database
        self.empty_database = f"--database={postgres.url_of(empty)}" if empty else ""

    def __getitem__(self, name: str) -> Any:
        if name in FILES:
            return (self.folder / FILES[name]).read_text()
        if name in ASKED and name not in vars(self):
            found = self.ask(ASKED[name])
            while isinstance(found, dict | list):
                found = [*(found.values() if isinstance(found, dict) else found)][-1]
            setattr(self, name, found)
        return getattr(self, name)

    def request(self, operation: str, **given: object) -> bytes:
        """`operation` is its kind and one root field, as in `query tag(name: $tag) { id }`."""
        kind, field = operation.split(maxsplit=1)
        names = dict.fromkeys(re.findall(r"\$(\w+)", field))
        declared = ", ".join(f"${name}: {type_of(name)}" for name in names)
        values = {name: given[name] if name in given else self[name] for name in names}
        return graphql_request(f"{kind}{declared and f'({declared})'} {{ {field} }}", **values)

    def ask(self, operation: str) -> Any:
        return graphql_data(self.world.ours.send(self.request(operation)))

    def fill(self, text: str) -> str:
        names = Template(text).get_identifiers()
        return Template(text).substitute({name: self[name] for name in names})

    @cached_property
    def columns_20(self) -> list[dict]:
        return stores.table_input(self.drawn)["columns"]

    @cached_property
    def columns_2000(self) -> list[dict]:
        """One column's type is new each time, so that each put makes a schema version."""
        columns = [{"name": f"c{n}", "dataType": "int"} for n in range(inputs.WIDE_COLUMNS)]
        columns[-1]["dataType"] = f"varchar({self.serial})"
        return columns

    @cached_property
    def new_500_tables(self) -> list[dict]:
        return [{"name": f"{self.new_table}_{n}", "columns": self.columns_20} for n in range(500)]

    @cached_property
    def new_100_rules(self) -> list[dict]:
        rule = {"tableId": self["checked_table_id"], "check": {"volume": {"min": 1}}}
        return [rule | {"name": f"{self.fresh} {n}"} for n in range(100)]

    @cached_property
    def entities_500(self) -> list[dict]:
        return [{"__typename": "Table", "id": table} for table in self.table_500_ids]

    @cached_property
    def dbt_20_models(self) -> dict:
        """In a database of its own, apart from the large project's."""
        text = json.dumps(dbt_project.artifacts(20)).replace('\\"dw\\"', f'\\"{self.fresh}\\"')
        artifacts = json.loads(text)
        return {"runResults": artifacts.pop("run_results"), "project": self.fresh, **artifacts}

    @cached_property
    def event(self) -> str:
        return inputs.event(self.serial, "COMPLETE")

    @cached_property
    def events_100(self) -> str:
        runs = [next(self.world.serials) for _ in range(50)]
        return ",".join(inputs.event(run, kind) for run in runs for kind in KINDS)
