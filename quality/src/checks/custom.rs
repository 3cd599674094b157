//! A query of the rule's author.

use bigdecimal::BigDecimal;
use veinway_model::quality::{CustomSql, CustomSqlMode};

use super::each_row::count_verdict;
use crate::{
    Invalid,
    input::ensure,
    number::{ensure_not_negative, rows},
    plan::{Answers, Plan, Verdict},
    target::Target,
    user_sql,
};

const MAX_RESULT_CHARS: usize = 1000;

pub(super) fn plan(target: &Target, check: &CustomSql) -> Result<Plan, Invalid> {
    let (sql_field, rows_field) = ("check.customSql.sql", "check.customSql.maxFailingRows");
    let query = user_sql::query(target.table.engine, &check.sql);
    let query = query.map_err(|message| Invalid::new(sql_field, message))?;
    let allowed = BigDecimal::from(check.max_failing_rows);
    ensure_not_negative(&allowed, rows_field)?;
    match check.mode {
        CustomSqlMode::FailingRows => {
            let count = target.query(format!("SELECT count(*) FROM {query} AS failing"));
            let plan = Plan::new(vec![count], move |answers| {
                let failing = answers.count()?;
                Ok(count_verdict(
                    failing,
                    &allowed,
                    format!("the query returned {}", rows(failing)),
                ))
            });
            Ok(Plan { failing_rows_sql: Some(format!("SELECT * FROM {query} AS failing")), ..plan })
        }
        CustomSqlMode::Verdict => {
            ensure(check.max_failing_rows == 0, rows_field, "only FAILING_ROWS counts rows")?;
            let text = query.to_lowercase();
            let may_return = |name| text.contains(name) || text.contains(" * ");
            let has_outputs = may_return("result") && may_return("is_pass");
            ensure(has_outputs, sql_field, "the query must return `result` and `is_pass`")?;
            let sql = format!("SELECT result, is_pass FROM {query} AS verdict LIMIT 2");
            Ok(Plan::new(vec![target.query(sql)], verdict))
        }
    }
}

fn verdict(answers: &mut Answers) -> Result<Verdict, String> {
    let (result, is_pass) = match answers.0.as_slice() {
        [result, is_pass] => (result, is_pass),
        [] => return Err("the query must return one row, but returned no rows".into()),
        _ => return Err("the query must return one row, but returned several".into()),
    };
    let passed = match is_pass.as_deref().map(str::to_lowercase).as_deref() {
        Some("t" | "true" | "1") => true,
        Some("f" | "false" | "0") => false,
        Some(_) => return Err("is_pass must be 'T', 'F' or a boolean".into()),
        None => return Err("is_pass must be 'T', 'F' or a boolean, but is NULL".into()),
    };
    Ok(Verdict {
        passed,
        actual: result.as_ref().map(|text| text.chars().take(MAX_RESULT_CHARS).collect()),
        message: format!("the query's is_pass is {passed}"),
        ..Verdict::default()
    })
}
