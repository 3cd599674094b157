//! A crawl of one Postgres database, in one snapshot.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use veinway_model::{
    CasePolicy, ColumnStatistics, EngineIds, ForeignKey, Listing, ObservedColumn, ObservedDatabase,
    ObservedRoutine, ObservedTable, Partition, Path, Storage, TableFacts, TableType, Timestamp,
    Unreadable,
};

use crate::{
    Error, Patterns,
    rows::{Record, foreign_key, generated},
    session::Session,
};

type Oid = u32;
type Tables = HashMap<Oid, ObservedTable>;

/// An OID means something only in its database, and a restore may hand out the same ones again in
/// another cluster.
const SURROUNDINGS: &str = "
    SELECT system_identifier || '/' || (SELECT oid FROM pg_database WHERE datname = current_database())
        AS id_space, path.schema
    FROM pg_control_system()
    LEFT JOIN unnest(current_schemas(false)) WITH ORDINALITY AS path (schema, position) ON true
    ORDER BY path.position";

/// With no search path, every name in a view, a type or a default is printed with its schema.
const SETTINGS: &str =
    "SET LOCAL search_path = ''; SET LOCAL TimeZone = 'UTC'; SET LOCAL jit = off;
    SET LOCAL lock_timeout = '30s'; SELECT current_database() AS name";

const SCHEMAS: &str = r"
    SELECT nspname AS name, obj_description(oid, 'pg_namespace') AS comment
    FROM pg_namespace WHERE nspname NOT LIKE 'pg\_%' AND nspname <> 'information_schema'";

/// One row for each column of a key. The constraints that Postgres derives for partitions are left
/// out.
const FOREIGN_KEYS: &str = "
    SELECT k.oid AS key, k.conrelid AS oid, k.conname AS name, own.attname AS own_column,
        n.nspname AS schema, c.relname AS table, other.attname AS other_column
    FROM pg_constraint k
    CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS pair (own, other, position)
    JOIN pg_attribute own ON (own.attrelid, own.attnum) = (k.conrelid, pair.own)
    JOIN pg_attribute other ON (other.attrelid, other.attnum) = (k.confrelid, pair.other)
    JOIN pg_class c ON c.oid = k.confrelid
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE k.contype = 'f' AND k.conparentid = 0
    ORDER BY k.conrelid, k.conname, pair.position";

pub(crate) async fn list(session: &mut Session, patterns: &Patterns) -> Result<Listing, Error> {
    let surroundings = session.records(SURROUNDINGS).await?;
    let database = Path::new([session.record(SETTINGS).await?.text("name")]);
    let schemas = session.records(SCHEMAS).await?;
    let relations = session.records(include_str!("relations.sql")).await?;
    let keys = foreign_keys(&session.records(FOREIGN_KEYS).await?, &database);
    let children = relations.iter().filter_map(|row| Some((row.number("parent")?, row)));
    let mut relatives =
        Relatives { database: &database, keys, children: children.into_group_map() };

    let (mut tables, mut unreadable) = (Tables::new(), Vec::new());
    for row in relations.iter().filter(|row| row.get("parent").is_none()) {
        let path = relatives.path(row);
        if !patterns.matches(&path) {
            continue;
        }
        if row.flag("readable") {
            tables.insert(oid(row), relatives.table(row, path));
        } else {
            let reason = "the source's user may not select from it".into();
            unreadable.push(Unreadable { path, reason });
        }
    }

    let oids = format!("ANY ('{{{}}}'::oid[])", tables.keys().sorted().join(","));
    let mut numbers = add_columns(session, &oids, &mut tables).await?;
    add_base_types(session, &mut tables).await?;
    add_views(session, &oids, &mut tables).await?;
    add_parents(session, &database, &mut tables).await?;
    add_statistics(session, &oids, &mut tables).await?;

    let schema = |row: &Record| ObservedDatabase {
        path: database.child(row.text("name")),
        comment: row.optional("comment"),
    };
    let id_space = surroundings.first().map(|row| row.text("id_space")).unwrap_or_default();
    let engine_ids = |(oid, table): (&Oid, &ObservedTable)| {
        let id = Path::new([id_space, &oid.to_string()]).digest();
        (
            table.path.clone(),
            EngineIds { table: id, columns: numbers.remove(oid).unwrap_or_default() },
        )
    };
    let routines = session.records(include_str!("routines.sql")).await?;
    let on_path = surroundings.iter().filter_map(|row| row.get("schema"));
    Ok(Listing {
        table_case: CasePolicy::Sensitive,
        column_case: CasePolicy::Sensitive,
        engine_ids: tables.iter().map(engine_ids).collect(),
        routines: routines.iter().filter_map(|row| routine(row, &database, patterns)).collect(),
        search_path: on_path.map(|schema| database.child(schema)).collect(),
        views_have_local_names: false,
        databases: schemas.iter().map(schema).collect(),
        tables: tables.into_values().collect(),
        unreadable,
    })
}

