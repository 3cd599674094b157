//! A crawl of one MySQL database or, when the URL names none, of all but the system's.
//!
//! `information_schema` has no snapshot, so a table that is dropped halfway shows as unreadable. It
//! also hides a table or column on which the user has no privilege at all.

use std::collections::HashMap;

use itertools::Itertools;
use veinway_model::{
    CasePolicy, ColumnStatistics, Listing, ObservedColumn, ObservedDatabase, ObservedTable,
    Partition, Path, Storage, TableFacts, TableType, Timestamp, Unreadable,
};

use crate::{
    Error, Patterns,
    rows::{Record, foreign_key, generated},
    session::Session,
};

const SETTINGS: &str = "SET lock_wait_timeout = 30;
    SELECT database() AS db, @@lower_case_table_names > 0 AS folds_case";

pub(crate) async fn list(session: &mut Session, patterns: &Patterns) -> Result<Listing, Error> {
    let settings = session.record(SETTINGS).await?;
    let scope = match settings.get("db") {
        Some(_) => "= database()",
        None => "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')",
    };
    let mut crawl = Crawl { session, scope, tables: HashMap::new() };
    let databases = crawl.databases().await?;
    crawl.add_tables(patterns).await?;
    let unreadable = crawl.add_columns().await?;
    crawl.add_views().await?;
    crawl.add_indexes().await?;
    crawl.add_foreign_keys().await?;
    crawl.add_partitions().await?;
    crawl.add_statistics().await?;

    let folds_case = settings.flag("folds_case");
    let table_case = if folds_case { CasePolicy::Insensitive } else { CasePolicy::Sensitive };
    Ok(Listing {
        routines: super::routines::list(crawl.session, scope, patterns).await?,
        databases,
        tables: crawl.tables.into_values().collect(),
        unreadable,
        ..Listing::new(table_case, CasePolicy::Insensitive)
    })
}

struct Crawl<'a> {
    session: &'a mut Session,
    /// The condition on a database's name.
    scope: &'static str,
    tables: HashMap<Path, ObservedTable>,
}

