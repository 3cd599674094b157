//! What a script reads and writes.

use std::borrow::Cow;

use async_graphql::{Context, Enum, Object, SimpleObject};
use itertools::Itertools;
use veinway_catalog::{self as catalog, Derivation, Result};
use veinway_model::{ColumnUse, Diagnostic, column_name};

use crate::{
    many::{Many, pay_for},
    nodes::Nodes,
};

pub(crate) struct SqlAnalysis(pub catalog::SqlAnalysis);

/// The lineage of a script. Tables that the catalog has are named as it names them.
#[Object]
impl SqlAnalysis {
    /// Every lasting table, file and stage that it reads.
    async fn source_tables(&self) -> Many<Cow<'_, str>> {
        self.0.analysis.sources.iter().map(|table| self.0.table_name(table)).unique().collect()
    }

    /// Every lasting table, file and stage that it creates or writes.
    async fn target_tables(&self) -> Many<Cow<'_, str>> {
        self.0.analysis.targets.iter().map(|table| self.0.table_name(table)).unique().collect()
    }

    /// Which table feeds which, statement by statement.
    async fn table_edges(&self) -> Many<SqlTableEdge> {
        let edges = self.0.analysis.table_edges.iter();
        edges
            .map(|(from, to)| SqlTableEdge {
                from: self.0.table_name(from).into(),
                to: self.0.dataset_name(to).into(),
            })
            .collect()
    }

    /// Which column feeds which, and which decide the rows.
    async fn column_edges(&self, ctx: &Context<'_>) -> Result<Nodes<SqlColumnEdge<'_>>> {
        pay_for(ctx, self.0.analysis.column_edges.len())?;
        let edges = self.0.analysis.column_edges.iter().map(|edge| {
            let to = self.0.dataset_name(&edge.to);
            SqlColumnEdge {
                from: column_name(&self.0.table_name(&edge.from_table), &edge.from_column),
                to: match &edge.to_column {
                    Some(column) => column_name(&to, column),
                    None => to.into(),
                },
                usage: edge.usage,
                expression: edge.expression.as_deref(),
            }
        });
        Ok(Nodes::new(edges.collect()))
    }

    /// The columns of its bare SELECTs, as in a report.
    async fn outputs(&self) -> Many<SqlOutput<'_>> {
        self.0
            .analysis
            .outputs
            .iter()
            .map(|output| SqlOutput { name: &output.name, derivation: output.derivation })
            .collect()
    }

    /// The nodes of the outputs' derivation trees. Trees share nodes, so they come as one list, in
    /// which a node follows its inputs.
    async fn derivations(&self) -> Many<DerivationNode<'_>> {
        let nodes = self.0.analysis.derivations.iter().map(|node| {
            let leaf =
                |kind, expression| DerivationNode { kind, name: None, expression, inputs: &[] };
            match node {
                Derivation::Column(column) => leaf(
                    DerivationKind::Column,
                    column_name(&self.0.table_name(&column.table), &column.column),
                ),
                Derivation::Constant(text) => leaf(DerivationKind::Constant, text.clone()),
                Derivation::Unknown(text) => leaf(DerivationKind::Unknown, text.clone()),
                Derivation::Step { name, expression, inputs } => DerivationNode {
                    kind: DerivationKind::Step,
                    name: name.as_deref(),
                    expression: expression.clone(),
                    inputs,
                },
            }
        });
        nodes.collect()
    }

    /// What could not be parsed or resolved. Never silently empty.
    async fn diagnostics(&self) -> Many<&Diagnostic> {
        self.0.analysis.diagnostics.iter().collect()
    }
}

/// A table that feeds another.
#[derive(SimpleObject)]
struct SqlTableEdge {
    /// `database.table`.
    from: String,
    /// `database.table`, or a recorded dashboard's name.
    to: String,
}

/// What a script does with one source column.
#[derive(SimpleObject)]
struct SqlColumnEdge<'a> {
    /// `database.table.column`.
    from: String,
    /// A column for DIRECT; the target table for the other uses.
    to: String,
    /// What the column is used for.
    #[graphql(name = "use")]
    usage: ColumnUse,
    /// What computes the value, with the steps in CTEs and subqueries written out. Null for a plain copy, and for other uses.
    expression: Option<&'a str>,
}

/// A column that a SELECT returns.
#[derive(SimpleObject)]
struct SqlOutput<'a> {
    /// Its name, or else the text of its expression.
    name: &'a str,
    /// The root of its tree, as an index into `derivations`.
    derivation: usize,
}

/// What a node of a derivation tree is.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
enum DerivationKind {
    /// An output of a query or subquery.
    Step,
    /// A column of a lasting table.
    Column,
    /// A literal.
    Constant,
    /// A name that could not be traced; a diagnostic says why.
    Unknown,
}

/// One node of a derivation tree.
#[derive(SimpleObject)]
struct DerivationNode<'a> {
    /// A step or a leaf.
    kind: DerivationKind,
    /// A step's name in its query.
    name: Option<&'a str>,
    /// A step's expression, a column's qualified name, or a literal as written.
    expression: String,
    /// What a step is computed from, as indexes into `derivations`.
    inputs: &'a [usize],
}
