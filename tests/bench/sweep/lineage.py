"""Lineage, what-if and job runs. A `hub` feeds most of the long script's tables; a `fed` one is any."""

from sweep.cases import PAGE, mutation, paged, query, subscription

GRAPH = "{ nodes { depth asset { qualifiedName } } edges { from to use job { name } } }"
REACHED = "{ nodes { depth asset { qualifiedName } path { name } } }"
ANALYSIS = "{ columnEdges { from to } diagnostics { message } }"
FINDINGS = "{ verdict findings { subject reason owners { name } path { name } } }"
RUNS = "{ totalCount nodes { runId startedAt parent { runId } children { totalCount } } }"
STARTS = ["table(name: $fed_table)", "column(name: $fed_column)", "asset(name: $job, kind: JOB)"]
STARTS += ["table(name: $hub)", "column(name: $hub_column)", 'asset(name: "script", kind: JOB)']
QUESTIONS = [
    f"lineage {GRAPH}",
    f"lineage(upstream: 100, downstream: 100, maxNodes: 5000) {GRAPH}",
    f"impact {REACHED}",
    "impact { totalCount }",
    f"originalSources {REACHED}",
]
OF_TABLES = [
    f"lineage(asOf: $now, upstream: 5, downstream: 5) {GRAPH}",
    "lineage(includeJobs: true, downstream: 3) { nodes { assetId } edgesThroughJobs { from to } }",
    "impact(asOf: $now) { totalCount }",
    "impact(kinds: [JOB, DASHBOARD]) { countsByKind { kind count } nodes { depth } }",
    "originalSources(asOf: $now) { totalCount }",
    "columns { nodes { lineage { edges { from to } } } }",
]

QUERIES = [
    *(f"{start} {{ {question} }}" for start in STARTS for question in QUESTIONS),
    *(f"table(name: {name}) {{ {each} }}" for name in ("$fed_table", "$hub") for each in OF_TABLES),
    f"table(name: $table) {{ lineage {GRAPH} }}",
    f"column(name: $fed_column) {{ lineage(uses: [DIRECT], upstream: 5) {GRAPH} }}",
    "column(name: $fed_column) { tagFlows { tag { name } inheritedFrom { qualifiedName } } }",
    'table(name: "odd.wide") { columns(first: 500) { nodes { masks { reason } } } }',
    'table(name: "odd.wide") { columns(first: 500) { nodes { impact { totalCount } } } }',
    "tables(first: 500) { nodes { impact { totalCount } lineage { edges { from } } } }",
    'asset(name: "script", kind: JOB) { ... on Job { sql { text diagnostics { message } } } }',
    "lineagePath(from: $hub_id, to: $fed_table_id) { assets { name } edges { from } }",
    "lineagePath(from: $hub_column_id, to: $fed_column_id, asOf: $now) { assets { name } }",
    "lineagePath(from: $hub_id, to: $table_id) { isConnected }",
    "lineageDiff(assetId: $fed_table_id, since: $began) { added { from to } }",
    "lineageDiff(assetId: $hub_id, since: $began, downstream: 5) { added { from to } }",
    f"analyzeSql(input: {{sql: $statement}}) {ANALYSIS}",
    f"analyzeSql(input: {{sql: $script_5000}}) {ANALYSIS}",
    f'analyzeSql(input: {{sql: "CREATE TABLE odd.copy AS SELECT * FROM odd.wide"}}) {ANALYSIS}',
    f"changeImpact(input: {{sql: $breaking_change}}) {FINDINGS}",
    f"changeImpact(input: {{sql: $drop_of_fed_table}}) {FINDINGS}",
    f'changeImpact(input: {{sql: "", jobs: [{{job: $job, sql: $statement}}]}}) {FINDINGS}',
    "jobRun(runId: $run) { startedAt job { name } }",
    f"jobRun(runId: $run) {{ job {{ runs {RUNS} }} }}",
    f"jobRun(runId: $run) {{ job {{ runs(states: [FAILED]) {RUNS} }} }}",
]
READS = [
    *map(query, QUERIES),
    paged(
        f"table(name: $hub) {{ impact(first: 500, after: $after) {{ nodes {{ depth }} {PAGE} }} }}"
    ),
]

WIDE_READ = '"SELECT * FROM odd.wide"'
MUTATIONS = [
    f"recordSql(input: {{job: $fresh, sql: $statement}}) {ANALYSIS}",
    f"recordSql(input: {{job: $fresh, kind: DASHBOARD, sql: {WIDE_READ}}}) {ANALYSIS}",
    "addLineageEdge(input: {from: $fed_table_id, to: $new_table_id}) { edgeId }",
    "removeLineageEdge(id: $new_edge_id) { edgeId }",
    "stopTag(columnId: $fed_column_id, tagId: $flowing_tag_id) { id }",
]
WRITES = [
    subscription(
        "catalogChanges { edges { from to } }",
        "addLineageEdge(input: {from: $table_id, to: $new_table_id}) { edgeId }",
    ),
    *map(mutation, MUTATIONS),
    mutation(
        "putTable(input: {name: $fed_table, columns: $fed_columns_and_one}) { id }",
        note="the long script reads it",
    ),
]
