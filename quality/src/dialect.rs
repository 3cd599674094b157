//! Everything that the engines spell differently. Names and values become SQL only here.

use itertools::Itertools;
use veinway_model::{
    Path,
    SourceKind::{self, Mysql, Postgres, Sqlite},
};

use crate::Column;

#[derive(Clone, Copy)]
pub(crate) struct Dialect(pub SourceKind);

/// What a column's declared type says of its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    /// A date or time that carries no zone.
    LocalTime,
    Instant,
    /// Text, and the rest of what is surely neither a number nor a time.
    Other,
    /// A domain, an enum, or no type at all. The engine will judge.
    Unknown,
}

impl Dialect {
    /// SQLite gets backticks: it takes a double-quoted name that it cannot find for a string, so a
    /// dropped column would pass NOT_NULL.
    pub fn name(self, name: &str) -> String {
        match self.0 {
            Postgres => format!("\"{}\"", name.replace('"', "\"\"")),
            Mysql | Sqlite => format!("`{}`", name.replace('`', "``")),
        }
    }

    /// No setting of the session lets the text end the literal.
    pub fn literal(self, text: &str) -> String {
        let text = text.replace('\'', "''");
        match self.0 {
            Postgres if text.contains('\\') => format!("E'{}'", text.replace('\\', r"\\")),
            Mysql => format!("'{}'", text.replace('\\', r"\\")),
            Postgres | Sqlite => format!("'{text}'"),
        }
    }

    /// Leaves out the parts that the connection itself stands for.
    pub fn table(self, path: &Path) -> String {
        let count = if self.0 == Sqlite { 1 } else { 2 };
        path.parts().iter().tail(count).map(|part| self.name(part)).join(".")
    }

    pub fn kind(self, column: &Column) -> Kind {
        let spelled = column.data_type.as_deref().unwrap_or_default().to_lowercase();
        match spelled.split(['(', ' ']).next().unwrap_or_default() {
            _ if spelled.ends_with("[]") => Kind::Other,
            "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "bigint" | "decimal"
            | "numeric" | "float" | "real" | "double" | "money" => Kind::Number,
            "timestamp" if self.0 == Mysql || spelled.ends_with("with time zone") => Kind::Instant,
            "timestamp" | "datetime" | "date" => Kind::LocalTime,
            "char" | "character" | "varchar" | "nchar" | "nvarchar" | "tinytext" | "text"
            | "mediumtext" | "longtext" | "clob" | "enum" | "set" | "uuid" | "json" | "jsonb"
            | "blob" | "bytea" | "time" | "interval" => Kind::Other,
            "boolean" if self.0 == Postgres => Kind::Other,
            _ => Kind::Unknown,
        }
    }

    /// The column, in a form that prints as a plain number.
    pub fn number(self, column: &Column) -> String {
        let is_money = self.0 == Postgres && column.data_type.as_deref() == Some("money");
        self.name(&column.name) + if is_money { "::numeric" } else { "" }
    }

    /// A condition for text in a column of numbers, which only SQLite allows.
    pub fn is_not_a_number(self, value: &str) -> Option<String> {
        (self.0 == Sqlite).then(|| format!("typeof({value}) IN ('text', 'blob')"))
    }

    /// SQLite keeps decimals as doubles, whose sum is right to 15 digits: 0.1 and 0.2 make 0.3.
    pub fn exact_sum(self, sum: String) -> String {
        match self.0 {
            Sqlite => format!("iif(typeof({sum}) = 'real', printf('%.15g', {sum}), {sum})"),
            Postgres | Mysql => sum,
        }
    }

    /// The value as text that equals only the same characters, whatever its collation.
    pub fn exact_text(self, value: &str) -> String {
        match self.0 {
            Postgres => format!("{value}::text COLLATE \"C\""),
            Mysql => format!("CAST(CONVERT({value} USING utf8mb4) AS BINARY)"),
            Sqlite => format!("CAST({value} AS TEXT) COLLATE BINARY"),
        }
    }

    pub fn does_not_match(self, value: &str, pattern: &str) -> String {
        let pattern = self.literal(pattern);
        match self.0 {
            Postgres => format!("{value}::text !~ {pattern}"),
            Mysql => {
                format!("CONVERT({value} USING utf8mb4) COLLATE utf8mb4_bin NOT REGEXP {pattern}")
            }
            Sqlite => format!("{value} NOT REGEXP {pattern}"),
        }
    }

    /// The source's clock, in seconds since 1970.
    pub fn now(self) -> &'static str {
        match self.0 {
            Postgres => "extract(epoch FROM now())",
            Mysql => "unix_timestamp()",
            Sqlite => "unixepoch()",
        }
    }

    /// The latest of these times, in seconds since 1970, reading one that has no zone as UTC.
    pub fn latest_as_utc(self, times: &str) -> String {
        match self.0 {
            Postgres => format!("extract(epoch FROM max({times}))"),
            Mysql => format!("timestampdiff(SECOND, '1970-01-01', max({times}))"),
            Sqlite => format!("max(unixepoch({times}, 'auto'))"),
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
        }
    }
}
