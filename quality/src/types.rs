//! What a column's declared type says of its values, and of what can be asked about them.

use veinway_model::SourceKind::{Hive, Impala, Mysql, Postgres, Spark};

use crate::{Column, dialect::Dialect};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    /// A date or time that carries no zone.
    LocalTime,
    Instant,
    /// Text, and the rest of what is surely neither a number nor a time.
    Other,
    /// An extension's type, or no type at all. The engine will judge.
    Unknown,
}

/// Postgres can't sort these, or not always, and so can't count their different values.
const UNSORTABLE: &str = "xml jsonpath point line lseg box path polygon circle xid cid aclitem \
    refcursor txid_snapshot pg_snapshot record";

/// Each engine's further types that are neither numbers nor times.
const POSTGRES: &str = "boolean bit inet cidr macaddr macaddr8 tsvector tsquery name pg_lsn \
    int4range int8range numrange tsrange tstzrange daterange int4multirange int8multirange \
    nummultirange tsmultirange tstzmultirange datemultirange range \
    regclass regtype regproc regprocedure regrole regnamespace regconfig xid8 tid";
const MYSQL: &str = "binary varbinary tinyblob mediumblob longblob inet4 inet6 vector";
const SPATIAL: &str = "geometry point linestring polygon multipoint multilinestring multipolygon \
    geometrycollection geomcollection";
const WAREHOUSE: &str = "string binary boolean variant";

fn is_among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|own| own == word)
}

/// A declared type in lower case.
struct Type(String);

impl Type {
    fn of(column: &Column) -> Self {
        Self(column.underlying_type().to_lowercase())
    }

    fn first_word(&self) -> &str {
        self.0.split(['(', ' ', '<', '[']).next().unwrap_or_default()
    }

    fn is_array(&self) -> bool {
        self.0.ends_with("[]")
    }

    fn is_nested(&self) -> bool {
        matches!(self.first_word(), "array" | "map" | "struct" | "uniontype")
    }
}

impl Dialect {
    pub fn kind(self, column: &Column) -> Kind {
        let declared = Type::of(column);
        match declared.first_word() {
            _ if declared.is_array() => Kind::Other,
            "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "bigint" | "decimal"
            | "numeric" | "float" | "real" | "double" | "money" => Kind::Number,
            "timestamp" if matches!(self.0, Mysql | Spark) => Kind::Instant,
            "timestamp" if declared.0.contains(" with ") => Kind::Instant,
            "timestamp" | "timestamp_ntz" | "datetime" | "date" => Kind::LocalTime,
            "char" | "character" | "varchar" | "nchar" | "nvarchar" | "tinytext" | "text"
            | "mediumtext" | "longtext" | "clob" | "enum" | "set" | "uuid" | "json" | "jsonb"
            | "blob" | "bytea" | "time" | "interval" => Kind::Other,
            "year" | "bit" if self.0 == Mysql => Kind::Number,
            "oid" if self.0 == Postgres => Kind::Number,
            word if self.0 == Postgres
                && (is_among(UNSORTABLE, word) || is_among(POSTGRES, word)) =>
            {
                Kind::Other
            }
            word if self.0 == Mysql && (is_among(MYSQL, word) || is_among(SPATIAL, word)) => {
                Kind::Other
            }
            word if self.0.has_metastore()
                && (declared.is_nested() || is_among(WAREHOUSE, word)) =>
            {
                Kind::Other
            }
            _ => Kind::Unknown,
        }
    }

    /// The column in a form whose values the engine can group and count, if it has one.
    pub fn comparable(self, column: &Column) -> Option<String> {
        let (name, declared) = (self.name(&column.name), Type::of(column));
        match (self.0, declared.first_word()) {
            // Unlike text, this takes no notice of spaces or of the order of keys.
            (Postgres, "json") if declared.is_array() => Some(name + "::jsonb[]"),
            (Postgres, "json") => Some(name + "::jsonb"),
            // A domain over an enum has no `=`.
            (Postgres, "enum") => Some(name + "::text"),
            (Postgres, word) if is_among(UNSORTABLE, word) => Some(name + "::text"),
            (Impala, _) if declared.is_nested() => None,
            (Hive | Spark, _)
                if declared.0.contains("map<") || declared.0.contains("uniontype<") =>
            {
                None
            }
            (Spark, "variant") => None,
            _ => Some(name),
        }
    }

    /// Whether the engine can turn the column's values into text.
    pub fn has_text(self, column: &Column) -> bool {
        !(matches!(self.0, Hive | Impala) && Type::of(column).is_nested())
    }

    /// Whether `=` takes these two columns as they are. Postgres converts only between like types.
    pub fn compares_directly(self, a: &Column, b: &Column) -> bool {
        let family = |column: &Column| {
            let declared = Type::of(column);
            match (self.kind(column), declared.first_word()) {
                _ if declared.is_array() => declared.0.replace("json[]", "jsonb[]"),
                (Kind::Unknown, _) | (_, "range") => declared.0.clone(),
                (_, word @ ("money" | "oid")) => word.into(),
                (Kind::Number, _) => "number".into(),
                (Kind::LocalTime | Kind::Instant, _) => "timestamp".into(),
                (_, "character" | "bpchar") => "text".into(),
                (_, "json") => "jsonb".into(),
                (_, "cidr") => "inet".into(),
                (_, word) => word.into(),
            }
        };
        // An extension's numbers or times are equal to more than their text is.
        let may_convert = |own: &Column, other: &Column| {
            self.kind(own) == Kind::Unknown
                && !matches!(self.kind(other), Kind::Other | Kind::Unknown)
        };
        let is_spatial = |column| is_among(SPATIAL, Type::of(column).first_word());
        match self.0 {
            Postgres => family(a) == family(b) || may_convert(a, b) || may_convert(b, a),
            Mysql => is_spatial(a) == is_spatial(b),
            _ => true,
        }
    }
}
