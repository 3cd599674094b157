"""The small catalog that a release is given. It puts a row in every table, and uses every kind of check."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

Ask = Callable[..., Any]

WAREHOUSE = """
    CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT, fax TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id),
        amount DECIMAL(9, 2) NOT NULL DEFAULT 0, status TEXT, placed_at TIMESTAMP);
    CREATE TABLE mailing (address TEXT, domain TEXT);
    CREATE TABLE scratch (n INTEGER);
    CREATE VIEW paid AS SELECT id, amount FROM orders WHERE status = 'paid';
    INSERT INTO customers VALUES (1, 'one@example.com', NULL), (2, 'two@example.com', NULL);
    INSERT INTO orders VALUES (1, 1, 9.5, 'paid', '2026-01-01 08:00:00'), (2, NULL, -1, 'lost', NULL);
"""
BOUNDS = {"min": "0", "max": "100.50"}
RARELY = "0 0 29 2 *"


def change(ask: Ask, field: str, input_type: str, **fields: Any) -> str:
    query = f"mutation($input: {input_type}!) {{ {field}(input: $input) {{ id }} }}"
    return str(ask(query, input=fields)["id"])


def id_of(ask: Ask, name: str) -> str:
    return str(ask("query($name: String!) { asset(name: $name) { id } }", name=name)["id"])


def call(ask: Ask, mutation: str) -> None:
    ask(f"mutation {{ {mutation} {{ __typename }} }}")


def assets(ask: Ask, file: Path) -> None:
    warehouse = sqlite3.connect(file)
    warehouse.executescript(WAREHOUSE)
    source = {
        "name": "shop",
        "url": f"sqlite://{file}",
        "description": "订单",
        "exclude": ["*.tmp_*"],
    }
    change(ask, "createSource", "CreateSourceInput", **source, schedule=None)
    call(ask, 'crawlSource(name: "shop", wait: true)')
    warehouse.executescript("ALTER TABLE customers DROP COLUMN fax; DROP TABLE scratch")
    call(ask, 'crawlSource(name: "shop", wait: true)')

    columns = [
        {"name": "id", "dataType": "int", "isPrimaryKey": True},
        {"name": "email", "dataType": "varchar(80)", "description": "Where we write"},
        {"name": "age", "dataType": "int"},
    ]
    users = {"name": "erp.dbo.users", "description": "Everyone with a login", "columns": columns}
    storage = {"location": "PRIMARY", "format": "heap"}
    change(
        ask,
        "putTable",
        "PutTableInput",
        **users,
        storage=storage,
        properties={"tier": "1", "team": "erp"},
    )
    api = {
        "kind": "API",
        "name": "List orders",
        "method": "GET",
        "path": "/v1/orders",
        "lifecycle": "ACTIVE",
    }
    endpoint = change(ask, "putAsset", "PutAssetInput", **api)
    call(ask, f'addLineageEdge(input: {{from: "{id_of(ask, "shop.orders")}", to: "{endpoint}"}})')
    record = "mutation($input: RecordSqlInput!) { recordSql(input: $input) { sourceTables } }"
    for job, kind, sql in [
        (
            "build_mailing",
            "JOB",
            "INSERT INTO shop.mailing (address) SELECT email FROM shop.customers WHERE id > 0",
        ),
        (
            "build_mailing",
            "JOB",
            "INSERT INTO shop.mailing SELECT email, substr(email, 5) FROM shop.customers; SELEC 1",
        ),
        ("Sales", "DASHBOARD", "SELECT sum(amount) AS total FROM shop.paid"),
    ]:
        ask(record, input={"job": job, "kind": kind, "sql": sql, "dialect": "SQLITE"})


def dbt_project(name: str) -> dict[str, Any]:
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    metadata = {"dbt_schema_version": version, "project_name": name, "adapter_type": "postgres"}
    metadata["generated_at"] = "2026-03-01T08:00:00Z"
    if name != "mart":
        seed = {
            "name": "rates",
            "resource_type": "seed",
            "package_name": name,
            "schema": name,
            "config": {},
        }
        seed["relation_name"] = f"{name}.rates"
        return {
            "metadata": metadata,
            "nodes": {f"seed.{name}.rates": seed},
            "sources": {},
            "exposures": {},
        }
    model = {
        "name": "revenue",
        "resource_type": "model",
        "package_name": name,
        "schema": "mart",
        "relation_name": "mart.revenue",
        "description": "Money in, as dbt says",
        "config": {"materialized": "table"},
        "compiled_code": "select sum(amount) as total from shop.orders",
        "tags": ["finance"],
        "meta": {"owner": "accounts", "tier": 1},
        "columns": {"total": {"name": "total", "description": "In euros", "tags": ["finance"]}},
    }
    test = {
        "name": "not_null_revenue",
        "resource_type": "test",
        "package_name": name,
        "column_name": "total",
    }
    more = {
        "test_metadata": {"name": "not_null"},
        "depends_on": {"nodes": ["model.mart.revenue"]},
        "config": {},
    }
    nodes = {"model.mart.revenue": model, "test.mart.not_null_revenue": {**test, **more}}
    return {"metadata": metadata, "nodes": nodes, "sources": {}, "exposures": {}}


def labels(ask: Ask) -> None:
    group = change(
        ask,
        "createClassification",
        "CreateClassificationInput",
        name="Sensitivity",
        isExclusive=True,
    )
    masking = {"mask": "EMAIL", "propagates": True, "color": "red", "classificationId": group}
    pii = change(
        ask, "createTag", "CreateTagInput", name="PII", description="Identifies a person", **masking
    )
    team = change(
        ask, "createOwner", "CreateOwnerInput", name="sales", kind="TEAM", email="sales@example.com"
    )
    meaning = {
        "definition": "Money in",
        "category": "Sales",
        "synonyms": ["GMV", "收入"],
        "status": "APPROVED",
    }
    term = change(ask, "createTerm", "CreateTermInput", name="Revenue", ownerId=team, **meaning)
    revenue = id_of(ask, "mart.revenue")
    call(ask, f'addTags(assetId: "{id_of(ask, "customers.email")}", tagIds: ["{pii}"])')
    call(ask, f'stopTag(columnId: "{id_of(ask, "mailing.domain")}", tagId: "{pii}")')
    call(ask, f'addTerms(assetId: "{revenue}", termIds: ["{term}"])')
    call(ask, f'addOwners(assetId: "{id_of(ask, "shop.orders")}", ownerIds: ["{team}"])')
    call(ask, f'setDescription(assetId: "{revenue}", description: "Money in, before refunds")')


def events() -> list[dict[str, Any]]:
    facet = {"_producer": "https://example.com", "_schemaURL": "https://example.com/facet.json"}
    source = {"namespace": "s3://lake", "name": "raw/clicks"}
    flows = {"page": {"inputFields": [{**source, "field": "url"}]}}
    facets = {
        "schema": {
            **facet,
            "fields": [{"name": "page", "type": "string", "description": "Without its query"}],
        },
        "columnLineage": {**facet, "fields": flows},
        "ownership": {**facet, "owners": [{"name": "web"}]},
    }
    datasets = {
        "inputs": [source],
        "outputs": [{"namespace": "s3://lake", "name": "clean/pages", "facets": facets}],
    }
    job = {
        "namespace": "etl",
        "name": "clean",
        "facets": {"documentation": {**facet, "description": "Nightly"}},
    }
    error = {
        "errorMessage": {
            **facet,
            "message": "out of memory",
            "programmingLanguage": "JAVA",
            "stackTrace": "at A",
        }
    }
    runs = [("START", 1, 1, {}), ("COMPLETE", 1, 2, {}), ("FAIL", 2, 3, error)]
    return [
        {
            "eventType": kind,
            "eventTime": f"2026-03-01T0{hour}:00:00Z",
            "producer": "https://example.com",
            "run": {"runId": f"00000000-0000-0000-0000-00000000000{run}", "facets": run_facets},
            "job": job,
            **datasets,
        }
        for kind, run, hour, run_facets in runs
    ]


def quality(ask: Ask, receiver: str) -> None:
    wanted = {"severities": ["CRITICAL", "WARNING"], "kinds": ["CHECK_FAILED"]}
    hook = {
        "name": "pager",
        "kind": "WEBHOOK",
        "url": receiver,
        "secret": "sixteen characters",
        "filter": wanted,
    }
    channel = change(ask, "putNotificationChannel", "PutNotificationChannelInput", **hook)
    call(ask, f'testNotificationChannel(id: "{channel}")')
    orders, customers = id_of(ask, "shop.orders"), id_of(ask, "shop.customers")
    checks: list[tuple[str | None, str, dict[str, Any]]] = [
        ("customer_id", "notNull", {"maxFailingRatio": "0.001"}),
        ("id", "unique", {"maxFailingRows": 2}),
        (None, "uniqueTogether", {"columns": ["id", "status"]}),
        ("amount", "range", BOUNDS),
        ("status", "regex", {"pattern": "^[a-z]+$"}),
        ("status", "enum", {"values": ["paid", "open"]}),
        (
            "customer_id",
            "foreignKey",
            {"referencedTableId": customers, "referencedColumns": ["id"]},
        ),
        (
            None,
            "customSql",
            {"sql": "SELECT id FROM orders WHERE amount > 99", "mode": "FAILING_ROWS"},
        ),
        ("placed_at", "freshness", {"maxDelaySeconds": 3600, "timeZone": "Asia/Shanghai"}),
        (None, "volume", {"equals": "2"}),
        (None, "volumeChange", {"bounds": {"min": "-0.1"}, "relative": True}),
        (None, "schemaChange", {"allowAdded": True}),
        ("status", "distinctCount", BOUNDS),
        ("status", "nullCount", BOUNDS),
        ("amount", "singleValue", {"measure": "SUM", "bounds": BOUNDS}),
        ("id", "compare", {"measure": "MAX", "otherTableId": customers, "maxDifference": "1"}),
    ]
    for column, name, settings in checks:
        rule = {"name": name, "tableId": orders, "column": column, "check": {name: settings}}
        change(ask, "createQualityRule", "CreateQualityRuleInput", **rule)
    later = {
        "rowFilter": "id > 0",
        "schedule": RARELY,
        "severity": "INFO",
        "description": "Leap days",
    }
    rule = {"name": "scheduled", "tableId": orders, "check": {"volume": {"min": "1"}}}
    change(ask, "createQualityRule", "CreateQualityRuleInput", **rule, **later)
    call(ask, f'runQualityChecks(tableId: "{orders}", wait: true)')
    call(
        ask,
        f'acknowledgeAlert(id: "{ask("{ alerts(first: 1) { nodes { id } } }")["nodes"][0]["id"]}")',
    )


def pipeline(ask: Ask, address: str) -> None:
    table = {
        "from": "erp.dbo.users",
        "columns": [
            {"name": "email", "rename": "address", "mask": True},
            {"name": "age", "cast": "TEXT"},
        ],
        "rowFilter": [{"column": "id", "is": "AT_LEAST", "values": ["1"]}],
    }
    ends = {
        "source": {"url": f"sqlserver://app:pw@{address}/erp"},
        "target": {"url": f"oracle://app:pw@{address}/dw"},
    }
    change(
        ask,
        "createPipeline",
        "CreatePipelineInput",
        name="copy",
        description="Users",
        tables=[table],
        **ends,
    )
