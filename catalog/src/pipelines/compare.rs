//! Quality rules that compare the row counts at a pipeline's two ends.

use itertools::Itertools;
use veinway_connectors::replication::{Literal, literals};
use veinway_model::{
    Action, Comparison, PipelineTable, SourceKind,
    input::{CreateQualityRuleInput, RowCondition},
    quality::{Check, Compare, Decimal, Measure},
};
use veinway_quality::{quote_name, quote_text};

use super::survey;
use crate::{
    Caller, Catalog, Error, Result, Rule, Source,
    quality::{Subjects, put_rule},
};

impl Catalog {
    /// Puts one rule on each target table. Calling it again updates them.
    pub async fn compare_pipeline(
        &self,
        caller: &Caller,
        name: &str,
        schedule: Option<String>,
        max_difference_ratio: Option<Decimal>,
    ) -> Result<Vec<Rule>> {
        let mut tx = self.store.write(caller, Action::ComparePipeline).await?;
        let pipeline = tx.read().live_pipeline(name).await?;
        let [Some(source), Some(_)] = [pipeline.spec.source.source, pipeline.spec.target.source]
        else {
            return Err(Error::conflict("rules run in sources, so both ends must have a `source`"));
        };
        let source: Source = tx.read().require("source", source).await?;
        let ends = survey::locate(tx.read(), &survey::routes(&pipeline.spec)).await?;

        let mut inputs = Vec::new();
        for (table, ends) in pipeline.spec.tables.iter().zip(ends) {
            let [Some(from), Some(to)] = ends else {
                return Err(Error::not_found("name", format!("table `{}`", table.from)));
            };
            let conditions = table.row_filter.iter().map(|each| sql(source.kind, table, each));
            let conditions: Vec<_> = conditions.try_collect()?;
            inputs.push(CreateQualityRuleInput {
                name: format!("Row count of pipeline {:.200}", pipeline.name),
                table_id: to.id,
                column: None,
                severity: Default::default(),
                check: Check::Compare(Compare {
                    measure: Measure::RowCount,
                    other_table_id: from.id,
                    other_measure: None,
                    other_column: None,
                    other_row_filter: (!conditions.is_empty()).then(|| conditions.join(" AND ")),
                    max_difference: None,
                    max_difference_ratio: max_difference_ratio.clone(),
                }),
                description: Some(format!(
                    "It has as many rows as are copied from {}.",
                    table.from
                )),
                row_filter: None,
                schedule: schedule.clone(),
                is_enabled: true,
            });
        }
        let checks = inputs.iter().map(|input| (input.table_id, &input.check)).collect();
        let (subjects, mut rules) = (Subjects::of_checks(tx.read(), checks).await?, Vec::new());
        tx.note(pipeline.id, &pipeline.name);
        for input in inputs {
            rules.push(put_rule(&mut tx, &subjects, input).await?.1);
        }
        tx.commit_with(rules).await
    }
}

fn sql(engine: SourceKind, table: &PipelineTable, condition: &RowCondition) -> Result<String> {
    let spell = |literal| match literal {
        Literal::Text(text) => quote_text(engine, text),
        Literal::Bare(text) => text.into(),
    };
    let values = literals(table, condition)?.into_iter().map(spell).join(", ");
    let test = match condition.is {
        Comparison::In => format!("IN ({values})"),
        Comparison::NotIn => format!("NOT IN ({values})"),
        Comparison::Less => format!("< {values}"),
        Comparison::AtMost => format!("<= {values}"),
        Comparison::AtLeast => format!(">= {values}"),
        Comparison::Greater => format!("> {values}"),
        Comparison::IsNull => "IS NULL".into(),
        Comparison::IsNotNull => "IS NOT NULL".into(),
    };
    Ok(format!("{} {test}", quote_name(engine, &condition.column)))
}
