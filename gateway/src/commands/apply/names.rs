//! Asks the server for the id behind each name in a file.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::file::{Definitions, NamedCheck, Rule};
use crate::commands::client::{Extensions, Refusal, Server};

#[derive(Clone, Deserialize)]
pub struct Table {
    pub id: String,
    source: Option<Source>,
}

#[derive(Clone, Deserialize)]
struct Source {
    name: String,
}

pub async fn find_table(server: &Server, name: &str, source: Option<&str>) -> Result<Table> {
    let query = "query($name: String!, $source: String) {
        answer: table(name: $name, source: $source) { id source { name } } }";
    let table: Option<_> = server.ask(query, json!({ "name": name, "source": source })).await?;
    let place = source.map(|source| format!(" in `{source}`")).unwrap_or_default();
    table.ok_or_else(|| missing(format!("table named `{name}`{place}")))
}

fn missing(what: String) -> anyhow::Error {
    Refusal { message: format!("there is no {what}"), extensions: Extensions::default() }.into()
}

/// Says which field of the file a refusal is about.
fn at(path: String) -> impl FnOnce(anyhow::Error) -> anyhow::Error {
    |mut error| {
        if let Some(refusal) = error.downcast_mut::<Refusal>() {
            refusal.extensions.field = Some(path);
        }
        error
    }
}

pub struct Names<'a> {
    server: &'a Server,
    tables: HashMap<(String, Option<String>), Table>,
}

impl<'a> Names<'a> {
    pub fn new(server: &'a Server) -> Self {
        Self { server, tables: HashMap::new() }
    }

    /// The definitions as a `DefinitionsInput`.
    pub async fn input(mut self, definitions: &Definitions) -> Result<Value> {
        let mut input = serde_json::to_value(definitions)?;
        for (index, tag) in definitions.tags.iter().enumerate() {
            let id = self.label("classification", tag.classification.as_deref()).await;
            input["tags"][index]["classificationId"] =
                id.map_err(at(format!("tags.{index}.classification")))?;
        }
        for (index, term) in definitions.terms.iter().enumerate() {
            let id = self.label("owner", term.owner.as_deref()).await;
            input["terms"][index]["ownerId"] = id.map_err(at(format!("terms.{index}.owner")))?;
        }
        for (index, rule) in definitions.rules.iter().enumerate() {
            self.rule(&format!("rules.{index}"), rule, &mut input["rules"][index]).await?;
        }
        Ok(input)
    }

    async fn rule(&mut self, path: &str, rule: &Rule, input: &mut Value) -> Result<()> {
        let table = self.table(&rule.table, rule.source.clone()).await;
        let table = table.map_err(at(format!("{path}.table")))?;
        input["tableId"] = table.id.into();
        let (check, field, name, source) = match &rule.check {
            NamedCheck::ForeignKey(key) => {
                let source = table.source.map(|source| source.name);
                ("foreignKey", "referencedTable", &key.referenced_table, source)
            }
            NamedCheck::Compare(compare) => {
                ("compare", "otherTable", &compare.other_table, compare.other_source.clone())
            }
            _ => return Ok(()),
        };
        let other = self.table(name, source).await;
        let other = other.map_err(at(format!("{path}.check.{check}.{field}")))?;
        input["check"][check][format!("{field}Id")] = other.id.into();
        Ok(())
    }

    async fn table(&mut self, name: &str, source: Option<String>) -> Result<Table> {
        let key = (name.to_owned(), source);
        if !self.tables.contains_key(&key) {
            let table = find_table(self.server, name, key.1.as_deref()).await?;
            self.tables.insert(key.clone(), table);
        }
        Ok(self.tables[&key].clone())
    }

    /// The id of an `owner` or a `classification`, or null if none is named.
    async fn label(&self, kind: &str, name: Option<&str>) -> Result<Value> {
        let Some(name) = name else { return Ok(Value::Null) };
        let query = format!("query($name: String!) {{ answer: {kind}(name: $name) {{ id }} }}");
        let label: Value = self.server.ask(&query, json!({ "name": name })).await?;
        label.get("id").cloned().ok_or_else(|| missing(format!("{kind} named `{name}`")))
    }
}
