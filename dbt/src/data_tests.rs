//! dbt's data tests: which table each is about, and what came of running it.

use rustc_hash::FxHashMap;
use veinway_model::quality::{CheckOutcome, RuleType, Severity};

use crate::{
    RunResults, Test, TestResult,
    artifacts::RunResult,
    graph::Graph,
    manifest::{Manifest, Node},
    notes::{text, unquoted},
};

/// Each test that reads a relation, with the id of the one that it is about.
pub(crate) fn tests<'a>(
    manifest: &'a Manifest,
    graph: &Graph<'a>,
    run: Option<&RunResults>,
) -> Vec<(&'a str, Test)> {
    let results = run.iter().flat_map(|run| &run.results);
    let results: FxHashMap<_, _> = results.map(|result| (&result.unique_id, result)).collect();
    let test = |(id, node): (&'a String, &'a Node)| {
        let subject = subject(graph, id, node)?;
        let table = table_of(graph, subject)?;
        let column = node.column_name.as_deref().filter(|_| table == subject);
        let is_warning = node.config.severity.eq_ignore_ascii_case("warn");
        let test = Test {
            id: id.clone(),
            name: node.name.clone(),
            description: text(&node.description),
            column: column.map(|name| unquoted(name).into()),
            rule_type: rule_type(node),
            severity: if is_warning { Severity::Warning } else { Severity::Critical },
            result: run.zip(results.get(id)).and_then(|(run, ran)| result(node, run, ran)),
        };
        Some((table, test))
    };
    manifest.nodes.iter().filter(|(_, node)| node.is("test")).filter_map(test).collect()
}

/// The node that a test was written under or, if it stands alone, the last built that it reads.
fn subject<'a>(graph: &Graph<'a>, id: &str, test: &Node) -> Option<&'a str> {
    let jinja = test.test_metadata.as_ref().and_then(|test| test.kwargs.model.as_str());
    let jinja = jinja.unwrap_or_default().replace('"', "'").replace(' ', "");
    let is_named = |node: &Node| match node.is("source") {
        true => jinja.contains(&format!("source('{}','{}')", node.source_name, node.name)),
        false => jinja.contains(&format!("ref('{}'", node.name)),
    };
    graph.parents(id).iter().copied().max_by_key(|parent| {
        let is_attached = test.attached_node.as_deref() == Some(*parent);
        (is_attached, graph.node(parent).is_some_and(is_named), graph.rank(parent))
    })
}

/// An ephemeral model has no table, so its tests go to the first that it is inlined into.
fn table_of<'a>(graph: &Graph<'a>, id: &'a str) -> Option<&'a str> {
    if graph.node(id).is_some_and(Node::is_relation) {
        return Some(id);
    }
    graph.consumers(id).first().copied().or_else(|| graph.inputs(id).pop())
}

/// By the names in dbt itself, dbt_utils and dbt_expectations.
fn rule_type(test: &Node) -> RuleType {
    match test.test_metadata.as_ref().map_or("", |test| &test.name) {
        "not_null" | "expect_column_values_to_not_be_null" => RuleType::NotNull,
        "not_null_proportion" => RuleType::NullCount,
        "unique"
        | "unique_combination_of_columns"
        | "expect_column_values_to_be_unique"
        | "expect_compound_columns_to_be_unique" => RuleType::Unique,
        "accepted_values" | "expect_column_values_to_be_in_set" => RuleType::Enum,
        "relationships" | "relationships_where" => RuleType::ForeignKey,
        "accepted_range" | "expect_column_values_to_be_between" => RuleType::Range,
        "expect_column_values_to_match_regex" => RuleType::Regex,
        "recency" | "expect_row_values_to_have_recent_data" => RuleType::Freshness,
        "at_least_one" | "expect_table_row_count_to_be_between" => RuleType::Volume,
        "equality" | "equal_rowcount" | "fewer_rows_than" => RuleType::Compare,
        _ => RuleType::CustomSql,
    }
}

fn result(test: &Node, run: &RunResults, ran: &RunResult) -> Option<TestResult> {
    let outcome = match ran.status.as_str() {
        "pass" => CheckOutcome::Passed,
        // Other commands, such as `docs generate`, say this of a test that they only compiled.
        "success" if ["test", "build"].contains(&&*run.args.which) => CheckOutcome::Passed,
        "fail" | "warn" => CheckOutcome::Failed,
        "error" => CheckOutcome::Error,
        _ => return None,
    };
    // The lines after the first are the warehouse's, and may quote values that a mask should hide.
    let said = ran.message.trim().lines().next().and_then(text);
    let message = match outcome {
        CheckOutcome::Passed => "passed in dbt".into(),
        CheckOutcome::Failed => said.unwrap_or_else(|| "failed in dbt".into()),
        CheckOutcome::Error => {
            format!("{}; dbt's log has the cause", said.as_deref().unwrap_or("could not run"))
        }
    };
    let ended = ran.timing.iter().filter_map(|step| Some(step.completed_at?.0)).max();
    Some(TestResult {
        outcome,
        failures: ran.failures.filter(|_| outcome != CheckOutcome::Error).map(|rows| rows as i64),
        message,
        duration_ms: (ran.execution_time * 1000.0) as i64,
        failing_rows_sql: test.sql().filter(|_| outcome == CheckOutcome::Failed).and_then(text),
        at: ended.unwrap_or(run.metadata.generated_at.0),
    })
}
