//! The SQL of Hive, Spark and Impala, as far as it can be judged without a server.

use sqlparser::{
    dialect::DatabricksDialect,
    tokenizer::{Token, Tokenizer},
};
use veinway_model::SourceKind::{Hive, Impala, Spark};
use veinway_quality::{sample_sql, validate};

use crate::{rule, validation::table};

#[test]
fn custom_sql_reads_tables_and_nothing_else() {
    let verdict = |engine, sql: &str| {
        validate(&table(engine), &rule!("", {"customSql": {"sql": sql, "mode": "FAILING_ROWS"}}))
    };
    for engine in [Hive, Spark, Impala] {
        for sql in [
            "FROM t INSERT OVERWRITE TABLE u SELECT id",
            "WITH one AS (SELECT 1) INSERT INTO t SELECT * FROM one",
            "SELECT TRANSFORM(id) USING 'cat' AS line FROM t",
            "SELECT reflect('java.lang.Math', 'abs', id) FROM t",
            "SELECT `JAVA_METHOD` /* why */ ('java.lang.Math', 'abs', id) FROM t",
            "SELECT IDENTIFIER('abs')(id) FROM t",
            "SELECT '${hivevar:day}'",
        ] {
            let refusal = verdict(engine, sql).expect_err(sql);
            assert!(refusal.message.contains("read-only"), "{refusal}");
        }
        for sql in [
            r#"SELECT identifier FROM t JOIN u USING (id) WHERE name RLIKE 'it\'s' OR name = "reflect""#,
            "SELECT id FROM t LATERAL VIEW explode(tags) exploded AS tag WHERE prices['a'].net < 0",
        ] {
            verdict(engine, sql).unwrap();
        }
    }
}

#[test]
fn several_columns_never_stand_before_in() {
    let rule = rule!("", {"uniqueTogether": {"columns": ["id", "name"]}});
    let sql = sample_sql(&table(Impala), &rule, 5).unwrap().unwrap();
    assert!(!sql.contains(" IN ") && sql.contains("listed_row.`id` = `t`.`id`"), "{sql}");
}

#[test]
fn a_value_is_one_string_whatever_it_holds() {
    let pieces = ["", "'", "\\", "$", "{", "-", "\n", "n", "\"", "`"];
    for (a, b, c) in itertools::iproduct!(pieces, pieces, pieces) {
        let value = [a, b, c].concat();
        let rule = rule!("name", {"enum": {"values": [value]}});
        let sql = sample_sql(&table(Hive), &rule, 5).unwrap().unwrap();
        let mut tokens = Tokenizer::new(&DatabricksDialect {}, &sql).tokenize().unwrap();
        tokens.retain(|token| matches!(token, Token::SingleQuotedString(_)));
        assert_eq!(tokens, [Token::SingleQuotedString(value)], "{sql}");
        assert!(!["${", "--", "\n"].iter().any(|text| sql.contains(text)), "{sql}");
    }
}
