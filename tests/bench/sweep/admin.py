"""Sources, tasks, syncs, keys, tenants and the audit trail."""

from sweep.cases import PAGE, TASK, mutation, paged, query

ENTRIES = "{ nodes { actor action at subjects { name } } }"
FILTERS = [
    "{}",
    "{subjectId: $table_id}",
    '{actor: "nobody"}',
    "{actions: [RECORD_SQL]}",
    "{actions: [MERGE_ASSETS]}",
    "{since: $began}",
]

QUERIES = [
    'source(name: "shop") { crawledAt latestCrawl { message } }',
    "sources { totalCount nodes { name latestCrawl { message } } }",
    "tasks { totalCount nodes { kind message source { name } results { totalCount } } }",
    "tasks(kind: CRAWL) { totalCount nodes { message } }",
    "projections { kind isServing commitsBehind behindSince }",
    "pipelinesEnabled",
    "pipelines { totalCount nodes { name } }",
    "viewer { name allowedActions }",
    "apiKeys { totalCount nodes { name } }",
    "tenants { name }",
    *(f"auditTrail(filter: {f}) {part}" for f in FILTERS for part in (ENTRIES, "{ totalCount }")),
    "_service { sdl }",
    "__schema { types { name fields { name args { name } type { name } } } }",
]
READS = [
    *map(query, QUERIES),
    paged(f"auditTrail(first: 500, after: $after) {{ nodes {{ action }} {PAGE} }}"),
]

MUTATIONS = [
    "createSource(input: {name: $fresh, url: $source_url, schedule: null}) { id }",
    'updateSource(name: "shop", input: {description: $fresh}) { id }',
    "deleteSource(name: $new_source) { id }",
    'testSource(name: "shop")',
    "testConnection(url: $source_url)",
    f"syncSearch(mode: INCREMENTAL, wait: true) {TASK}",
    f"syncSearch(mode: FULL, kind: TERM, wait: true) {TASK}",
    f"syncGraph(mode: INCREMENTAL, wait: true) {TASK}",
    f"syncGraph(mode: FULL, wait: true) {TASK}",
    "createApiKey(input: {name: $fresh, role: VIEWER}) { token }",
    "revokeApiKey(id: $new_key_id) { id }",
]
WRITES = [
    *map(mutation, MUTATIONS),
    mutation(f'crawlSource(name: "shop", wait: true) {TASK}', note="unchanged"),
    # Each tenant has projections of its own, whose upkeep would weigh on later cases.
    mutation("createTenant(name: $fresh) { name }", once=True),
]
