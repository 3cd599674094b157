"""Assets, labels and sheets."""

from sweep.cases import PAGE, TASK, mutation, paged, query, subscription

NAMES = "{ nodes { id qualifiedName } }"
LABELS = "description owners { name } tags { name } terms { name }"
COLUMNS = f"columns {{ nodes {{ name dataType {LABELS} }} }}"
VERSIONS = "schemaVersions { nodes { version columns { name } changes { kind column } } }"
EDITS = "{ nodes { editId actor changes { field before after } } }"
FILTERS = [
    "{}",
    '{source: "shop"}',
    "{database: $database}",
    "{tags: [$tag]}",
    "{tags: [$tag, $other_tag]}",
    '{tags: ["big"]}',
    '{tags: ["big", $tag], database: $database}',
    "{terms: [$term]}",
    "{owners: [$owner]}",
    "{statuses: [ACTIVE]}",
    "{statuses: [DELETED]}",
    "{tableTypes: [VIEW]}",
]
KINDS = ["[DATABASE]", "[JOB]", "[TABLE, JOB, DASHBOARD]"]
LISTS = [
    *(f"{root}(filter: {each})" for root in ("tables", "assets") for each in FILTERS),
    *(f"assets(kinds: {kinds})" for kinds in KINDS),
    "tables(after: $deep_cursor)",
    'tables(after: $deep_cursor, filter: {tags: ["big"]})',
]
HOLDERS = ["tag(name: $tag)", 'tag(name: "big")', 'tag(name: "flowing")']
HOLDERS += ["term(name: $term)", "owner(name: $owner)"]

QUERIES = [
    "node(id: $table_id) { id }",
    "node(id: $column_id) { ... on Column { qualifiedName table { name } } }",
    "asset(name: $table) { id }",
    "asset(name: $job, kind: JOB) { id }",
    "table(name: $short_name) { id }",
    f"table(name: $table) {{ {LABELS} {COLUMNS} }}",
    f"table(name: $table) {{ {VERSIONS} }}",
    "table(name: $table) { aliases properties descriptions { text } storage { format } hasSchema }",
    "table(name: $checked_table) { source { name } foreignKeys { name } partitions { totalCount } }",
    f"table(name: $table) {{ database {{ tables {NAMES} }} }}",
    "table(name: $table) { database { tables { totalCount } } }",
    f'table(name: "odd.wide") {{ {COLUMNS} }}',
    f'table(name: "odd.wide") {{ {VERSIONS} }}',
    'table(name: "odd.wide") { columns { totalCount } }',
    f"column(name: $column) {{ {LABELS} statistics {{ nullFraction }} foreignKeys {{ name }} }}",
    'column(name: "odd.wide.c1999") { id }',
    *(f"{each} {part}" for each in LISTS for part in (NAMES, "{ totalCount }")),
    f"tables(first: 500, after: $deep_cursor) {{ nodes {{ {LABELS} {COLUMNS} }} }}",
    "tables(first: 500) { nodes { columns { totalCount } schemaVersions { totalCount } } }",
    *(f"{each} {{ assets {part} }}" for each in HOLDERS for part in (NAMES, "{ totalCount }")),
    "tags(first: 500) { nodes { name classification { name } } }",
    "tags(first: 500) { nodes { assets { totalCount } } }",
    f"tags(first: 500) {{ nodes {{ assets(first: 5) {NAMES} }} }}",
    'classification(name: "reach") { id tags { name } }',
    "classifications { totalCount nodes { name tags { name } } }",
    "terms(first: 500) { totalCount nodes { name synonyms owner { name } assets { totalCount } } }",
    'terms(filter: {category: "area3"}) { totalCount nodes { name } }',
    "terms(filter: {statuses: [DRAFT]}) { totalCount nodes { name } }",
    "owners { totalCount nodes { name assets { totalCount } } }",
    "renameSuggestions { totalCount nodes { evidence } }",
    f"edits {EDITS}",
    f"edits(filter: {{subjectId: $table_id}}) {EDITS}",
    f"tables(first: 100) {{ nodes {{ edits(first: 5) {EDITS} }} }}",
    "exportTerms { rowCount csv totalCount }",
    "exportDictionary { rowCount csv }",
    "exportDictionary(filter: {tags: [$tag]}, first: 500) { rowCount csv }",
    "_entities(representations: $entities_500) { ... on Table { qualifiedName } }",
]
WALK = f"(first: 500, after: $after) {{ nodes {{ id }} {PAGE} }}"
READS = [
    *map(query, QUERIES),
    query('importProgress(progressKey: "none") { done }', may_be_null=True),
    paged(f"tables{WALK}"),
    paged(f"assets{WALK}"),
    paged(f"terms{WALK}"),
    paged(f'tag(name: "big") {{ assets{WALK} }}'),
    paged(f'table(name: "odd.wide") {{ columns{WALK} }}'),
]

