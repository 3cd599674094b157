/** A text with a count is keyed by its plural. */
export const singulars = {
  "{{count, number}} results_one": "1 result",
  "{{count, number}} columns_one": "1 column",
  "{{count, number}} more columns_one": "1 more column",
  "{{count, number}} changes behind_one": "1 change behind",
};

/** The values of the API's enums that read badly when they are just spelled out. */
export const words: Record<string, string> = {
  API: "API",
  POSTGRES: "PostgreSQL",
  MYSQL: "MySQL",
  SQLITE: "SQLite",
  GENERIC: "Generic SQL",
  BIGQUERY: "BigQuery",
  DUCKDB: "DuckDB",
  CLICKHOUSE: "ClickHouse",
  TSQL: "SQL Server",
  SQL_CHANGE: "SQL change",
  CUSTOM_SQL: "Custom SQL",
  NOT_NULL: "Not NULL",
  NULL_COUNT: "NULL count",
  ERROR: "Could not run",
  SEARCH: "Search index",
  GRAPH: "Lineage graph",
  MEMORY: "In memory",
};
