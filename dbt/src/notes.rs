//! The descriptions, tags, owners and properties of a node.

use itertools::{Itertools, chain};
use serde_json::Value;
use veinway_model::{ColumnNotes, Notes, OwnerKind, OwnerName, Properties};

use crate::manifest::{Manifest, Node, Owner, Texts};

const MAX_TEXT_BYTES: usize = 64 * 1024;

/// Text that says something, cut to what the catalog takes.
pub(crate) fn text(text: &str) -> Option<String> {
    let text = text.trim();
    (!text.is_empty()).then(|| text[..text.floor_char_boundary(MAX_TEXT_BYTES)].replace('\0', ""))
}

/// A column's name without the quotes that it is given to keep its case.
pub(crate) fn unquoted(name: &str) -> &str {
    let inside = |(open, close)| name.strip_prefix(open)?.strip_suffix(close);
    [('"', '"'), ('`', '`'), ('[', ']')].into_iter().find_map(inside).unwrap_or(name)
}

fn tags(own: &Texts, configured: &Texts) -> Vec<String> {
    chain(own.all(), configured.all()).filter_map(|tag| text(tag)).sorted().dedup().collect()
}

pub(crate) fn notes_of(manifest: &Manifest, project: &str, id: &str, node: &Node) -> Notes {
    let columns = node.columns.values().map(|column| ColumnNotes {
        name: unquoted(&column.name).into(),
        description: text(&column.description),
        tags: tags(&column.tags, &column.config.tags),
    });
    Notes {
        description: text(&node.description),
        tags: tags(&node.tags, &node.config.tags),
        owners: owners(manifest, node),
        properties: properties(project, id, node),
        columns: columns.collect(),
    }
}

/// An exposure's owner, `meta.owner`, and the owner of a model's group.
fn owners(manifest: &Manifest, node: &Node) -> Vec<OwnerName> {
    let metas = [&node.config.meta, &node.meta, &node.source_meta];
    let in_meta = match metas.iter().find_map(|meta| meta.get("owner")) {
        Some(Value::Array(several)) => several.iter().filter_map(owner_in_meta).collect(),
        one => Vec::from_iter(one.and_then(owner_in_meta)),
    };
    let group = node.config.group.as_ref();
    let group = group.and_then(|name| manifest.groups.values().find(|group| group.name == *name));
    let of_group = group.and_then(|group| owner(group.owner.as_ref()?, OwnerKind::Team));
    let own = node.owner.as_ref().and_then(|own| owner(own, OwnerKind::Person));
    chain!(own, in_meta, of_group).unique_by(|owner| owner.name.to_lowercase()).collect()
}

fn owner(owner: &Owner, kind: OwnerKind) -> Option<OwnerName> {
    let email = owner.email.all().first().and_then(|email| text(email));
    Some(OwnerName { name: text(&owner.name).or(email.clone())?, email, kind })
}

/// A name, a handle like `@data`, an address, or an object with `name` and `email`.
fn owner_in_meta(value: &Value) -> Option<OwnerName> {
    let Some(name) = value.as_str() else {
        return owner(&serde_json::from_value(value.clone()).ok()?, OwnerKind::Person);
    };
    let name = text(name.trim().trim_start_matches('@'))?;
    let email = name.contains('@').then(|| name.clone());
    Some(OwnerName { name, email, kind: OwnerKind::Person })
}

fn properties(project: &str, id: &str, node: &Node) -> Properties {
    let own = [
        ("project", Some(project)),
        ("unique_id", Some(id)),
        ("file", node.original_file_path.as_deref()),
        ("materialized", Some(node.config.materialized.as_str()).filter(|_| node.is_built())),
        ("group", node.config.group.as_deref()),
        ("access", node.access.as_deref()),
        ("loader", node.loader.as_deref()),
        ("type", node.r#type.as_deref()),
        ("label", node.label.as_deref()),
        ("maturity", node.maturity.as_deref()),
    ];
    let own =
        own.into_iter().filter_map(|(key, value)| Some((format!("dbt.{key}"), text(value?)?)));
    let meta =
        chain!(&node.source_meta, &node.meta, &node.config.meta).filter_map(|(key, value)| {
            let value = value.as_str().map_or_else(|| text(&value.to_string()), text)?;
            Some((format!("dbt.meta.{key}"), value))
        });
    own.chain(meta).collect()
}