MUTATIONS = [
    "putTable(input: {name: $table, description: $fresh}) { id }",
    "putTable(input: {name: $new_table, columns: $columns_20}) { id }",
    'putAsset(input: {kind: API, name: $fresh, method: "GET", columns: $columns_20}) { id }',
    "setDescription(assetId: $table_id, description: $fresh) { id }",
    "setDescription(assetId: $column_id, description: $fresh) { id }",
    "setDescription(assetId: $wide_table_id, description: $fresh) { id }",
    "addTags(assetId: $wide_table_id, tagIds: [$new_tag_id]) { id }",
    "revertEdit(id: $new_edit_id) { id }",
    "deleteAsset(id: $new_table_id) { id }",
    "mergeAssets(from: $new_table_id, into: $table_id) { id }",
    "createTag(input: {name: $fresh}) { id }",
    "updateTag(id: $tag_id, input: {description: $fresh}) { id }",
    "deleteTag(id: $new_tag_id) { id }",
    "addTags(assetId: $table_id, tagIds: [$new_tag_id]) { id }",
    "removeTags(assetId: $table_id, tagIds: [$tag_id]) { id }",
    "tagAssets(assetIds: $table_500_ids, tagIds: [$new_tag_id]) { id }",
    "createClassification(input: {name: $fresh}) { id }",
    "updateClassification(id: $new_classification_id, input: {isExclusive: true}) { id }",
    "deleteClassification(id: $new_classification_id) { id }",
    "createTerm(input: {name: $fresh}) { id }",
    "updateTerm(id: $term_id, input: {definition: $fresh}) { id }",
    "deleteTerm(id: $new_term_id) { id }",
    "addTerms(assetId: $table_id, termIds: [$term_id]) { id }",
    "createOwner(input: {name: $fresh}) { id }",
    "updateOwner(id: $owner_id, input: {displayName: $fresh}) { id }",
    "deleteOwner(id: $new_owner_id) { id }",
    "addOwners(assetId: $table_id, ownerIds: [$owner_id]) { id }",
    f"importDbt(input: $dbt_20_models, wait: true) {TASK}",
]
TERM = "Terms(assetId: $table_id, termIds: [$term_id]) { id }"
OWNER = "Owners(assetId: $table_id, ownerIds: [$owner_id]) { id }"
WRITES = [
    subscription(
        "catalogChanges { cursor assets { qualifiedName } }",
        "setDescription(assetId: $table_id, description: $fresh) { id }",
    ),
    subscription(
        "catalogChanges { cursor assets { qualifiedName } }",
        "tagAssets(assetIds: $table_500_ids, tagIds: [$new_tag_id]) { id }",
    ),
    *map(mutation, MUTATIONS),
    mutation(f"remove{TERM}", given=f"add{TERM}"),
    mutation(f"remove{OWNER}", given=f"add{OWNER}"),
    mutation("putTables(inputs: $new_500_tables) { id }"),
]
