//! Each part of an analysis as one line of text.

use itertools::Itertools;
use veinway_lineage::*;
use veinway_model::{ColumnUse, ObservedColumn};

pub fn render(section: &str, script: &Script, analysis: &Analysis) -> String {
    let (direct, indirect): (Vec<_>, Vec<_>) =
        analysis.column_edges.iter().partition(|edge| edge.usage == ColumnUse::Direct);
    let source = |edge: &ColumnEdge| format!("{}.{}", edge.from_table, edge.from_column);
    let target =
        |edge: &ColumnEdge| format!("{}.{}", dataset(&edge.to), edge.to_column.as_ref().unwrap());
    match section {
        "columns" => grouped(" < ", direct.iter().map(|edge| (target(edge), source(edge)))),
        "uses" => grouped(
            " ",
            indirect
                .iter()
                .map(|edge| (format!("{} {}", dataset(&edge.to), edge.usage), source(edge))),
        ),
        "tables" => grouped(
            " < ",
            analysis.table_edges.iter().map(|(from, to)| (dataset(to), from.to_string())),
        ),
        "expressions" => direct
            .iter()
            .map(|edge| {
                format!("{}: {}", source(edge), edge.expression.as_deref().unwrap_or("copied"))
            })
            .join("; "),
        "sources" => analysis.sources.iter().sorted().join(" "),
        "targets" => analysis.targets.iter().sorted().join(" "),
        "mentioned" => script.tables().iter().join(" "),
        "references" => analysis
            .references
            .iter()
            .map(|column| format!("{}.{}", column.table, column.column))
            .sorted()
            .join(" "),
        "outputs" => analysis
            .outputs
            .iter()
            .map(|output| format!("{} = {}", output.name, tree(analysis, output.derivation)))
            .join("; "),
        "diagnostics" => analysis
            .diagnostics
            .iter()
            .map(|found| format!("{} {}", found.kind, found.line.unwrap()))
            .dedup()
            .join("; "),
        "messages" => analysis.diagnostics.iter().map(|found| &found.message).join("; "),
        "problems" => analysis.problems.iter().map(problem).join("; "),
        "ddl" => analysis.ddl.iter().map(ddl).join("; "),
        _ => panic!("there is no section `{section}`"),
    }
}

fn grouped(separator: &str, pairs: impl Iterator<Item = (String, String)>) -> String {
    let sorted = pairs.sorted_by_key(|(key, value)| (key.to_lowercase(), value.to_lowercase()));
    let groups = sorted.chunk_by(|(key, _)| key.clone());
    groups
        .into_iter()
        .map(|(key, group)| format!("{key}{separator}{}", group.map(|(_, value)| value).join(" ")))
        .join("; ")
}

fn dataset(dataset: &Dataset) -> String {
    match dataset {
        Dataset::Table(path) => path.to_string(),
        Dataset::Sink => "sink".to_owned(),
    }
}

fn tree(analysis: &Analysis, node: usize) -> String {
    match &analysis.derivations[node] {
        Derivation::Column(TableColumn { table, column }) => format!("{table}.{column}"),
        Derivation::Constant(text) => text.clone(),
        Derivation::Unknown(name) => format!("?{name}"),
        Derivation::Step { expression, inputs, .. } => {
            format!(
                "{expression} [{}]",
                inputs.iter().map(|&input| tree(analysis, input)).join(", ")
            )
        }
    }
}

fn problem(problem: &Problem) -> String {
    match &problem.kind {
        ProblemKind::MissingColumn { tables, column } => {
            format!("no {column} in {}", tables.iter().join(" "))
        }
        ProblemKind::AmbiguousColumn { tables, column } => {
            format!("{column} in {}", tables.iter().join(" "))
        }
        ProblemKind::RepeatedColumn { column } => format!("{column} twice"),
        ProblemKind::ColumnCount { target, expected, found } => {
            format!(
                "{found} for {expected} of {}",
                target.as_ref().map_or("a query".to_owned(), dataset)
            )
        }
    }
}

fn flag(is_set: bool, text: &str) -> Option<String> {
    is_set.then(|| text.to_owned())
}

fn column(column: &ObservedColumn) -> String {
    let parts = [
        Some(column.name.clone()),
        column.data_type.clone(),
        flag(column.is_nullable == Some(false), "required"),
        column.default_value.as_ref().map(|value| format!("={value}")),
        flag(column.is_primary_key, "key"),
        flag(column.is_partition_key, "partition"),
        column.comment.as_ref().map(|comment| format!("'{comment}'")),
    ];
    parts.into_iter().flatten().join(" ")
}

fn columns(columns: &[ObservedColumn]) -> String {
    format!("({})", columns.iter().map(column).join(", "))
}

fn ddl(ddl: &Ddl) -> String {
    let change = match &ddl.change {
        DdlChange::Create(table) => {
            let parts = [
                Some(table.table_type.to_string()),
                table.columns.as_deref().map(columns),
                table.like.as_ref().map(|like| format!("like {like}")),
                table.comment.as_ref().map(|comment| format!("'{comment}'")),
                flag(table.if_not_exists, "if new"),
                flag(table.or_replace, "replacing"),
            ];
            parts.into_iter().flatten().join(" ")
        }
        DdlChange::Drop { if_exists } => {
            format!("drop{}", if *if_exists { " if there" } else { "" })
        }
        DdlChange::Rename { to } => format!("becomes {to}"),
        DdlChange::AddColumn { column: added, position } => {
            format!("add {}{}", column(added), place(position))
        }
        DdlChange::MoveColumn { name, position } => format!("move {name}{}", place(position)),
        DdlChange::DropColumn { name, .. } => format!("drop {name}"),
        DdlChange::RenameColumn { from, to } => format!("{from} becomes {to}"),
        DdlChange::RetypeColumn { name, data_type } => format!("{name} is {data_type}"),
        DdlChange::ReplaceColumns(new) => format!("replace {}", columns(new)),
    };
    format!("{}: {change}", ddl.table)
}

fn place(position: &ColumnPosition) -> String {
    match position {
        ColumnPosition::First => " first".into(),
        ColumnPosition::After(before) => format!(" after {before}"),
        ColumnPosition::Last => String::new(),
    }
}
