//! The metastore's `Table` struct, as an observation.

use itertools::Itertools;
use veinway_model::{
    ObservedColumn, ObservedTable, Path, Properties, Storage, TableFacts, TableType, Timestamp,
};

use super::{secrets, spark, statistics, value::Value};
use crate::Error;

// The fields of `Table`.
const OWNER: i16 = 3;
const CREATE_TIME: i16 = 4;
const ACCESS_TIME: i16 = 5;
const STORAGE: i16 = 7;
const PARTITION_KEYS: i16 = 8;
const PARAMETERS: i16 = 9;
const ORIGINAL_SQL: i16 = 10;
const EXPANDED_SQL: i16 = 11;
const TABLE_TYPE: i16 = 12;
// The fields of its `StorageDescriptor`.
const COLUMNS: i16 = 1;
const LOCATION: i16 = 2;
const INPUT_FORMAT: i16 = 3;
const OUTPUT_FORMAT: i16 = 4;
const SERDE: i16 = 7;
const BUCKET_COLUMNS: i16 = 8;

/// The beginnings of the parameters that are shown elsewhere, or are an engine's own bookkeeping.
const NOT_PROPERTIES: [&str; 6] = [
    "COLUMN_STATS_ACCURATE",
    "spark.sql.sources.schema",
    "spark.sql.statistics.",
    "view.catalogAndNamespace.",
    "view.query.",
    "view.sqlConfig.",
];

pub(super) struct Table<'a> {
    raw: &'a Value,
    parameters: Properties,
    columns: Vec<ObservedColumn>,
    has_spark_schema: bool,
}

impl<'a> Table<'a> {
    pub fn new(raw: &'a Value) -> Result<Self, Error> {
        let parameters = raw.field(PARAMETERS).texts();
        let mut columns: Vec<_> = columns(raw.field(STORAGE).field(COLUMNS)).collect();
        let has_spark_schema = spark::hides_its_columns(&columns, &parameters);
        if has_spark_schema {
            columns = spark::columns(&parameters)?;
        }
        Ok(Self { raw, parameters, columns, has_spark_schema })
    }

    /// As an Avro table does, whose schema is a file that the metastore must be asked to read.
    pub fn has_columns_in_its_files(&self) -> bool {
        self.columns.is_empty() && !self.has_spark_schema
    }

    pub fn set_columns(&mut self, fields: &Value) {
        self.columns = columns(fields).collect();
    }

