//! Everything that the engines spell differently. Names and values become SQL only here.

use itertools::Itertools;
use veinway_model::{
    Path,
    SourceKind::{self, Hive, Impala, Mysql, Postgres, Spark, Sqlite},
};

use crate::Column;

#[derive(Clone, Copy)]
pub(crate) struct Dialect(pub SourceKind);

impl Dialect {
    /// SQLite gets backticks: it takes a double-quoted name that it cannot find for a string, so a
    /// dropped column would pass NOT_NULL.
    pub fn name(self, name: &str) -> String {
        match self.0 {
            Postgres => format!("\"{}\"", name.replace('"', "\"\"")),
            Mysql | Sqlite | Hive | Spark | Impala => format!("`{}`", name.replace('`', "``")),
        }
    }

    /// No setting of the session lets the text end the literal.
    pub fn literal(self, text: &str) -> String {
        let doubled = text.replace('\'', "''");
        match self.0 {
            Postgres if text.contains('\\') => format!("E'{}'", doubled.replace('\\', r"\\")),
            Mysql => format!("'{}'", doubled.replace('\\', r"\\")),
            Postgres | Sqlite => format!("'{doubled}'"),
            Hive | Spark | Impala => format!("'{}'", with_backslashes(text)),
        }
    }

    /// Leaves out the parts that the connection itself stands for.
    pub fn table(self, path: &Path) -> String {
        let count = if self.0 == Sqlite { 1 } else { 2 };
        path.parts().iter().tail(count).map(|part| self.name(part)).join(".")
    }

    /// What stands before a column's name, in a subquery, to mean the outer table's. Hive would
    /// take `database.table` for a column and its field.
    pub fn qualifier(self, path: &Path) -> String {
        if self.0.has_metastore() { self.name(path.name()) } else { self.table(path) }
    }

    /// A condition for the rows whose `values` equal those of a row of `query`. In a warehouse,
    /// each is a column's name.
    pub fn is_among(self, table: &Path, values: &[String], query: &str) -> String {
        // Hive and Impala take only one column before IN.
        if !self.0.has_metastore() || values.len() == 1 {
            return format!("({}) IN ({query})", values.join(", "));
        }
        let own = self.qualifier(table);
        let pairs =
            values.iter().map(|name| format!("listed_row.{name} = {own}.{name}")).join(" AND ");
        format!("EXISTS (SELECT 1 FROM ({query}) AS listed_row WHERE {pairs})")
    }

    /// The column, in a form that prints as a plain number.
    pub fn number(self, column: &Column) -> String {
        let name = self.name(&column.name);
        match (self.0, column.underlying_type()) {
            (Postgres, "money") => name + "::numeric",
            (Postgres, "oid") => name + "::bigint",
            (Mysql, declared) if declared.starts_with("bit") => format!("({name} + 0)"),
            // Their sum of these would wrap around in silence.
            (Hive | Spark | Impala, "bigint") => format!("CAST({name} AS DECIMAL(20, 0))"),
            _ => name,
        }
    }

    /// A condition for text in a column of numbers, which only SQLite allows.
    pub fn is_not_a_number(self, value: &str) -> Option<String> {
        (self.0 == Sqlite).then(|| format!("typeof({value}) IN ('text', 'blob')"))
    }

    /// SQLite keeps decimals as doubles, whose sum is right to 15 digits: 0.1 and 0.2 make 0.3.
    pub fn exact_sum(self, sum: String) -> String {
        match self.0 {
            Sqlite => format!("iif(typeof({sum}) = 'real', printf('%.15g', {sum}), {sum})"),
            Postgres | Mysql | Hive | Spark | Impala => sum,
        }
    }

    /// The column as text that equals only the same characters, whatever its collation.
    pub fn exact_text(self, column: &Column) -> String {
        let value = self.name(&column.name);
        let is_padded = column.data_type.as_deref().is_some_and(|name| name.starts_with("char("));
        match self.0 {
            Postgres => format!("{value}::text COLLATE \"C\""),
            Mysql => format!("CAST(CONVERT({value} USING utf8mb4) AS BINARY)"),
            Sqlite => format!("CAST({value} AS TEXT) COLLATE BINARY"),
            Spark | Impala if is_padded => format!("rtrim(CAST({value} AS STRING))"),
            Hive | Spark | Impala => format!("CAST({value} AS STRING)"),
        }
    }

