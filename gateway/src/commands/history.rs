//! `veinway history` and `veinway revert`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_model::FieldChange;

use super::{
    client::Server,
    output::{Output, print, shortened, table},
};

const SHOWN_CHARS: usize = 60;

#[derive(Args)]
pub struct History {
    /// An asset's name. A table's history has those of its columns and rules [default: everything]
    name: Option<String>,
    /// The source that holds it, if its name is ambiguous
    #[arg(long, requires = "name")]
    source: Option<String>,
    /// The id of an asset, label or rule, in place of a name; it may be deleted
    #[arg(long, conflicts_with = "name")]
    id: Option<String>,
    /// How many of the latest edits to list, up to 500
    #[arg(long, default_value_t = 20)]
    limit: u16,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Revert {
    /// The edit's id, as `veinway history` lists it
    edit: String,
    #[command(flatten)]
    server: Server,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    edit_id: String,
    at: String,
    actor: String,
    kind: String,
    subject_id: String,
    subject_name: String,
    changes: Vec<FieldChange>,
}

#[derive(Deserialize)]
struct Edits {
    nodes: Vec<Edit>,
}

#[derive(Deserialize)]
struct Found {
    id: String,
}

impl History {
    pub async fn run(self) -> Result<ExitCode> {
        let mut subject = self.id;
        if let Some(name) = &self.name {
            let find = "query($name: String!, $source: String) { answer: asset(name: $name, source: $source) { id } }";
            let found: Option<Found> =
                self.server.ask(find, json!({ "name": name, "source": self.source })).await?;
            subject = Some(found.with_context(|| format!("there is no asset named `{name}`"))?.id);
        }
        let list = "query($subject: ID, $first: Int!) { answer: edits(filter: { subjectId: $subject }, first: $first) {
            nodes { editId at actor kind subjectId subjectName changes { field before after } } } }";
        let edits: Edits =
            self.server.ask(list, json!({ "subject": subject, "first": self.limit })).await?;
        let header = ["Edit", "When", "Who", "Of", "Field", "Before", "After"];
        let rows = || table(&header, edits.nodes.iter().flat_map(Edit::rows));
        self.output.print(&edits.nodes, rows)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Edit {
    /// One for each field. Only the first says which edit it is.
    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let about = [&self.edit_id, &self.at, &self.actor, &self.subject_name];
        self.changes.iter().enumerate().map(move |(index, change)| {
            let about = about.map(|text| if index == 0 { text.clone() } else { String::new() });
            let values = [&change.before, &change.after].map(|it| shortened(it, SHOWN_CHARS));
            about.into_iter().chain([change.field.clone()]).chain(values).collect()
        })
    }
}

impl Revert {
    pub async fn run(self) -> Result<ExitCode> {
        let revert = "mutation($id: ID!) { answer: revertEdit(id: $id) { id } }";
        self.server.ask::<Value>(revert, json!({ "id": self.edit })).await?;
        print(format_args!("Reverted {}", self.edit))?;
        Ok(ExitCode::SUCCESS)
    }
}
