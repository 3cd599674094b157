//! A crawl of one SQLite file, in one snapshot.

use std::collections::HashMap;

use itertools::Itertools;
use veinway_model::{
    CasePolicy, ForeignKey, Listing, ObservedColumn, ObservedDatabase, ObservedRoutine,
    ObservedTable, Path, Storage, TableFacts, TableType, Unreadable,
};

use crate::{
    Error, Patterns,
    rows::{Record, foreign_key},
    session::Session,
};

/// Leaves out SQLite's own tables, and those that hold a virtual table's data.
const TABLES: &str = r"
    WITH definition AS MATERIALIZED (SELECT name, sql FROM sqlite_schema WHERE type = 'view')
    SELECT t.name AS tbl, t.type, d.sql, iif(t.wr, 'true', NULL) AS without_rowid,
        iif(t.strict, 'true', NULL) AS strict, iif(t.type = 'virtual', 'true', NULL) AS virtual,
        (SELECT file FROM pragma_database_list WHERE name = 'main') AS file
    FROM pragma_table_list t LEFT JOIN definition d USING (name)
    WHERE t.schema = 'main' AND t.type <> 'shadow' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\'";

/// A view or virtual table that cannot be compiled has no `ncol`, and would fail the whole query.
const COMPILED: &str = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND ncol > 0";

const FOREIGN_KEYS: &str = r#"
    SELECT t.name AS tbl, k.id, k."from" AS own_column, k."table" AS other_table,
        k."to" AS other_column
    FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
    WHERE t.type = 'table' ORDER BY t.name, k.id DESC, k.seq"#;

const TRIGGERS: &str =
    "SELECT name, tbl_name AS tbl, sql FROM sqlite_schema WHERE type = 'trigger'";

const ANALYZED_ROWS: &str =
    "SELECT tbl, max(CAST(stat AS INTEGER)) AS row_count FROM sqlite_stat1 GROUP BY tbl";

/// This reads every page, so it is for small files only. A table with a rowid keeps its rows in its
/// leaves; one without keeps them at every level.
const PAGES: &str = "
    WITH tree AS MATERIALIZED (
        SELECT name, sum(pgsize) AS bytes, sum(ncell) AS cells,
            sum(ncell) FILTER (WHERE pagetype = 'leaf') AS leaf_cells
        FROM dbstat GROUP BY name
    )
    SELECT s.tbl_name AS tbl, sum(bytes) AS size_bytes,
        sum(cells) FILTER (WHERE s.type = 'table') AS cells,
        sum(leaf_cells) FILTER (WHERE s.type = 'table') AS leaf_cells
    FROM sqlite_schema s JOIN tree USING (name) WHERE s.rootpage > 0 GROUP BY s.tbl_name";

const IS_SMALL: &str =
    "SELECT page_count * page_size <= 256e6 AS small FROM pragma_page_count, pragma_page_size";

pub(crate) async fn list(
    session: &mut Session,
    source_name: &str,
    patterns: &Patterns,
) -> Result<Listing, Error> {
    let database = Path::new([source_name]);
    let relations = session.records(TABLES).await?;
    let mut file = File {
        names: relations.iter().map(|row| (key(row.text("tbl")), row.text("tbl"))).collect(),
        columns: by_table(session.records(&columns_of(COMPILED)).await?),
        keys: by_table(session.records(FOREIGN_KEYS).await?),
        analyzed: by_table(session.records_if_allowed(ANALYZED_ROWS).await?),
        pages: HashMap::new(),
        database: &database,
    };
    if session.record(IS_SMALL).await?.flag("small") {
        file.pages = by_table(session.records_if_allowed(PAGES).await?);
    }

    let (mut tables, mut unreadable) = (Vec::new(), Vec::new());
    for row in &relations {
        let (name, path) = (row.text("tbl"), database.child(row.text("tbl")));
        if !patterns.matches(&path) {
            continue;
        }
        // SQLite stops compiling views at the first broken one, so the rest are asked one by one.
        if !file.columns.contains_key(&key(name)) {
            let one = format!("SELECT '{}' AS name", name.replace('\'', "''"));
            match session.records(&columns_of(&one)).await {
                Ok(rows) => file.columns.extend(by_table(rows)),
                Err(Error::Rejected(reason)) => {
                    unreadable.push(Unreadable { path, reason });
                    continue;
                }
                Err(other) => return Err(other),
            }
        }
        tables.push(file.table(row, path));
    }
    // To SQLite `É` and `é` are two tables, which the catalog's folding would take for one.
    let folds = tables.iter().map(|table| table.path.name().to_lowercase()).all_unique();
    let table_case = if folds { CasePolicy::Insensitive } else { CasePolicy::Sensitive };
    let triggers = session.records(TRIGGERS).await?;
    let trigger = |row: &Record| {
        let table = database.child(file.names.get(&key(row.text("tbl")))?);
        patterns.matches(&table).then(|| ObservedRoutine {
            name: ObservedRoutine::trigger(row.text("name"), &table),
            sql: row.text("sql").into(),
            default_database: Some(database.clone()),
            comment: None,
        })
    };
    Ok(Listing {
        routines: triggers.iter().filter_map(trigger).collect(),
        databases: vec![ObservedDatabase { path: database.clone(), comment: None }],
        tables,
        unreadable,
        ..Listing::new(table_case, CasePolicy::Insensitive)
    })
}

