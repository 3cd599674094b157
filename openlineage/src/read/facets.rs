//! The facets that each state one fact.

use std::fmt::Display;

use itertools::Itertools;
use veinway_model::{SqlDialect, TableType};

use super::{
    check::{self, Ignored, MAX_LABEL_CHARS, Result, under},
    json::Given,
    wire::{self, Facet},
};
use crate::{Fact, Field, Sql};

const MAX_COLUMNS: usize = 10_000;
const MAX_OWNERS: usize = 100;

/// Facts in the making.
struct Said<'a> {
    /// That of the facets in the event, like `job.facets`.
    place: &'a dyn Display,
    ignored: &'a mut Ignored,
    facts: Vec<Fact>,
}

impl Said<'_> {
    fn add<T: Facet>(&mut self, name: &str, facet: Given<T>, read: impl FnOnce(T) -> Result<Fact>) {
        let fact = facet.read(|facet| read(facet.or_blank()));
        self.facts.extend(self.ignored.unless_bad(format_args!("{}.{name}", self.place), fact));
    }

    fn add_common(&mut self, text: Given<wire::Documentation>, owned: Given<wire::Ownership>) {
        self.add("documentation", text, |facet| {
            check::text("description", facet.description).map(Fact::Description)
        });
        self.add("ownership", owned, |facet| owners(&facet.owners).map(Fact::Owners));
    }
}

/// `spoken` is the dialect that the systems of the job's datasets speak.
pub fn of_job(
    facets: wire::JobFacets,
    spoken: Option<SqlDialect>,
    ignored: &mut Ignored,
) -> Vec<Fact> {
    let mut said = Said { place: &"job.facets", ignored, facts: Vec::new() };
    said.add_common(facets.documentation, facets.ownership);
    let engine = facets.job_type.get().and_then(|facet| facet.integration.as_ref()?.parse().ok());
    said.add("sql", facets.sql, |sql| {
        let dialect = sql.dialect.parse().ok().or(engine).or(spoken).unwrap_or_default();
        Ok(Fact::Sql(check::storable(sql.query).map(|text| Sql { text, dialect })))
    });
    said.add("sourceCodeLocation", facets.source_code_location, |code| {
        Ok(Fact::Link(check::text("url", code.url)?.and_then(link)))
    });
    said.add("jobType", facets.job_type, |facet| {
        let words = [
            ("integration", facet.integration),
            ("jobType", facet.job_type),
            ("processingType", facet.processing_type),
        ];
        let property =
            |(key, word): (&str, _)| Some((format!("openlineage.{key}"), check::clipped(word)?));
        Ok(Fact::JobType(words.into_iter().filter_map(property).collect()))
    });
    said.facts
}

/// Pages show it as a link, so it must be one to the web. A repository's may hold a token.
fn link(text: String) -> Option<String> {
    let mut url = url::Url::parse(&text).ok()?;
    url.set_username("").and(url.set_password(None)).ok()?;
    matches!(url.scheme(), "http" | "https").then(|| url.into())
}

pub fn of_dataset(
    facets: wire::DatasetFacets,
    place: &dyn Display,
    ignored: &mut Ignored,
) -> Vec<Fact> {
    let mut said = Said { place, ignored, facts: Vec::new() };
    said.add_common(facets.documentation, facets.ownership);
    // A producer that knows no column sends an empty schema.
    if facets.schema.get().is_none_or(|schema| schema.is_deleted || !schema.fields.is_empty()) {
        said.add("schema", facets.schema, |schema| fields(schema.fields).map(Fact::Schema));
    }
    said.add("storage", facets.storage, |storage| {
        check::text("fileFormat", storage.file_format).map(Fact::Format)
    });
    said.add("datasetType", facets.dataset_type, |facet| {
        Ok(Fact::TableType(match (facet.dataset_type.as_str(), facet.sub_type.as_str()) {
            ("VIEW", "MATERIALIZED") => Some(TableType::MaterializedView),
            ("VIEW", _) => Some(TableType::View),
            ("TABLE", "EXTERNAL") => Some(TableType::External),
            _ => None,
        }))
    });
    said.add("dataQualityMetrics", facets.data_quality_metrics, |metrics| {
        Ok(Fact::Size { rows: metrics.row_count, bytes: metrics.bytes })
    });
    said.facts
}

fn owners(given: &[wire::Owner]) -> Result<Vec<String>> {
    check::at_most("owners", given.len(), MAX_OWNERS, "owners")?;
    let mut names = Vec::new();
    for (index, owner) in given.iter().enumerate() {
        // Airflow sends an empty name for a task that has no owner.
        let Some(name) = Some(owner.name.trim()).filter(|name| !name.is_empty()) else { continue };
        let field = format!("owners[{index}].name");
        check::name(&field, name)?;
        check::at_most(&field, name.chars().count(), MAX_LABEL_CHARS, "characters")?;
        names.push(name.to_owned());
    }
    Ok(names)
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
