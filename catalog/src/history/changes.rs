//! An edit, field by field, as people read it.

use itertools::Itertools;
use serde_json::Value;
use veinway_entities::edit::Curated;
use veinway_model::{EditKind, FieldChange, JsonValue};

use crate::Edit;

/// The fields whose values differ before and after an edit.
pub fn changes_of(edit: &Edit) -> Vec<FieldChange> {
    let [before, after] = [&edit.value_before, &edit.value_after]
        .map(|value| value.as_ref().map(|value| fields(edit, value)).unwrap_or_default());
    let mut changes = Vec::new();
    for pair in before.into_iter().zip_longest(after) {
        let field = pair.as_ref().reduce(|was, _| was).0.into();
        let (before, after) = pair.map_any(|was| was.1, |is| is.1).or_default();
        changes.extend((before != after).then_some(FieldChange { field, before, after }));
    }
    changes
}

fn fields(edit: &Edit, value: &Curated) -> Vec<(&'static str, Option<String>)> {
    let name = |id: Option<i64>| edit.names.get(&id?).cloned();
    match value.clone() {
        Curated::Description(text) => vec![("description", Some(text))],
        Curated::Link(id) => match edit.kind {
            EditKind::TagLink => vec![("tag", name(Some(id)))],
            EditKind::TermLink => vec![("term", name(Some(id)))],
            _ => vec![("owner", name(Some(id)))],
        },
        Curated::Tag(tag) => vec![
            ("name", Some(tag.name)),
            ("description", tag.description),
            ("color", tag.color),
            ("mask", tag.mask.map(|mask| mask.to_string())),
            ("propagates", Some(tag.propagates.to_string())),
            ("classification", name(tag.classification_id.map(Into::into))),
        ],
        Curated::Classification(group) => vec![
            ("name", Some(group.name)),
            ("description", group.description),
            ("isExclusive", Some(group.is_exclusive.to_string())),
        ],
        Curated::Term(term) => vec![
            ("name", Some(term.name)),
            ("definition", term.definition),
            ("category", term.category),
            ("synonyms", Some(term.synonyms.join("; ")).filter(|all| !all.is_empty())),
            ("status", Some(term.status.to_string())),
            ("owner", name(term.owner_id.map(Into::into))),
        ],
        Curated::Owner(owner) => vec![
            ("name", Some(owner.name)),
            ("kind", Some(owner.kind.to_string())),
            ("displayName", owner.display_name),
            ("email", owner.email),
        ],
        Curated::Rule(rule) => vec![
            ("name", Some(rule.name)),
            ("description", rule.description),
            ("column", name(rule.column_id.map(Into::into))),
            ("check", Some(without_nulls(JsonValue::of_input(&*rule.check).0).to_string())),
            ("rowFilter", rule.row_filter),
            ("severity", Some(rule.severity.to_string())),
            ("isEnabled", Some(rule.is_enabled.to_string())),
            ("schedule", rule.schedule),
        ],
    }
}

fn without_nulls(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let given = fields.into_iter().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| (name, without_nulls(value))).collect()
}
