"""The REST routes, and those for monitoring."""

import json

from sweep.cases import Case, route

METADATA = "/api/v1/metadata"
GETS = [
    "/api/lineage/upstream/$fed_table",
    "/api/lineage/downstream/$fed_table",
    "/api/lineage/downstream/$hub?depth=10",
    "/api/lineage/full/$fed_table",
    "/api/v1/lineage/$fed_table_id?direction=both&depth=5",
    "/api/v1/lineage/$fed_table_id/impact",
    "/api/v1/lineage/$hub_id/impact",
    f"{METADATA}/search?keyword=$word",
    f"{METADATA}/search?keyword=$common_word&database=$database&tags=big",
    f"{METADATA}/search?page=$deep_page&size=20",
    f"{METADATA}/tables",
    f"{METADATA}/tables?tags=$tag",
    f"{METADATA}/tables?page=$deep_page&size=20",
    f"{METADATA}/tables/$table_id",
    f"{METADATA}/tables/$wide_table_id",
    f"{METADATA}/tables/$table/columns",
    f"{METADATA}/tables/$wide_table_id/columns",
    f"{METADATA}/terms",
    f"{METADATA}/tags",
    "/api/v1/quality/rules",
    "/api/v1/quality/reports/$checked_table_id",
    "/api/v1/quality/reports/shop.orders_0",
    "/v1/search/table?keyword=$word",
    "/v1/search/column?page=$deep_page&size=20",
    "/v1/search/table/$table_id",
    "/api/openapi.json",
    "/healthz",
    "/readyz",
    "/metrics",
]


def send(line: str, **body: object) -> Case:
    return route(line, json.dumps(body), note=", ".join(body))


CASES = [
    *(route(f"GET {path}") for path in GETS),
    send("POST /v1/search/aggregate", keyword="$word"),
    send("POST /v1/search/aggregate", keyword="$word", types=["table"], filters={"tag": "big"}),
    send(
        "POST /api/lineage/parse",
        taskName="$fresh",
        sql="CREATE TABLE $new_table AS SELECT * FROM $table",
    ),
    route("POST /api/v1/lineage", "$event", things=1),
    route("POST /api/v1/lineage/batch", "[$events_100]", things=100),
    send(f"POST {METADATA}/terms", name="$fresh"),
    send(f"PUT {METADATA}/terms/$term_id", definition="$fresh"),
    send(f"POST {METADATA}/tags", name="$fresh"),
    send(f"POST {METADATA}/assets/table/$table_id/tags", tagIds=["$new_tag_id"]),
    send(
        "POST /api/v1/quality/rules",
        name="$fresh",
        type="UNIQUE",
        targetTable="$checked_table",
        targetColumn="id",
    ),
    send("PUT /api/v1/quality/rules/$rule_id", description="$fresh"),
    send("POST /api/v1/quality/check", tableId="$checked_table_id"),
    send("POST /v1/search/table/index", name="$table", description="$fresh"),
    route("DELETE /v1/search/table/$new_table_id"),
    route("POST /v1/search/sync/table/incremental", starts_task=True),
    route("POST /v1/search/sync/table/full", starts_task=True),
    route("POST /v1/search/sync/full", starts_task=True),
]