    /// The engine that has stored statistics for its columns, if any has.
    pub fn analyser(&self) -> Option<&'static str> {
        let analysed = self.parameters.get("COLUMN_STATS_ACCURATE");
        if analysed.is_some_and(|what| what.contains("COLUMN_STATS")) {
            Some("hive")
        } else {
            self.parameters.contains_key("impala.lastComputeStatsTime").then_some("impala")
        }
    }

    pub fn into_observed(mut self, path: &Path) -> ObservedTable {
        let (raw, storage) = (self.raw, self.storage());
        let view_sql = raw.field(EXPANDED_SQL).optional().or(raw.field(ORIGINAL_SQL).optional());
        let view_sql = view_sql.map(|sql| spark::view_sql(sql, path, &self.parameters));
        let is_external =
            self.parameters.get("EXTERNAL").is_some_and(|is| is.eq_ignore_ascii_case("true"));
        let table_type = match &*raw.field(TABLE_TYPE).text() {
            "VIRTUAL_VIEW" => TableType::View,
            "MATERIALIZED_VIEW" => TableType::MaterializedView,
            kind if is_external || kind == "EXTERNAL_TABLE" => TableType::External,
            _ => TableType::Managed,
        };
        let time = |field| {
            let seconds = raw.field(field).integer().filter(|seconds| *seconds > 0);
            seconds.map(|seconds| Timestamp(seconds.saturating_mul(1_000_000)))
        };
        let size_bytes = self.count("totalSize");
        // Loading files updates only the size, and leaves the 0 rows of a new table.
        let row_count = self.count("numRows").filter(|rows| *rows > 0 || size_bytes <= Some(0));
        let facts = TableFacts {
            storage,
            row_count,
            size_bytes,
            created_at: time(CREATE_TIME),
            accessed_at: time(ACCESS_TIME),
            column_statistics: statistics::of_spark(&self.columns, &self.parameters, row_count),
            ..TableFacts::default()
        };
        ObservedTable {
            path: path.clone(),
            table_type,
            comment: self.parameters.remove("comment").filter(|text| !text.is_empty()),
            properties: self.properties(),
            columns: self.all_columns(),
            view_sql,
            parents: Vec::new(),
            generated: Vec::new(),
            facts,
        }
    }

    /// Each once, with the partition keys last. Spark's schema lists those among the others.
    fn all_columns(self) -> Vec<ObservedColumn> {
        let keys = columns(self.raw.field(PARTITION_KEYS));
        let mut keys: Vec<_> =
            keys.map(|key| ObservedColumn { is_partition_key: true, ..key }).collect();
        if keys.is_empty() {
            let names = spark::partition_keys(&self.parameters);
            let own = names.filter_map(|name| self.columns.iter().find(|own| own.name == name));
            keys.extend(own.map(|key| ObservedColumn { is_partition_key: true, ..key.clone() }));
        }
        let folded = |column: &ObservedColumn| column.name.to_lowercase();
        let key_names: Vec<_> = keys.iter().map(folded).collect();
        let others = self.columns.into_iter().filter(|column| !key_names.contains(&folded(column)));
        others.chain(keys).unique_by(folded).collect()
    }

    /// Spark's own figure goes first: it leaves Hive's stale. Hive writes -1 for "unknown".
    fn count(&mut self, name: &str) -> Option<i64> {
        let by_hive = self.parameters.remove(name);
        let by_spark = self.parameters.get(&format!("spark.sql.statistics.{name}"));
        by_spark.or(by_hive.as_ref())?.parse().ok().filter(|count| *count >= 0)
    }

    fn storage(&self) -> Storage {
        let storage = self.raw.field(STORAGE);
        if self.raw.field(TABLE_TYPE).text() == "VIRTUAL_VIEW" {
            return Storage::default();
        }
        let provider = self.parameters.get("spark.sql.sources.provider");
        let named = self.parameters.get("table_type").or(provider).map(|name| name.to_lowercase());
        let class = |field| storage.field(field).optional().filter(|_| !self.has_spark_schema);
        let serde = storage.field(SERDE);
        let path = serde.field(3).texts().remove("path").filter(|_| provider.is_some());
        let location = path.or(storage.field(LOCATION).optional());
        let classes = [
            self.parameters.get("storage_handler").cloned(),
            serde.field(2).optional(),
            class(INPUT_FORMAT),
        ];
        Storage {
            location: location
                .filter(|at| !at.ends_with("__PLACEHOLDER__"))
                .map(secrets::without_password),
            format: named.or_else(|| classes.iter().flatten().find_map(|class| format_of(class))),
            input_format: class(INPUT_FORMAT),
            output_format: class(OUTPUT_FORMAT),
        }
    }

    fn properties(&self) -> Properties {
        let storage = self.raw.field(STORAGE);
        let buckets = storage.field(BUCKET_COLUMNS).items().iter().map(Value::text).join(", ");
        let own = [
            ("owner", self.raw.field(OWNER).text()),
            ("serde", storage.field(SERDE).field(2).text()),
            ("clustered_by", buckets),
        ];
        let own = own.into_iter().filter(|(_, value)| !value.is_empty());
        let of_serde = storage.field(SERDE).field(3).texts().into_iter();
        let is_shown = |key: &str| !NOT_PROPERTIES.iter().any(|start| key.starts_with(start));
        (self.parameters.clone().into_iter().filter(|(key, _)| is_shown(key)))
            .chain(of_serde.map(|(key, value)| (format!("serde.{key}"), value)))
            .chain(own.map(|(key, value)| (key.to_owned(), value)))
            .map(secrets::hidden)
            .collect()
    }
}

fn columns(fields: &Value) -> impl Iterator<Item = ObservedColumn> {
    fields.items().iter().map(|field| ObservedColumn {
        name: field.field(1).text(),
        data_type: field.field(2).optional(),
        // What Hive writes for a column that it learned from the data.
        comment: field.field(3).optional().filter(|text| text != "from deserializer"),
        ..ObservedColumn::default()
    })
}

fn format_of(class: &str) -> Option<String> {
    let known = [
        "parquet",
        "avro",
        "hbase",
        "kudu",
        "jdbc",
        "json",
        "csv",
        "rcfile",
        "orc",
        "sequencefile",
        "text",
    ];
    let name = class.rsplit('.').next()?.to_lowercase();
    known.into_iter().find(|format| name.contains(format)).map(Into::into)
}
