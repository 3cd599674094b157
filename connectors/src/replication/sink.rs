//! The JDBC sink, which casts, renames and writes; and the meter beside it.

use itertools::Itertools;
use veinway_model::{CastType, PipelineTable};

use super::{
    Blueprint, Settings,
    check::Kind,
    engines::{self, Side},
    removals, set,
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
            ("truncate.enabled", "true"),
            ("schema.evolution", "basic"),
            ("quote.identifiers", "true"),
            ("collection.name.format", &collection(plan)),
        ],
    );
    let mut chain = Chain(&mut settings);
    let topic = |table: &PipelineTable| pattern(&plan.names().topic(&table.from));
    let tables = || plan.spec.tables.iter().enumerate();
    // A removal's value is no row, and a column may be called `op` too. So it steps aside.
    let removal = removals::declare_predicate(&mut chain);
    chain.route("aside", Some(removal), ".+", "removal:$0");
    tables().for_each(|(n, table)| reshape(&mut chain, n, table, &topic(table)));
    chain.route("back", Some(removal), "removal:(.+)", "$1");
    for (n, table) in tables() {
        rename(&mut chain, n, table, "Key");
        chain.route(&format!("table{n}"), None, &topic(table), &replacement(table.to.name()));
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
    let engine = engines::of(spec.target.engine);
    let mut url = (engine.jdbc_url)(server, spec.target_schema.name());
    for (key, value) in engine.trust(server, Side::Target)? {
        url += &format!("&{key}={value}");
    }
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
    rename(chain, n, table, "Value");
}

/// `part` is `Key` or `Value`.
fn rename(chain: &mut Chain, n: usize, table: &PipelineTable, part: &str) {
    let renames = table
        .columns
        .iter()
        .filter_map(|column| column.rename.as_ref().map(|name| format!("{}:{name}", column.name)));
    let renames = renames.collect_vec().join(",");
    if !renames.is_empty() {
        let (name, class) = (format!("rename{part}{n}"), format!("ReplaceField${part}"));
        chain.add(&name, &class, Some(&format!("table{n}")), &[("renames", &renames), KEEP_NULL]);
    }
}
