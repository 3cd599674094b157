//! The facets that each state one fact.

use itertools::Itertools;
use veinway_model::{SqlDialect, TableType};

use super::{
    check::{self, MAX_LABEL_CHARS, Result, under},
    wire::{self, Facet},
};
use crate::{Fact, Field, Sql};

const MAX_COLUMNS: usize = 10_000;
const MAX_OWNERS: usize = 100;

/// `spoken` is the dialect that the systems of the job's datasets speak.
pub fn of_job(facets: wire::JobFacets, spoken: Option<SqlDialect>) -> Result<Vec<Fact>> {
    let mut facts = common(facets.documentation, facets.ownership)?;
    let job_type = facets.job_type.map(Facet::or_blank);
    if let Some(sql) = facets.sql.map(Facet::or_blank) {
        let engine = job_type.as_ref().and_then(|facet| facet.integration.as_ref()?.parse().ok());
        let dialect = sql.dialect.parse().ok().or(engine).or(spoken).unwrap_or_default();
        facts.push(Fact::Sql(check::storable(sql.query).map(|text| Sql { text, dialect })));
    }
    if let Some(code) = facets.source_code_location.map(Facet::or_blank) {
        facts.push(Fact::Link(check::text("sourceCodeLocation.url", code.url)?.and_then(link)));
    }
    if let Some(facet) = job_type {
        let words = [
            ("integration", facet.integration),
            ("jobType", facet.job_type),
            ("processingType", facet.processing_type),
        ];
        let said =
            |(key, word): (&str, _)| Some((format!("openlineage.{key}"), check::clipped(word)?));
        facts.push(Fact::JobType(words.into_iter().filter_map(said).collect()));
    }
    Ok(facts)
}

/// Pages show it as a link, so it must be one to the web. A repository's may hold a token.
fn link(text: String) -> Option<String> {
    let mut url = url::Url::parse(&text).ok()?;
    url.set_username("").and(url.set_password(None)).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| url.into())
}

pub fn of_dataset(facets: wire::DatasetFacets) -> Result<Vec<Fact>> {
    let mut facts = common(facets.documentation, facets.ownership)?;
    // A producer that knows no column sends an empty schema.
    if let Some(schema) = facets.schema.filter(|all| all.is_deleted || !all.fields.is_empty()) {
        facts.push(Fact::Schema(under("schema", fields(schema.or_blank().fields))?));
    }
    if let Some(storage) = facets.storage.map(Facet::or_blank) {
        facts.push(Fact::Format(check::text("storage.fileFormat", storage.file_format)?));
    }
    if let Some(facet) = facets.dataset_type.map(Facet::or_blank) {
        facts.push(Fact::TableType(match (facet.dataset_type.as_str(), facet.sub_type.as_str()) {
            ("VIEW", "MATERIALIZED") => Some(TableType::MaterializedView),
            ("VIEW", _) => Some(TableType::View),
            ("TABLE", "EXTERNAL") => Some(TableType::External),
            _ => None,
        }));
    }
    if let Some(metrics) = facets.data_quality_metrics.map(Facet::or_blank) {
        facts.push(Fact::Size { rows: metrics.row_count, bytes: metrics.bytes });
    }
    Ok(facts)
}

fn common(
    documentation: Option<wire::Documentation>,
    ownership: Option<wire::Ownership>,
) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    if let Some(facet) = documentation.map(Facet::or_blank) {
        facts.push(Fact::Description(check::text("documentation.description", facet.description)?));
    }
    if let Some(facet) = ownership.map(Facet::or_blank) {
        check::at_most("ownership.owners", facet.owners.len(), MAX_OWNERS, "owners")?;
        let mut names = Vec::new();
        for (index, owner) in facet.owners.iter().enumerate() {
            // Airflow sends an empty name for a task that has no owner.
            let Some(name) = Some(owner.name.trim()).filter(|name| !name.is_empty()) else {
                continue;
            };
            let field = format!("ownership.owners[{index}].name");
            check::name(&field, name)?;
            check::at_most(&field, name.chars().count(), MAX_LABEL_CHARS, "characters")?;
            names.push(name.to_owned());
        }
        facts.push(Fact::Owners(names));
    }
    Ok(facts)
}

fn fields(given: Vec<wire::Field>) -> Result<Vec<Field>> {
    check::at_most("fields", given.len(), MAX_COLUMNS, "fields")?;
    let read = |field: wire::Field| -> Result<Field> {
        check::column("name", &field.name)?;
        Ok(Field {
            data_type: check::clipped(data_type(&field)),
            description: check::text("description", field.description)?,
            name: field.name,
        })
    };
    let placed = |(index, field)| under(format_args!("fields[{index}]"), read(field));
    given.into_iter().enumerate().map(placed).collect()
}

/// A nested field is part of its column's type, as it is in a metastore.
fn data_type(field: &wire::Field) -> Option<String> {
    let outer = field.r#type.as_deref();
    if field.fields.is_empty() || outer.is_some_and(|outer| outer.contains(['<', '('])) {
        return outer.map(Into::into);
    }
    let outer = outer.unwrap_or("struct");
    let member = |member: &wire::Field| match data_type(member) {
        // Spark's names for the members of arrays and maps.
        Some(inner) if outer == "map" || member.name == "_element" => inner,
        Some(inner) => format!("{}:{inner}", member.name),
        None => member.name.clone(),
    };
    Some(format!("{outer}<{}>", field.fields.iter().map(member).format(",")))
}