/// `hidden` is 1 for a virtual table's arguments, and more for generated columns.
fn columns_of(tables: &str) -> String {
    format!(
        "WITH t AS MATERIALIZED ({tables})
         SELECT t.name AS tbl, c.* FROM t, pragma_table_xinfo(t.name) c
         WHERE c.hidden <> 1 ORDER BY c.cid"
    )
}

/// SQLite ignores the case of ASCII letters only.
fn key(name: &str) -> String {
    name.to_ascii_lowercase()
}

type ByTable = HashMap<String, Vec<Record>>;

fn by_table(rows: Vec<Record>) -> ByTable {
    rows.into_iter().into_group_map_by(|row| key(row.text("tbl")))
}

fn rows_of<'a>(rows: &'a ByTable, table: &str) -> &'a [Record] {
    rows.get(&key(table)).map_or(&[], Vec::as_slice)
}

struct File<'a> {
    database: &'a Path,
    /// Each table's own spelling.
    names: HashMap<String, &'a str>,
    columns: ByTable,
    keys: ByTable,
    analyzed: ByTable,
    pages: ByTable,
}

impl File<'_> {
    fn table(&self, row: &Record, path: Path) -> ObservedTable {
        let name = row.text("tbl");
        let is_view = row.text("type") == "view";
        let number = |rows, field| rows_of(rows, name).first()?.number(field);
        let cells = if row.get("without_rowid").is_some() { "cells" } else { "leaf_cells" };
        let keys = rows_of(&self.keys, name).chunk_by(|a, b| a.get("id") == b.get("id"));
        let has_one_key_column = self.primary_key(name).len() == 1;
        let columns = rows_of(&self.columns, name).iter();
        let generated = columns.clone().filter(|row| row.text("hidden") != "0");
        ObservedTable {
            path,
            table_type: if is_view { TableType::View } else { TableType::Managed },
            comment: None,
            columns: columns.map(|row| column(row, has_one_key_column)).collect(),
            view_sql: row.optional("sql"),
            parents: Vec::new(),
            generated: generated.map(|row| (row.text("name").into(), None)).collect(),
            properties: row.properties(&["without_rowid", "strict", "virtual"]),
            facts: TableFacts {
                storage: Storage {
                    location: row.optional("file").filter(|_| !is_view),
                    format: (!is_view).then(|| "sqlite".into()),
                    ..Storage::default()
                },
                row_count: number(&self.pages, cells).or(number(&self.analyzed, "row_count")),
                size_bytes: number(&self.pages, "size_bytes"),
                foreign_keys: keys.map(|rows| self.foreign_key(rows)).collect(),
                ..TableFacts::default()
            },
        }
    }

    fn primary_key(&self, table: &str) -> Vec<String> {
        let columns = rows_of(&self.columns, table).iter().filter(|row| row.text("pk") != "0");
        let columns = columns.sorted_by_key(|row| row.number::<u32>("pk"));
        columns.map(|row| row.text("name").into()).collect()
    }

    /// SQLite keeps the other table's names as the key's author spelled them.
    fn foreign_key(&self, rows: &[Record]) -> ForeignKey {
        let written = rows[0].text("other_table");
        let other = self.names.get(&key(written)).unwrap_or(&written);
        let mut key = foreign_key(rows, self.database.child(other));
        // A key that names no columns refers to the primary key.
        if rows[0].get("other_column").is_none() {
            key.referenced_columns = self.primary_key(other);
        }
        for name in &mut key.referenced_columns {
            let mut spellings = rows_of(&self.columns, other).iter().map(|row| row.text("name"));
            if let Some(own) = spellings.find(|own| own.eq_ignore_ascii_case(name)) {
                *name = own.into();
            }
        }
        key
    }
}

fn column(row: &Record, has_one_key_column: bool) -> ObservedColumn {
    let is_primary_key = row.text("pk") != "0";
    // Any other primary key may hold NULL unless it says otherwise.
    let is_rowid =
        is_primary_key && has_one_key_column && row.text("type").eq_ignore_ascii_case("integer");
    ObservedColumn {
        name: row.text("name").into(),
        data_type: row.optional("type"),
        is_nullable: Some(!row.flag("notnull") && !is_rowid),
        default_value: row.optional("dflt_value"),
        is_primary_key,
        ..ObservedColumn::default()
    }
}