fn routine(row: &Record, database: &Path, patterns: &Patterns) -> Option<ObservedRoutine> {
    let path = database.child(row.text("schema")).child(row.text("name"));
    patterns.matches(&path).then(|| ObservedRoutine {
        name: match row.get("trigger") {
            Some(trigger) => ObservedRoutine::trigger(trigger, &path),
            None => ObservedRoutine::callable(&path, row.text("arguments")),
        },
        sql: row.text("sql").into(),
        default_database: row.get("only_schema").map(|schema| database.child(schema)),
        comment: row.optional("comment"),
    })
}

fn oid(row: &Record) -> Oid {
    row.number("oid").unwrap_or_default()
}

fn foreign_keys(rows: &[Record], database: &Path) -> HashMap<Oid, Vec<ForeignKey>> {
    let key = |rows: &[Record]| {
        foreign_key(rows, database.child(rows[0].text("schema")).child(rows[0].text("table")))
    };
    let keys = rows.chunk_by(|a, b| a.get("key") == b.get("key"));
    keys.map(|rows| (oid(&rows[0]), key(rows))).into_group_map()
}

/// What hangs off the relations, waiting to be claimed by its owner.
struct Relatives<'a> {
    database: &'a Path,
    keys: HashMap<Oid, Vec<ForeignKey>>,
    children: HashMap<Oid, Vec<&'a Record>>,
}

impl Relatives<'_> {
    fn path(&self, row: &Record) -> Path {
        self.database.child(row.text("schema")).child(row.text("name"))
    }

    fn table(&mut self, row: &Record, path: Path) -> ObservedTable {
        let mut partitions = Vec::new();
        let (row_count, size_bytes) = self.descend(row, None, &mut partitions);
        let properties =
            ["owner", "options", "partitioned_by", "unlogged", "row_security", "populated"];
        ObservedTable {
            path,
            table_type: match row.text("kind") {
                "v" => TableType::View,
                "m" => TableType::MaterializedView,
                "f" => TableType::External,
                _ => TableType::Managed,
            },
            comment: row.optional("comment"),
            columns: Vec::new(),
            view_sql: None,
            parents: Vec::new(),
            generated: Vec::new(),
            properties: row.properties(&properties),
            facts: TableFacts {
                storage: Storage {
                    location: row.optional("location"),
                    format: row.optional("format"),
                    ..Storage::default()
                },
                row_count,
                size_bytes,
                accessed_at: row.number("accessed_at").map(Timestamp),
                foreign_keys: self.keys.remove(&oid(row)).unwrap_or_default(),
                partitions,
                ..TableFacts::default()
            },
        }
    }

    /// Appends the partitions under a relation, and returns its rows and bytes. Those of a
    /// partitioned one are its partitions' sums, since autovacuum keeps only theirs current.
    fn descend(
        &mut self,
        row: &Record,
        partition_name: Option<&str>,
        partitions: &mut Vec<Partition>,
    ) -> (Option<i64>, Option<i64>) {
        let Some(children) = self.children.remove(&oid(row)) else {
            return (row.number("row_count"), row.number("size_bytes"));
        };
        let (mut rows, mut bytes) = (Vec::new(), Vec::new());
        for child in children {
            let mut below = Vec::new();
            let (row_count, size_bytes) = self.descend(child, child.get("name"), &mut below);
            partitions.push(Partition {
                name: child.text("name").into(),
                path: Some(self.path(child)),
                parent: partition_name.map(Into::into),
                bound: child.optional("bound"),
                row_count,
                size_bytes,
                foreign_keys: self.keys.remove(&oid(child)).unwrap_or_default(),
            });
            partitions.append(&mut below);
            rows.push(row_count);
            bytes.push(size_bytes);
        }
        (rows.into_iter().sum::<Option<_>>().or(row.number("row_count")), bytes.into_iter().sum())
    }
}

