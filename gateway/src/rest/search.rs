//! Search across kinds, by page number and with highlights as HTML.

use std::{collections::BTreeMap, time::Instant};

use aide::axum::routing::{get, post};
use axum::{
    Json,
    extract::{Path, Query},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use veinway_catalog::{Error, Result};
use veinway_model::search::SearchKind;

use super::{
    Routes,
    client::{Client, shape},
    envelope::{Reply, success},
};

/// What `data` holds, for each kind.
pub(super) const DOCUMENT: &str = "id typename: __typename
    ... on Asset { name description qualifiedName status source { name } tags { name } owners { name } properties }
    ... on Column { dataType } ... on Api { path method version lifecycle } ... on Application { code lifecycle }
    ... on Term { name description: definition category synonyms termStatus: status }
    ... on Tag { name description color } ... on Owner { name displayName email }
    ... on Alert { title message state severity } ... on AuditEntry { actor action at subjects { name } }";

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/v1/search/aggregate", post(aggregate))
        .api_route("/v1/search/{type}", get(of_type))
}

pub(super) fn kind(name: &str) -> Result<SearchKind> {
    match name.to_lowercase().as_str() {
        "app" => Ok(SearchKind::Application),
        "user" => Ok(SearchKind::Owner),
        other => other.parse().map_err(|_| {
            Error::bad_input(
                "type",
                format!("`{name}` is not a type; try table, column, api, app or user"),
            )
        }),
    }
}

fn type_of(kind: &Value) -> String {
    match kind.as_str().unwrap_or_default() {
        "APPLICATION" => "app".into(),
        "OWNER" => "user".into(),
        other => other.to_lowercase(),
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Search {
    keyword: Option<String>,
    /// Lower-case search kinds; `app` is an application and `user` an owner.
    types: Option<Vec<String>>,
    /// A value or a list for any facet: source, database, tag, term, owner or status.
    filters: Option<Map<String, Value>>,
    /// From 1.
    page: Option<usize>,
    /// 20 by default, and at most 500.
    size: Option<usize>,
    /// True by default.
    highlight: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Results {
    total: usize,
    page: usize,
    size: usize,
    total_pages: usize,
    /// In milliseconds.
    took: u64,
    items: Vec<Item>,
    /// Counts by value, for `types` and each other facet.
    facets: BTreeMap<String, BTreeMap<String, u64>>,
}

#[derive(Serialize, JsonSchema)]
struct Item {
    r#type: String,
    id: String,
    name: String,
    description: Option<String>,
    score: f64,
    /// By field: escaped text, with `<em>` around the matches.
    highlights: BTreeMap<String, Vec<String>>,
    data: Value,
}

fn filter(search: &Search) -> Result<Value> {
    let kinds = search.types.iter().flatten().map(|name| kind(name)).collect::<Result<Vec<_>>>()?;
    let mut filter = json!({ "kinds": kinds });
    for (facet, value) in search.filters.iter().flatten() {
        let upper = |value: &Value| value.as_str().map(str::to_uppercase).into();
        match facet.as_str() {
            "source" | "database" | "tags" | "terms" | "owners" => filter[facet] = value.clone(),
            "tag" | "term" | "owner" => filter[format!("{facet}s")] = value.clone(),
            "status" => {
                filter["statuses"] = value
                    .as_array()
                    .map_or_else(|| upper(value), |all| all.iter().map(upper).collect())
            }
            _ => {
                return Err(Error::bad_input(
                    "filters",
                    format!(
                        "`{facet}` is not a facet; use source, database, tag, term, owner or status"
                    ),
                ));
            }
        }
    }
    Ok(filter)
}

fn item(mut hit: Value) -> Result<Item> {
    let mut highlights = BTreeMap::<String, Vec<String>>::new();
    for highlight in hit["highlights"].as_array().into_iter().flatten() {
        let html = highlight["parts"].as_array().into_iter().flatten().map(|part| {
            let text =
                html_escape::encode_quoted_attribute(part["text"].as_str().unwrap_or_default());
            if part["matched"] == true { format!("<em>{text}</em>") } else { text.into() }
        });
        highlights.entry(shape(highlight["field"].clone())?).or_default().push(html.collect());
    }
    Ok(Item {
        r#type: type_of(&hit["kind"]),
        id: shape(hit["node"]["id"].clone())?,
        name: shape(hit["name"].take())?,
        description: shape(hit["node"]["description"].clone())?,
        score: shape(hit["score"].take())?,
        highlights,
        data: hit["node"].take(),
    })
}

async fn aggregate(client: Client, Json(search): Json<Search>) -> Reply<Results> {
    let (started, filter) = (Instant::now(), filter(&search)?);
    let (query, page, size) =
        (search.keyword.unwrap_or_default(), search.page.unwrap_or(1), search.size.unwrap_or(20));
    if page == 0 || size == 0 {
        Err(Error::bad_input("page", "and `size` count from 1"))?;
    }
    let after = client.skip_hits(&query, &filter, (page - 1).saturating_mul(size)).await?;
    let operation = format!(
        "query($query: String!, $filter: SearchFilter, $first: Int!, $after: String, $highlight: Boolean!) {{
            it: search(query: $query, filter: $filter, first: $first, after: $after) {{ totalCount facets {{ field values {{ value count }} }}
                nodes {{ kind name score node {{ {DOCUMENT} }} highlights @include(if: $highlight) {{ field parts {{ text matched }} }} }} }} }}"
    );
    let variables = json!({ "query": query, "filter": filter, "first": size, "after": after, "highlight": search.highlight.unwrap_or(true) });
    let mut found = client.ask(&operation, variables).await?;

    let mut facets = BTreeMap::new();
    for facet in found["facets"].as_array().into_iter().flatten() {
        let is_kind = facet["field"] == "kind";
        let counts = facet["values"].as_array().into_iter().flatten().map(|count| {
            Ok((
                if is_kind { type_of(&count["value"]) } else { shape(count["value"].clone())? },
                shape(count["count"].clone())?,
            ))
        });
        facets.insert(
            if is_kind { "types".into() } else { shape(facet["field"].clone())? },
            counts.collect::<Result<_>>()?,
        );
    }
    let total: usize = shape(found["totalCount"].take())?;
    let items =
        shape::<Vec<Value>>(found["nodes"].take())?.into_iter().map(item).collect::<Result<_>>()?;
    success(Results {
        total,
        page,
        size,
        total_pages: total.div_ceil(size),
        took: started.elapsed().as_millis() as u64,
        items,
        facets,
    })
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Type {
    /// A lower-case search kind; `app` is an application and `user` an owner.
    pub r#type: String,
}

#[derive(Deserialize, JsonSchema)]
struct Keyword {
    keyword: Option<String>,
    /// From 1.
    page: Option<usize>,
    size: Option<usize>,
}

async fn of_type(
    client: Client,
    Path(of): Path<Type>,
    Query(Keyword { keyword, page, size }): Query<Keyword>,
) -> Reply<Results> {
    aggregate(
        client,
        Json(Search { keyword, page, size, types: Some(vec![of.r#type]), ..Search::default() }),
    )
    .await
}
