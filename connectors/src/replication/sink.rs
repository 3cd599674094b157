//! The JDBC sink, which casts, renames and writes; and the meter beside it.

use itertools::Itertools;
use veinway_model::{CastType, PipelineTable};

use super::{
    Blueprint, Settings,
    check::Kind,
    engines, set,
    spell::{pattern, replacement},
    transforms::{Chain, KEEP_NULL},
    use_json,
};
use crate::Error;

pub(super) fn settings(plan: &Blueprint) -> Result<Settings, Error> {
    let mut settings = connection(plan)?;
    use_json(&mut settings);
    set(
        &mut settings,
        [
            ("insert.mode", "upsert"),
            ("primary.key.mode", "record_key"),
            ("delete.enabled", "true"),
            ("schema.evolution", "basic"),
            ("quote.identifiers", "true"),
            ("collection.name.format", &collection(plan)),
        ],
    );
    let mut chain = Chain(&mut settings);
    for (n, table) in plan.spec.tables.iter().enumerate() {
        reshape(&mut chain, n, table, &pattern(&plan.names().topic(&table.from)));
    }
    Ok(settings)
}

/// A second sink, which drops every record unread. Kafka Connect tells how far a sink has come but
/// not where its topics end, and this one's place is that end.
pub(super) fn meter(plan: &Blueprint) -> Result<Settings, Error> {
    const BYTES: &str = "org.apache.kafka.connect.converters.ByteArrayConverter";
    let mut settings = connection(plan)?;
    let topics = format!("{},{}", settings["topics"], plan.names().heartbeat_topic());
    set(&mut settings, [("topics", &topics), ("key.converter", BYTES), ("value.converter", BYTES)]);
    Chain(&mut settings).add("drop", "Filter", None, &[]);
    Ok(settings)
}

fn connection(plan: &Blueprint) -> Result<Settings, Error> {
    let (spec, server) = (plan.spec, &plan.target.server);
    let url = (engines::of(spec.target.engine).jdbc_url)(server, spec.target_schema.name());
    let topics = spec.tables.iter().map(|table| plan.names().topic(&table.from)).join(",");
    let mut settings = Settings::new();
    set(
        &mut settings,
        [
            ("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector"),
            ("connection.url", &url),
            ("connection.username", &server.user),
            ("connection.password", &plan.password(&spec.target, plan.target)?),
            ("connection.pool.min_size", "1"),
            ("connection.pool.acquire_increment", "1"),
            ("topics", &topics),
        ],
    );
    Ok(settings)
}

/// By the end of the chain, a record's topic is its table's name.
fn collection(plan: &Blueprint) -> String {
    if super::check::is_mysql(plan.spec.target.engine) {
        return "${topic}".into();
    }
    format!("{}.${{topic}}", plan.spec.target_schema.name())
}

fn reshape(chain: &mut Chain, n: usize, table: &PipelineTable, topic: &str) {
    let predicate = format!("table{n}");
    let only = Some(&*predicate);
    chain.predicate(&predicate, "TopicNameMatches", &[("pattern", topic)]);

    let mut casts = Vec::new();
    // A number without a scale is a structure, which can't be cast; the sink makes a float of it.
    for column in table.schema.iter().filter(|column| Kind::of(column) != Kind::LooseNumber) {
        let to = match table.mapping(&column.name).and_then(|mapping| mapping.cast) {
            Some(CastType::Text) => "string",
            Some(CastType::Integer) => "int64",
            Some(CastType::Float) => "float64",
            Some(CastType::Boolean) => "boolean",
            None => continue,
        };
        casts.push(format!("{}:{to}", column.name));
    }
    if !casts.is_empty() {
        chain.add(
            &format!("cast{n}"),
            "Cast$Value",
            only,
            &[("spec", &casts.join(",")), KEEP_NULL],
        );
    }
    let renames = table
        .columns
        .iter()
        .filter_map(|column| column.rename.as_ref().map(|name| format!("{}:{name}", column.name)));
    let renames = renames.collect_vec().join(",");
    for part in ["Key", "Value"].into_iter().filter(|_| !renames.is_empty()) {
        let (name, class) = (format!("rename{part}{n}"), format!("ReplaceField${part}"));
        chain.add(&name, &class, only, &[("renames", &renames), KEEP_NULL]);
    }
    chain.route(&format!("table{n}"), None, topic, &replacement(table.to.name()));
}