impl Crawl<'_> {
    /// Rows of an `information_schema` view, by table. They are grouped here because the server
    /// would take `Seat` and `seat` for one name.
    async fn read(
        &mut self,
        view: &str,
        fields: &str,
        rest: &str,
    ) -> Result<HashMap<Path, Vec<Record>>, Error> {
        let sql = format!(
            "SELECT table_schema AS db, table_name AS tbl, {fields}
             FROM information_schema.{view} WHERE table_schema {} {rest}",
            self.scope
        );
        let rows = self.session.records(&sql).await?;
        Ok(rows.into_iter().into_group_map_by(path))
    }

    /// Hands each listed table its rows.
    fn apply(&mut self, rows: HashMap<Path, Vec<Record>>, add: fn(&mut ObservedTable, &[Record])) {
        for (path, rows) in rows {
            self.tables.entry(path).and_modify(|table| add(table, &rows));
        }
    }

    async fn databases(&mut self) -> Result<Vec<ObservedDatabase>, Error> {
        let sql = format!(
            "SELECT schema_name AS name, coalesce(/*M!100500 schema_comment, */ NULL) AS comment
             FROM information_schema.schemata WHERE schema_name {}",
            self.scope
        );
        let database = |row: &Record| ObservedDatabase {
            path: Path::new([row.text("name")]),
            comment: row.optional("comment"),
        };
        Ok(self.session.records(&sql).await?.iter().map(database).collect())
    }

    async fn add_tables(&mut self, patterns: &Patterns) -> Result<(), Error> {
        let fields = "table_type = 'VIEW' AS is_view, engine AS engine, table_comment AS comment,
            table_rows AS row_count, data_length + index_length AS size_bytes,
            unix_timestamp(create_time) AS created_at, row_format AS row_format,
            table_collation AS collation, create_options AS options";
        let rows = self.read("tables", fields, "AND table_type <> 'SEQUENCE'").await?;
        for (path, rows) in rows.into_iter().filter(|(path, _)| patterns.matches(path)) {
            self.tables.insert(path, table(&rows[0]));
        }
        Ok(())
    }

    /// Takes out and returns the tables whose columns cannot be had.
    async fn add_columns(&mut self) -> Result<Vec<Unreadable>, Error> {
        // MariaDB prints a default as an expression, and so the lack of one as `NULL`.
        let fields = "column_name AS name, column_type AS type, column_comment AS comment,
            is_nullable = 'YES' AS nullable, find_in_set('select', privileges) > 0 AS readable,
            CASE /*M! WHEN column_default = BINARY 'NULL' THEN NULL */ WHEN true THEN column_default
            END AS default_value, nullif(generation_expression, '') AS generation";
        let mut columns = self.read("columns", fields, "ORDER BY ordinal_position").await?;
        let mut unreadable = Vec::new();
        self.tables.retain(|path, table| {
            let rows = columns.remove(path).unwrap_or_default();
            if rows.iter().any(|row| row.flag("readable")) {
                table.columns = rows.iter().map(column).collect();
                table.generated = rows.iter().filter_map(generated).collect();
                return true;
            }
            let is_broken = rows.is_empty() && table.facts.storage.format.is_none();
            let reason = match table.comment.take() {
                // The server gives its reason in place of the comment.
                Some(reason) if is_broken => reason,
                _ if is_broken => "the source cannot list its columns".into(),
                _ => "the source's user may not select from it".into(),
            };
            unreadable.push(Unreadable { path: path.clone(), reason });
            false
        });
        Ok(unreadable)
    }

    /// A definition is empty to a user without the SHOW VIEW privilege.
    async fn add_views(&mut self) -> Result<(), Error> {
        let rows = self.read("views", "view_definition AS query", "").await?;
        self.apply(rows, |view, rows| view.view_sql = rows[0].optional("query"));
        Ok(())
    }

    /// `column_key` would not do for primary keys: it also marks a unique index that stands in for
    /// one.
    async fn add_indexes(&mut self) -> Result<(), Error> {
        let fields = "column_name AS name, index_name = 'PRIMARY' AS is_primary,
            if(seq_in_index = 1 AND sub_part IS NULL, nullif(cardinality, 0), NULL) AS distinct_count";
        let rows = self.read("statistics", fields, "ORDER BY index_name").await?;
        self.apply(rows, |table, rows| {
            for row in rows {
                let name = row.text("name");
                if let Some(column) = table.columns.iter_mut().find(|column| column.name == name) {
                    column.is_primary_key |= row.flag("is_primary");
                }
                if let Some(count) = row.number("distinct_count") {
                    statistics(table, name).distinct_count = Some(count);
                }
            }
        });
        Ok(())
    }

    async fn add_foreign_keys(&mut self) -> Result<(), Error> {
        let fields = "constraint_name AS name, column_name AS own_column,
            referenced_table_schema AS other_db, referenced_table_name AS other_table,
            referenced_column_name AS other_column";
        let rest =
            "AND referenced_table_name IS NOT NULL ORDER BY constraint_name, ordinal_position";
        let rows = self.read("key_column_usage", fields, rest).await?;
        self.apply(rows, |table, rows| {
            let keys = rows.chunk_by(|a, b| a.get("name") == b.get("name"));
            let key = |rows: &[Record]| {
                let other = Path::new([rows[0].text("other_db"), rows[0].text("other_table")]);
                foreign_key(rows, other)
            };
            table.facts.foreign_keys = keys.map(key).collect();
        });
        Ok(())
    }

    async fn add_partitions(&mut self) -> Result<(), Error> {
        let fields = "partition_name AS name, subpartition_name AS subpartition,
            partition_description AS bound, table_rows AS row_count,
            data_length + index_length AS size_bytes,
            concat(partition_method, ' (', coalesce(partition_expression, ''), ')') AS partitioned_by";
        let rest = "AND partition_name IS NOT NULL
            ORDER BY partition_ordinal_position, subpartition_ordinal_position";
        let rows = self.read("partitions", fields, rest).await?;
        self.apply(rows, |table, rows| {
            let key = rows[0].text("partitioned_by");
            for column in &mut table.columns {
                // `KEY ()` means the primary key.
                column.is_partition_key = key.ends_with("KEY ()") && column.is_primary_key
                    || key.contains(&format!("`{}`", column.name.replace('`', "``")));
            }
            table.properties.extend(rows[0].properties(&["partitioned_by"]));
            let groups = rows.chunk_by(|a, b| a.get("name") == b.get("name"));
            table.facts.partitions = groups.flat_map(partitions).collect();
        });
        Ok(())
    }

    /// What MariaDB's `ANALYZE TABLE … PERSISTENT` found.
    async fn add_statistics(&mut self) -> Result<(), Error> {
        let sql = format!(
            "SELECT db_name AS db, table_name AS tbl, column_name AS name, nulls_ratio, avg_length,
                 round(cardinality * (1 - nulls_ratio) / avg_frequency) AS distinct_count
             FROM mysql.column_stats JOIN mysql.table_stats USING (db_name, table_name)
             WHERE db_name {}",
            self.scope
        );
        for row in self.session.records_if_allowed(&sql).await? {
            let Some(table) = self.tables.get_mut(&path(&row)) else { continue };
            *statistics(table, row.text("name")) = ColumnStatistics {
                null_fraction: row.number("nulls_ratio"),
                distinct_count: row.number("distinct_count"),
                average_bytes: row.number("avg_length"),
            };
        }
        Ok(())
    }
}

