//! Whether a mapping can be carried out, and give a true copy.

use itertools::Itertools;
use veinway_model::{
    CastType, PipelineEngine, PipelineMode, PipelineSpec, PipelineTable, ReplicatedColumn,
    input::ColumnMapping,
};

use super::{
    filter, invalid,
    spell::{self, ensure_listable, ensure_plain},
};
use crate::Error;

/// Kafka allows 249 characters, and Debezium cuts a longer name short without a word.
const MAX_TOPIC_CHARS: usize = 249;
const CREATE_FIRST: &str = "create the target table, and crawl or declare it";

/// What a column's declared type says of the values that Debezium gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    PaddedText,
    Number,
    /// An exact number whose scale varies from row to row.
    LooseNumber,
    Boolean,
    Instant,
    Other,
    Unknown,
}

impl Kind {
    pub fn of(column: &ReplicatedColumn) -> Self {
        let Some(spelled) = column.data_type.as_deref().map(str::to_lowercase) else {
            return Self::Unknown;
        };
        match spelled.split(['(', ' ']).next().unwrap_or_default() {
            _ if spelled.ends_with("[]") => Self::Other,
            "character" if spelled.contains("varying") => Self::Text,
            "character" | "char" | "nchar" | "bpchar" => Self::PaddedText,
            "varchar" | "nvarchar" | "varchar2" | "nvarchar2" | "text" | "ntext" | "tinytext"
            | "mediumtext" | "longtext" | "citext" => Self::Text,
            "numeric" | "number" if !spelled.contains('(') => Self::LooseNumber,
            "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "bigint" | "decimal"
            | "numeric" | "number" | "float" | "real" | "double" => Self::Number,
            "boolean" | "bool" => Self::Boolean,
            "timestamptz" | "datetimeoffset" => Self::Instant,
            "timestamp" if spelled.ends_with("with time zone") => Self::Instant,
            _ => Self::Other,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::LooseNumber)
    }
}

pub(super) fn is_mysql(engine: PipelineEngine) -> bool {
    matches!(engine, PipelineEngine::Mysql | PipelineEngine::Mariadb)
}

/// Checks what concerns the pipeline as a whole.
pub fn check_spec(spec: &PipelineSpec) -> Result<(), Error> {
    let schema = spec.target_schema.name();
    ensure_plain(schema, "")?;
    if is_mysql(spec.target.engine) && !spell::is_made_of(schema, "_-") {
        return invalid("the target's database may hold only letters, digits, `_` and `-`");
    }
    let captured = spec.tables.iter().map(|table| &table.from).chain(&spec.signal_table);
    for table in captured.clone() {
        if table.parts().len() < 2 {
            return invalid(format!("`{table}` must be named with its schema, as `schema.table`"));
        }
        table.parts().iter().try_for_each(|part| ensure_plain(part, ""))?;
        let topic = spell::topic(&format!("{}.{table}", spec.namespace), ".-", "_u");
        if topic.len() > MAX_TOPIC_CHARS {
            return invalid(format!("the name `{table}` is too long for a Kafka topic"));
        }
    }
    // Kafka takes `.` and `_` in a topic's name for the same.
    if let Some(twice) =
        captured.duplicates_by(|table| spell::table_id(table).replace('.', "_")).next()
    {
        return invalid(format!("`{twice}` is there twice, or would share its topic"));
    }
    match spec.tables.iter().duplicates_by(|table| table.to.name().to_lowercase()).next() {
        Some(twice) => invalid(format!("two tables would be written to `{}`", twice.to)),
        None => Ok(()),
    }
}

/// Spells a mapping's columns as the table does, and checks it. `target` is the columns of the
/// target table, if that is known to exist.
pub fn fit_table(
    spec: &PipelineSpec,
    table: &mut PipelineTable,
    target: Option<&[ReplicatedColumn]>,
) -> Result<(), Error> {
    let mentioned = table.columns.iter_mut().map(|column| &mut column.name);
    for name in mentioned.chain(table.row_filter.iter_mut().map(|each| &mut each.column)) {
        let alike =
            table.schema.iter().filter(|each| each.name.to_lowercase() == name.to_lowercase());
        match alike.max_set_by_key(|column| column.name == *name)[..] {
            [column] => name.clone_from(&column.name),
            _ => return invalid(format!("there is no column `{name}`")),
        }
    }
    let table = &*table;
    if let Some(twice) = table.columns.iter().duplicates_by(|column| &column.name).next() {
        return invalid(format!("the column `{}` is mapped twice", twice.name));
    }
    if table.schema.iter().all(|column| !column.is_key) {
        return invalid(
            "it has no primary key, so an update or a delete could not find its row in the target, \
             and a row that is delivered twice would be there twice",
        );
    }
    ensure_plain(table.to.name(), "")?;
    table.row_filter.iter().try_for_each(|each| filter::literals(table, each).map(drop))?;
    for column in &table.schema {
        let mapping = table.mapping(&column.name);
        mapping.map_or(Ok(()), |mapping| check_mapping(column, mapping))?;
        let Some(name) = table.target_of(&column.name) else {
            check_absent(table, &column.name, target)?;
            continue;
        };
        ensure_plain(name, "; rename the column, or drop it")?;
        let exists =
            target.into_iter().flatten().any(|other| other.name.eq_ignore_ascii_case(name));
        if !exists && mapping.is_none_or(|mapping| mapping.cast.is_none()) {
            check_creatable(spec, column)?;
        }
    }
    let written = table.schema.iter().filter_map(|column| table.target_of(&column.name));
    if let Some(twice) = written.duplicates_by(|name| name.to_lowercase()).next() {
        return invalid(format!("two columns would be written to `{twice}`"));
    }
    match target {
        Some(target) => check_key(table, target),
        // The sink would make the table from its first record, and a delete has only the key.
        None if spec.mode == PipelineMode::ChangesOnly => {
            invalid(format!("CHANGES_ONLY writes to tables that exist; {CREATE_FIRST}"))
        }
        None => Ok(()),
    }
}