    pub fn does_not_match(self, column: &Column, pattern: &str) -> String {
        let (value, pattern) = (self.name(&column.name), self.literal(pattern));
        match self.0 {
            Postgres => format!("{value}::text !~ {pattern}"),
            Mysql => {
                format!("CONVERT({value} USING utf8mb4) COLLATE utf8mb4_bin NOT REGEXP {pattern}")
            }
            Sqlite => format!("{value} NOT REGEXP {pattern}"),
            Hive | Spark | Impala => format!("NOT ({} RLIKE {pattern})", self.exact_text(column)),
        }
    }

    /// Whether a column that is not declared to hold times may hold them all the same. SQLite keeps
    /// them under any type, and a warehouse's days are commonly partitions named by text.
    pub fn may_hold_times(self, column: &Column) -> bool {
        let is_text = |name: &str| name == "string" || name.starts_with("varchar(");
        self.0 == Sqlite
            || self.0.has_metastore() && column.data_type.as_deref().is_some_and(is_text)
    }

    /// The source's clock, in seconds since 1970.
    pub fn now(self) -> &'static str {
        match self.0 {
            Postgres => "extract(epoch FROM now())",
            Mysql | Hive | Spark | Impala => "unix_timestamp()",
            Sqlite => "unixepoch()",
        }
    }

    /// The latest of these times, in seconds since 1970, reading one that has no zone as UTC.
    pub fn latest_as_utc(self, times: &str) -> String {
        match self.0 {
            Postgres => format!("extract(epoch FROM max({times}))"),
            Mysql => format!("timestampdiff(SECOND, '1970-01-01', max({times}))"),
            Sqlite => format!("max(unixepoch({times}, 'auto'))"),
            // By the parts of the date, since `unix_timestamp` takes a zone that varies by version.
            Hive | Spark | Impala => {
                let time = self.latest_time(times);
                let days = format!("datediff({time}, CAST('1970-01-01 00:00:00' AS TIMESTAMP))");
                format!(
                    "(CAST({days} AS BIGINT) * 86400 + hour({time}) * 3600 + minute({time}) * 60 \
                     + second({time}))"
                )
            }
        }
    }

    /// The same, reading a time that has no zone in the source's.
    pub fn latest(self, times: &str) -> String {
        let as_utc = self.latest_as_utc(times);
        match self.0 {
            Postgres => format!("extract(epoch FROM max({times})::timestamptz)"),
            // Outside 1970 to 2038 the first is NULL, and a few hours no longer matter.
            Mysql => format!("coalesce(unix_timestamp(max({times})), {as_utc})"),
            Sqlite => as_utc,
            Spark => format!("unix_timestamp({})", self.latest_time(times)),
            // Where `unix_timestamp` reads a time as UTC, it misreads the clock by just as much.
            Hive | Impala => format!(
                "(unix_timestamp({}) + unix_timestamp() - unix_timestamp(current_timestamp()))",
                self.latest_time(times)
            ),
        }
    }

    /// In a warehouse, leaving out text that is no time.
    fn latest_time(self, times: &str) -> String {
        format!("max({}({times} AS TIMESTAMP))", if self.0 == Spark { "try_cast" } else { "CAST" })
    }
}

/// A warehouse reads `''` as two strings. It also replaces `${…}`, and Hive looks for comments,
/// before either knows what is a string.
fn with_backslashes(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for next in text.chars() {
        match (escaped.chars().next_back(), next) {
            (_, '\n') => escaped.push_str(r"\n"),
            (_, '\r') => escaped.push_str(r"\r"),
            (_, '\\' | '\'') | (Some('$'), '{') | (Some('-'), '-') => escaped.extend(['\\', next]),
            _ => escaped.push(next),
        }
    }
    escaped
}

/// A column's name, for a row filter that is put together elsewhere.
pub fn quote_name(engine: SourceKind, name: &str) -> String {
    Dialect(engine).name(name)
}

/// A text value, for the same.
pub fn quote_text(engine: SourceKind, text: &str) -> String {
    Dialect(engine).literal(text)
}