fn path(row: &Record) -> Path {
    Path::new([row.text("db"), row.text("tbl")])
}

fn statistics<'a>(table: &'a mut ObservedTable, column: &str) -> &'a mut ColumnStatistics {
    table.facts.column_statistics.entry(column.into()).or_default()
}

fn table(row: &Record) -> ObservedTable {
    let table_type = match row.text("engine") {
        _ if row.flag("is_view") => TableType::View,
        "FEDERATED" | "CONNECT" | "SPIDER" => TableType::External,
        _ => TableType::Managed,
    };
    ObservedTable {
        path: path(row),
        table_type,
        // A view cannot have a comment; the server writes `VIEW` there.
        comment: row.optional("comment").filter(|text| !row.flag("is_view") || text != "VIEW"),
        columns: Vec::new(),
        view_sql: None,
        parents: Vec::new(),
        generated: Vec::new(),
        properties: row.properties(&["row_format", "collation", "options"]),
        facts: TableFacts {
            storage: Storage { format: row.optional("engine"), ..Storage::default() },
            row_count: row.number("row_count"),
            size_bytes: row.number("size_bytes"),
            created_at: row
                .number("created_at")
                .map(|at: i64| Timestamp(at.saturating_mul(1_000_000))),
            ..TableFacts::default()
        },
    }
}

fn column(row: &Record) -> ObservedColumn {
    ObservedColumn {
        name: row.text("name").into(),
        data_type: row.optional("type"),
        comment: row.optional("comment"),
        is_nullable: Some(row.flag("nullable")),
        default_value: row.get("default_value").map(Into::into),
        ..ObservedColumn::default()
    }
}

/// A partition and then its subpartitions, from its one row or theirs.
fn partitions(rows: &[Record]) -> Vec<Partition> {
    let sum = |rows: &[Record], field| rows.iter().map(|row| row.number::<i64>(field)).sum();
    let partition = |name: &str, rows: &[Record]| Partition {
        name: name.into(),
        path: None,
        parent: None,
        bound: None,
        row_count: sum(rows, "row_count"),
        size_bytes: sum(rows, "size_bytes"),
        foreign_keys: Vec::new(),
    };
    let name = rows[0].text("name");
    let below = rows.chunks(1).filter_map(|row| {
        Some(Partition { parent: Some(name.into()), ..partition(row[0].get("subpartition")?, row) })
    });
    let own = Partition { bound: rows[0].optional("bound"), ..partition(name, rows) };
    [own].into_iter().chain(below).collect()
}
