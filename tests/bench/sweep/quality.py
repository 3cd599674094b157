"""Rules, results, alerts and notifications. The `long` rule is the one with 100,000 results."""

from sweep.cases import PAGE, TASK, mutation, paged, query, subscription
from sweep.keys import CHANNEL, FAILING

RESULTS = "{ nodes { outcome message checkedAt rule { name } } }"
REPORT = "quality { score dimensions { score } results { outcome rule { name } } }"
ALERTS = "{ nodes { title asset { qualifiedName } rule { name } result { outcome } } }"
CAUSES = "likelyCauses { summary path { name } } affectedDashboards { name }"
FILTERS = [
    "{}",
    "{states: [OPEN]}",
    "{states: [RESOLVED]}",
    "{severities: [CRITICAL]}",
    "{kinds: [CHECK_FAILED]}",
    "{tableIds: [$checked_table_id]}",
    '{tags: ["big"]}',
    "{owners: [$owner]}",
]


def of_long_rule(fields: str) -> str:
    return f"node(id: $long_rule_id) {{ ... on QualityRule {{ {fields} }} }}"


QUERIES = [
    f"table(name: $checked_table) {{ {REPORT} rules {{ name }} openAlerts {{ title }} }}",
    f'table(name: "shop.orders_0") {{ {REPORT} }}',
    f'tables(first: 500, filter: {{source: "shop"}}) {{ nodes {{ {REPORT} }} }}',
    "tables(first: 500) { nodes { quality { score } rules { id } openAlerts { id } } }",
    of_long_rule(f"history {RESULTS}"),
    of_long_rule("history { totalCount }"),
    of_long_rule("latestResult { outcome }"),
    "qualityRules { totalCount }",
    "qualityRules(first: 500) { nodes { table { name } column { name } latestResult { outcome } } }",
    f"qualityRules(first: 500) {{ nodes {{ history(first: 5) {RESULTS} }} }}",
    "qualityRules(first: 500) { nodes { history { totalCount } } }",
    "failingRows(ruleId: $rule_id, first: 100) { rows }",
    *(f"alerts(filter: {each}) {part}" for each in FILTERS for part in (ALERTS, "{ totalCount }")),
    f"alerts {{ nodes {{ {CAUSES} }} }}",
    f"task(id: $check_task_id) {{ results(first: 500) {RESULTS} }}",
    "notificationChannels { nodes { name deliveries { totalCount nodes { title } } } }",
]
WALK = "(first: 500, after: $after)"
READS = [
    *map(query, QUERIES),
    paged(of_long_rule(f"history{WALK} {{ nodes {{ outcome checkedAt }} {PAGE} }}")),
    paged(f"qualityRules{WALK} {{ nodes {{ id }} {PAGE} }}"),
]

MUTATIONS = [
    f"createQualityRule(input: {{{FAILING}}}) {{ id }}",
    "updateQualityRule(id: $rule_id, input: {description: $fresh}) { id }",
    "deleteQualityRule(id: $new_rule_id) { id }",
    "acceptSchemaBaseline(ruleId: $new_schema_rule_id) { id }",
    "acceptVolumeBaseline(ruleId: $counted_rule_id) { id }",
    "liftMask(assetId: $fed_column_id) { id }",
    f"runQualityChecks(tableId: $checked_table_id, wait: true) {TASK}",
    f"runQualityChecks(ruleIds: [$long_rule_id], wait: true) {TASK}",
    "acknowledgeAlert(id: $new_alert_id) { id }",
    "muteAlert(id: $new_alert_id, until: $tomorrow) { id }",
    f"putNotificationChannel(input: {{{CHANNEL}}}) {{ id }}",
    "testNotificationChannel(id: $new_channel_id) { title }",
    "deleteNotificationChannel(id: $new_channel_id) { id }",
    f"sendDigest(wait: true) {TASK}",
    "applyDefinitions(input: {rules: $new_100_rules}) { rules }",
]
EVENT = "qualityAlerts { cursor state alert { title asset { qualifiedName } } }"
WRITES = [
    subscription(EVENT, "runQualityChecks(ruleIds: [$new_rule_id]) { id }"),
    subscription(EVENT, "acknowledgeAlert(id: $new_alert_id) { id }"),
    *map(mutation, MUTATIONS),
]
