"""Search and suggestions."""

from sweep.cases import PAGE, paged, query

HITS = "nodes { name node { id } highlights { field parts { text matched } } }"
FACETS = "facets { field values { value count } }"
TEXTS = ["$word", "$two_words", "$prefix", "$typo", "$common_word", "$table", '"b"', '""']
FILTERS = [
    "{kinds: [TABLE]}",
    "{kinds: [COLUMN]}",
    "{kinds: [TERM, TAG, OWNER]}",
    "{database: $database}",
    "{tags: [$tag]}",
    '{tags: ["big"]}',
    "{owners: [$owner]}",
    "{statuses: [ACTIVE]}",
]
RARE_FILTERS = ['{source: "shop"}', "{terms: [$term]}", "{kinds: [ALERT]}", "{kinds: [AUDIT]}"]

QUERIES = [
    *(f"search(query: {text}) {{ {HITS} }}" for text in TEXTS),
    *(f"search(query: {text}) {{ {FACETS} }}" for text in ("$word", "$common_word", '""')),
    *(f"search(query: {text}) {{ totalCount }}" for text in ("$common_word", '""')),
    *(f"search(query: $common_word, filter: {each}) {{ {HITS} }}" for each in FILTERS),
    *(f'search(query: "", filter: {each}) {{ {HITS} }}' for each in RARE_FILTERS),
    f"search(query: $word, fresh: true) {{ {HITS} }}",
    f"search(query: $common_word, first: 500) {{ {HITS} }}",
    *(f"suggest(query: {text}) {{ name kind }}" for text in ("$prefix", "$two_words", '"b"')),
    "suggest(query: $prefix, filter: {kinds: [TABLE]}) { name kind }",
]
READS = [
    *map(query, QUERIES),
    paged(
        f"search(query: $common_word, first: 500, after: $after) {{ nodes {{ name }} {PAGE} }}", 20
    ),
]
