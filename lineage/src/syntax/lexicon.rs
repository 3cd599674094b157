//! Each dialect's quotes, comments and name characters, for sqlparser's tokenizer.

use std::any::TypeId;

use sqlparser::dialect::{BigQueryDialect, Dialect, PostgreSqlDialect, SnowflakeDialect};
use veinway_model::SqlDialect::{self, *};

use crate::dialect::has_backslash_escapes;

#[derive(Debug)]
pub struct Lexicon(pub SqlDialect);

impl Dialect for Lexicon {
    /// The tokenizer tests the dialect's type for raw strings and `//` comments.
    fn dialect(&self) -> TypeId {
        match self.0 {
            Bigquery => TypeId::of::<BigQueryDialect>(),
            Snowflake => TypeId::of::<SnowflakeDialect>(),
            _ => TypeId::of::<Self>(),
        }
    }

    fn is_identifier_start(&self, ch: char) -> bool {
        match ch {
            '#' => matches!(self.0, Tsql | Redshift | Generic),
            '$' => self.0 == Mysql,
            _ => ch.is_ascii_alphabetic() || ch == '_' || !ch.is_ascii() && !ch.is_whitespace(),
        }
    }

    fn is_identifier_part(&self, ch: char) -> bool {
        match ch {
            '#' => matches!(self.0, Tsql | Oracle | Teradata | Generic),
            '@' => self.0 == Oracle,
            _ => ch.is_ascii_digit() || ch == '$' || self.is_identifier_start(ch),
        }
    }

    fn is_delimited_identifier_start(&self, ch: char) -> bool {
        match ch {
            '"' => !matches!(self.0, Mysql | Hive | Spark | Databricks | Bigquery),
            '[' => matches!(self.0, Tsql | Sqlite),
            _ => ch == '`',
        }
    }

    fn is_custom_operator_part(&self, ch: char) -> bool {
        // Without `-` and `/`, a comment that touches an operator stays a comment.
        self.0 == Postgres
            && !matches!(ch, '-' | '/' | '`')
            && PostgreSqlDialect {}.is_custom_operator_part(ch)
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        has_backslash_escapes(self.0)
    }

    fn supports_string_escape_constant(&self) -> bool {
        matches!(self.0, Generic | Postgres | Redshift | Duckdb)
    }

    fn supports_unicode_string_literal(&self) -> bool {
        matches!(self.0, Generic | Postgres | Trino | Flink)
    }

    fn supports_triple_quoted_string(&self) -> bool {
        self.0 == Bigquery
    }

    fn supports_quote_delimited_string(&self) -> bool {
        self.0 == Oracle
    }

    fn supports_numeric_prefix(&self) -> bool {
        matches!(self.0, Mysql | Hive | Spark | Databricks | Bigquery | Generic)
    }

    fn supports_numeric_literal_underscores(&self) -> bool {
        matches!(self.0, Postgres | Sqlite | Duckdb | Clickhouse | Trino)
    }

    fn supports_tuple_element_access(&self) -> bool {
        self.0 == Clickhouse
    }

    fn supports_hash_comment(&self) -> bool {
        matches!(self.0, Mysql | Hive | Bigquery | Clickhouse)
    }

    fn requires_single_line_comment_whitespace(&self) -> bool {
        self.0 == Mysql
    }

    fn supports_nested_comments(&self) -> bool {
        matches!(self.0, Postgres | Spark | Databricks | Duckdb | Clickhouse | Tsql)
    }

    fn supports_copy_from_stdin_data(&self) -> bool {
        self.0 == Postgres
    }

    /// Also what makes `?|` and `<->` one token each.
    fn supports_geometric_types(&self) -> bool {
        self.0 == Postgres
    }

    fn supports_pipe_operator(&self) -> bool {
        matches!(self.0, Generic | Bigquery | Spark | Databricks)
    }

    fn supports_dollar_as_money_prefix(&self) -> bool {
        self.0 == Tsql
    }
}
