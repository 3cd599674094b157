//! Which SQL could read tables that it does not name.

use veinway_model::SourceKind::{Hive, Mysql, Postgres, Spark, Sqlite};
use veinway_quality::{
    Author::{Engine, Person},
    Calls,
};

#[test]
fn only_a_function_that_is_not_known_to_be_harmless_counts() {
    for (engine, author, sql, is_unknown) in [
        (Postgres, Person, "SELECT count(*), UPPER(a) FROM t WHERE a IN (1) AND NOT (b)", false),
        (Postgres, Person, "INSERT INTO s.t (a) WITH c(a) AS (SELECT 1::s.size(3)) TABLE c", false),
        (Postgres, Person, "SELECT 'f(1)', pg_catalog.lower(a) -- g(2)", false),
        (Postgres, Person, "SELECT lookup /* */ (1)", true),
        (Postgres, Person, "SELECT app.lower(a)", true),
        (Postgres, Person, "SELECT DISTINCT ON (a) f(a) FROM t", true),
        (Postgres, Engine, "SELECT \"left\"(a, 1), txid_current() FROM public.t x(a)", false),
        (Postgres, Engine, "SELECT a FROM public.everyone() everyone(a)", true),
        (Postgres, Engine, "SELECT query_to_xml('TABLE t', true, true, '')", true),
        (Mysql, Engine, "select inet_ntoa(`t`.`a`) AS `a` from `db`.`t`", false),
        (Mysql, Engine, "select `lookup`(`t`.`a`) AS `a` from `db`.`t`", true),
        (Spark, Person, "SELECT array_zip(a), db.lookup(a) FROM t", true),
        (Hive, Person, "SELECT db.lookup(a) FROM t", false),
        (Sqlite, Person, "SELECT anything(a) FROM t", false),
    ] {
        assert_eq!(Calls::of(engine, sql, author).has_unknown_function, is_unknown, "{sql}");
    }
}
