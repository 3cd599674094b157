//! Builders of documents.

use veinway_model::{AssetStatus, search::SearchKind};
use veinway_search::{ColumnText, Document};

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

/// A table, from `database.name`.
pub fn table(id: i64, qualified_name: &str) -> Document {
    let (database, name) = qualified_name.split_once('.').unwrap();
    Document {
        qualified_name: qualified_name.into(),
        source: Some("warehouse".into()),
        database: Some(database.into()),
        status: Some(AssetStatus::Active),
        ..Document::new(id, SearchKind::Table, name)
    }
}

pub fn described(id: i64, qualified_name: &str, description: &str) -> Document {
    Document { description: Some(description.into()), ..table(id, qualified_name) }
}

/// Adds a column to `table`, and returns the column's own document.
pub fn column(id: i64, table: &mut Document, name: &str, comment: Option<&str>) -> Document {
    table.columns.push(ColumnText { name: name.into(), comment: comment.map(Into::into) });
    Document {
        parent: Some(table.id),
        qualified_name: format!("{}.{name}", table.qualified_name),
        description: comment.map(Into::into),
        source: table.source.clone(),
        database: table.database.clone(),
        status: table.status,
        ..Document::new(id, SearchKind::Column, name)
    }
}