/// Returns the numbers of each table's columns.
async fn add_columns(
    session: &mut Session,
    oids: &str,
    tables: &mut Tables,
) -> Result<HashMap<Oid, Vec<i32>>, Error> {
    // A partition key's columns, those inside expressions too, depend on their own table.
    let keys = format!(
        "SELECT conrelid AS oid, unnest(conkey) AS position, 'primary' AS role
         FROM pg_constraint WHERE contype = 'p' AND conrelid = {oids}
         UNION ALL
         SELECT objid, objsubid, 'partition' FROM pg_partitioned_table JOIN pg_depend
             ON (classid, objid, refobjid, deptype) = ('pg_class'::regclass, partrelid, partrelid, 'i')"
    );
    let keys = session.records(&keys).await?;
    let keys: HashSet<_> =
        keys.iter().map(|key| (oid(key), key.text("position"), key.text("role"))).collect();

    // Given no table, pg_get_expr waits for no lock. It would need one to print a generated
    // column's expression, so the names of that one's inputs stand for it.
    let columns = format!(
        "SELECT a.attrelid AS oid, a.attnum AS position, a.attname AS name,
             format_type(a.atttypid, a.atttypmod) AS type, a.attnotnull OR t.typnotnull AS required,
             CASE WHEN a.attgenerated = '' THEN pg_get_expr(v.adbin, 0) END AS default,
             CASE WHEN a.attgenerated <> '' THEN (
                 SELECT string_agg(used.attname, ' ') FROM pg_attribute used
                 WHERE used.attrelid = a.attrelid
                   AND v.adbin::text LIKE '%:varattno ' || used.attnum || ' %'
             ) END AS generation,
             d.description AS comment
         FROM pg_attribute a
         JOIN pg_type t ON t.oid = a.atttypid
         LEFT JOIN pg_attrdef v ON (v.adrelid, v.adnum) = (a.attrelid, a.attnum)
         LEFT JOIN pg_description d
             ON (d.objoid, d.classoid, d.objsubid) = (a.attrelid, 'pg_class'::regclass, a.attnum)
         WHERE a.attrelid = {oids} AND a.attnum > 0 AND NOT a.attisdropped
         ORDER BY a.attrelid, a.attnum"
    );
    let mut numbers = HashMap::<_, Vec<_>>::new();
    for row in session.records(&columns).await? {
        let (oid, position) = (oid(&row), row.text("position"));
        let Some(table) = tables.get_mut(&oid) else { continue };
        table.generated.extend(generated(&row));
        numbers.entry(oid).or_default().push(row.number("position").unwrap_or_default());
        table.columns.push(ObservedColumn {
            name: row.text("name").into(),
            data_type: row.optional("type"),
            comment: row.optional("comment"),
            is_nullable: Some(!row.flag("required")),
            default_value: row.optional("default"),
            is_primary_key: keys.contains(&(oid, position, "primary")),
            is_partition_key: keys.contains(&(oid, position, "partition")),
        });
    }
    Ok(numbers)
}

async fn add_base_types(session: &mut Session, tables: &mut Tables) -> Result<(), Error> {
    for row in session.records(include_str!("base_types.sql")).await? {
        let Some(table) = tables.get_mut(&oid(&row)) else { continue };
        table.facts.base_types.insert(row.text("name").into(), row.text("type").into());
    }
    Ok(())
}

async fn add_views(session: &mut Session, oids: &str, tables: &mut Tables) -> Result<(), Error> {
    let views = format!(
        "SELECT oid, btrim(pg_get_viewdef(oid), ' ;') AS sql
         FROM pg_class WHERE relkind IN ('v', 'm') AND oid = {oids}"
    );
    for row in session.records(&views).await? {
        tables.entry(oid(&row)).and_modify(|view| view.view_sql = row.optional("sql"));
    }
    Ok(())
}

async fn add_parents(
    session: &mut Session,
    database: &Path,
    tables: &mut Tables,
) -> Result<(), Error> {
    let parents = "
        SELECT i.inhrelid AS oid, n.nspname AS schema, c.relname AS name
        FROM pg_inherits i
        JOIN pg_class c ON c.oid = i.inhparent
        JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relkind IN ('r', 'f') ORDER BY i.inhseqno";
    for row in session.records(parents).await? {
        let parent = database.child(row.text("schema")).child(row.text("name"));
        tables.entry(oid(&row)).and_modify(|child| child.parents.push(parent));
    }
    Ok(())
}

async fn add_statistics(
    session: &mut Session,
    oids: &str,
    tables: &mut Tables,
) -> Result<(), Error> {
    // A negative n_distinct is a share of the rows, and 0 is unknown.
    let statistics = format!(
        "SELECT c.oid, s.attname AS name, s.null_frac, s.avg_width,
             CASE WHEN s.n_distinct > 0 THEN s.n_distinct
                  WHEN s.n_distinct < 0 AND c.reltuples > 0 THEN round(-s.n_distinct * c.reltuples)
             END AS distinct
         FROM pg_class c
         JOIN pg_namespace n ON n.oid = c.relnamespace
         JOIN pg_stats s
             ON (s.schemaname, s.tablename, s.inherited) = (n.nspname, c.relname, c.relkind = 'p')
         WHERE c.oid = {oids}"
    );
    for row in session.records(&statistics).await? {
        let Some(table) = tables.get_mut(&oid(&row)) else { continue };
        let statistics = ColumnStatistics {
            null_fraction: row.number("null_frac"),
            distinct_count: row.number("distinct"),
            average_bytes: row.number("avg_width"),
        };
        table.facts.column_statistics.insert(row.text("name").into(), statistics);
    }
    Ok(())
}