fn check_mapping(column: &ReplicatedColumn, mapping: &ColumnMapping) -> Result<(), Error> {
    let ColumnMapping { name, rename, cast, drop, mask } = mapping;
    ensure_listable(name)?;
    let kind = Kind::of(column);
    let is_text = matches!(kind, Kind::Text | Kind::PaddedText | Kind::Unknown);
    let fault = match (kind, cast) {
        _ if column.is_key && (*drop || *mask || cast.is_some()) => {
            "is part of the key, so it can only be renamed"
        }
        _ if *drop && (*mask || rename.is_some() || cast.is_some()) => {
            "is dropped, so nothing else can be done to it"
        }
        (_, Some(_)) if *mask => "is masked, so it can't be cast",
        _ if *mask && !is_text => "is not text, so it can't be masked; drop it instead",
        (Kind::LooseNumber, Some(CastType::Float)) | (Kind::Instant, Some(CastType::Text)) => {
            return Ok(());
        }
        (Kind::LooseNumber, Some(_)) => "has no fixed scale, so it can be cast only to FLOAT",
        (Kind::Instant, Some(_)) => "is an instant, so it can be cast only to TEXT",
        // All but the word `true` would become false: 'Y' and '1' too.
        (_, Some(CastType::Boolean)) if is_text => "is text, so it can't be cast to BOOLEAN",
        // A date travels as a number of days, which is what the cast would see.
        (Kind::Other, Some(_)) => "is not text, a number or a boolean, so it can't be cast",
        _ => return Ok(()),
    };
    invalid(format!("the column `{name}` {fault}"))
}

/// The sink would no longer write a dropped column, and its old values would stay for ever.
fn check_absent(
    table: &PipelineTable,
    name: &str,
    target: Option<&[ReplicatedColumn]>,
) -> Result<(), Error> {
    let mut written = table.schema.iter().filter_map(|column| table.target_of(&column.name));
    let is_there = target.into_iter().flatten().any(|other| other.name.eq_ignore_ascii_case(name));
    if is_there && !written.any(|other| other.eq_ignore_ascii_case(name)) {
        return invalid(format!(
            "`{}` would keep its values of the dropped column `{name}`; drop that there, and crawl it",
            table.to
        ));
    }
    Ok(())
}

/// Refuses a column that the sink would create wrongly, or fail to.
fn check_creatable(spec: &PipelineSpec, column: &ReplicatedColumn) -> Result<(), Error> {
    let name = &column.name;
    match Kind::of(column) {
        Kind::LooseNumber => invalid(format!(
            "`{name}` has no fixed scale, so the sink would make it a float and lose digits; \
             {CREATE_FIRST}, or cast the column to FLOAT"
        )),
        // Debezium stands in 1970-01-01 00:00:00 for `now()`, a second before MySQL's range begins.
        Kind::Instant if column.has_default && is_mysql(spec.target.engine) => invalid(format!(
            "the sink can't create `{name}` with its default in {}; {CREATE_FIRST}, or cast the \
             column to TEXT",
            spec.target.engine
        )),
        _ => Ok(()),
    }
}

/// An upsert goes by the target's key. With another, it would add rows or overwrite the wrong ones.
fn check_key(table: &PipelineTable, target: &[ReplicatedColumn]) -> Result<(), Error> {
    let own = table.schema.iter().filter(|column| column.is_key);
    let own = own.filter_map(|column| table.target_of(&column.name)).collect_vec();
    let other =
        target.iter().filter(|column| column.is_key).map(|column| column.name.to_lowercase());
    if own.iter().map(|name| name.to_lowercase()).sorted().eq(other.sorted()) {
        return Ok(());
    }
    invalid(format!("`{}` exists, and its primary key must be ({})", table.to, own.join(", ")))
}
