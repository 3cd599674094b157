"""The cases that build the awkward shapes, on which the others rely, and those that remove them."""

from sweep.cases import TASK, Case, Clock, command, in_batches, mutation
from sweep.inputs import WIDE_COLUMNS, Sizes
from sweep.keys import CHANNEL, Keys
from sweep.replies import Count

SHEET = "{ rowCount changedRowCount }"
WIDE = 'putTable(input: {name: "odd.wide", columns: $columns_2000}) { id }'
SCRIPT = 'recordSql(input: {job: "script", sql: $script_5000}) { diagnostics { message } }'
DICTIONARY = "input: {file: {csv: $dictionary_50000}, createLabels: true}"


def lengthen_history(keys: Keys, clock: Clock) -> Count:
    """Copies a result back in time, a second apart, under ids far below any that the gateway gives."""
    rule, count = int(keys["long_rule_id"].rpartition("_")[2], 16), keys.world.size.results
    kept = "tenant_id, rule_id, outcome, actual, expected, message, duration_ms, failing_rows_sql"
    with clock.running():
        keys.world.place.run_sql(f"""
            WITH RECURSIVE step (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM step WHERE n < {count - 1})
            INSERT INTO quality_result (id, task_id, checked_at, {kept})
            SELECT n, n, checked_at - CAST({count} - n AS bigint) * 1000000, {kept}
            FROM step, (SELECT * FROM quality_result WHERE rule_id = {rule}) AS original""")
    history = "query node(id: $long_rule_id) { ... on QualityRule { history { totalCount } } }"
    return Count(keys.ask(history)["node"]["history"]["totalCount"])


def building(size: Sizes) -> list[Case]:
    def once(field: str, things: int | None = None) -> Case:
        return mutation(field, once=True, things=things)

    return [
        once(WIDE, WIDE_COLUMNS),
        once('createClassification(input: {name: "reach"}) { id }'),
        once('createTag(input: {name: "big"}) { id }'),
        in_batches("tagAssets(assetIds: $batch_ids, tagIds: [$big_tag_id]) { id }", size.tagged),
        once(f"importTerms(input: {{file: {{csv: $terms_2000}}}}) {SHEET}"),
        once(f"importDictionary({DICTIONARY}) {SHEET}"),
        once(SCRIPT, size.statements),
        once('createTag(input: {name: "flowing", propagates: true}) { id }'),
        once("addTags(assetId: $hub_column_id, tagIds: [$flowing_tag_id]) { id }", size.statements),
        command("record $folder/jobs", once=True, things=size.jobs),
        command("import openlineage $folder/events.jsonl", once=True, things=2 * size.runs),
        command("import dbt $folder/dbt", once=True, things=size.models),
        once('createSource(input: {name: "shop", url: $source_url, schedule: null}) { id }'),
        once(f'crawlSource(name: "shop", wait: true) {TASK}'),
        command("apply $folder/rules.yaml", once=True, things=2 * size.source_tables),
        once(f"runQualityChecks(wait: true) {TASK}"),
        Case("a rule's results, written straight into the record", lengthen_history, once=True),
        once(f"putNotificationChannel(input: {{{CHANNEL}, wantsDigest: true}}) {{ id }}"),
    ]


def removing(size: Sizes) -> list[Case]:
    changes = {
        'updateTag(id: $big_tag_id, input: {color: "red"}) { id }': size.tagged,
        "deleteTag(id: $big_tag_id) { id }": size.tagged,
        "removeTags(assetId: $hub_column_id, tagIds: [$flowing_tag_id]) { id }": size.statements,
        "deleteAsset(id: $script_job_id) { id }": size.statements,
        "deleteAsset(id: $wide_table_id) { id }": WIDE_COLUMNS,
        "deleteQualityRule(id: $long_rule_id) { id }": size.results,
        'deleteSource(name: "shop") { id }': size.source_tables,
    }
    again = [
        mutation(SCRIPT, note="unchanged", things=size.statements),
        mutation(WIDE, note="one column retyped"),
        mutation(f"importDictionary(dryRun: true, {DICTIONARY}) {SHEET}", note="unchanged"),
    ]
    return again + [mutation(field, once=True, things=count) for field, count in changes.items()]
