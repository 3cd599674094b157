//! The source connector. It filters, masks and drops, so that none of that reaches a topic.

use itertools::Itertools;
use veinway_model::{Path, PipelineMode, PipelineTable, input::ColumnMapping};

use super::{
    Blueprint, Settings,
    engines::{self, Side},
    filter, invalid, removals, set,
    spell::{pattern, table_id},
    transforms::{Chain, KEEP_NULL},
    use_json,
};
use crate::Error;

pub(super) fn settings(plan: &Blueprint) -> Result<Settings, Error> {
    let (spec, server, names) = (plan.spec, &plan.source.server, plan.names());
    let engine = engines::of(spec.source.engine);
    let captured = spec.tables.iter().map(|table| &table.from).chain(&spec.signal_table);
    // Debezium ignores letter case here, and would also capture a namesake that we do not mask.
    let captured = captured.map(|table| format!("(?-i){}", pattern(&table_id(table)))).join(",");
    let snapshot = match spec.mode {
        PipelineMode::FullCopy => "initial_only",
        PipelineMode::ChangesOnly => "no_data",
        PipelineMode::FullCopyAndChanges => "initial",
    };
    let mut settings = Settings::new();
    use_json(&mut settings);
    set(
        &mut settings,
        [
            ("connector.class", engine.connector),
            ("database.hostname", &server.host),
            ("database.port", &server.port.to_string()),
            ("database.user", &server.user),
            ("database.password", &plan.password(&spec.source, plan.source)?),
            ("table.include.list", &captured),
            ("snapshot.mode", snapshot),
            ("column.propagate.source.type", &typed_columns(&spec.tables)),
            // By default it skips TRUNCATE.
            ("skipped.operations", "none"),
            ("tombstones.on.delete", "false"),
            ("topic.prefix", &spec.namespace),
            // The default turns every other character into `_`, so two tables could share a topic.
            ("topic.naming.strategy", "io.debezium.schema.SchemaUnicodeTopicNamingStrategy"),
            ("topic.creation.default.partitions", "1"),
            ("topic.creation.default.replication.factor", "-1"),
            ("topic.heartbeat.prefix", &names.heartbeat_prefix()),
            ("heartbeat.interval.ms", "5000"),
            // By default it retries for ever, while its task shows as running.
            ("errors.max.retries", "3"),
        ],
    );
    (engine.source)(server, &names, &mut settings);
    settings.extend(engine.trust(server, Side::Source)?);
    if let Some(topic) = names.history_topic() {
        let Some(brokers) = &plan.cluster.brokers else {
            return invalid(format!(
                "Debezium keeps a {} source's schemas in a topic, so the server needs --kafka-brokers",
                spec.source.engine
            ));
        };
        set(
            &mut settings,
            [
                ("schema.history.internal.kafka.bootstrap.servers", brokers),
                ("schema.history.internal.kafka.topic", &topic),
                ("include.schema.changes", "false"),
            ],
        );
    }
    if let Some(table) = &spec.signal_table {
        signal(plan, table, &mut settings);
    }
    transform(plan, Chain(&mut settings))?;
    settings.extend(plan.cluster.source_settings.clone());
    Ok(settings)
}

/// The columns whose type, length and name the sink is told. It would undo a rename by that name,
/// and a mask may be longer than the column.
fn typed_columns(tables: &[PipelineTable]) -> String {
    let mut untold = Vec::new();
    for table in tables {
        let changed = table.columns.iter().filter(|column| column.rename.is_some() || column.mask);
        let id = table_id(&table.from);
        untold.extend(changed.map(|column| pattern(&format!("{id}.{}", column.name))));
    }
    if untold.is_empty() {
        ".*".into()
    } else {
        format!("(?!(?:.*[.])?(?:{})$).*", untold.join("|"))
    }
}

/// Asks for incremental snapshots. The connector itself writes each request to the signaling table,
/// with its next heartbeat and only once, so we need no right to write and no driver for the source.
fn signal(plan: &Blueprint, table: &Path, settings: &mut Settings) {
    let engine = engines::of(plan.spec.source.engine);
    let id = table_id(table);
    let collection =
        (engine.signal_database)(&plan.source.server).into_iter().chain([&*id]).join(".");
    set(settings, [("signal.data.collection", &collection)]);

    let request = |table: &PipelineTable| {
        let (at, tables) = (table.snapshot_at?.0, pattern(&table_id(&table.from)));
        let id = format!("{:x}-{at:x}-{:x}", plan.id.0, table.from.digest());
        let data = format!(r#"{{"data-collections": ["(?:.*[.])?{tables}"]}}"#);
        Some(format!("SELECT '{id}' AS id, '{data}' AS data{}", engine.no_table))
    };
    let requests = plan.spec.tables.iter().filter_map(request).join(" UNION ALL ");
    if !requests.is_empty() {
        let [open, close] = engine.quotes;
        let table = id.split('.').map(|part| format!("{open}{part}{close}")).join(".");
        let insert = format!(
            "INSERT INTO {table} (id, type, data) SELECT id, 'execute-snapshot', data \
             FROM ({requests}) asked WHERE id NOT IN (SELECT id FROM {table})"
        );
        set(settings, [("heartbeat.action.query", &insert)]);
    }
}

fn transform(plan: &Blueprint, mut chain: Chain) -> Result<(), Error> {
    let (tables, names) = (&plan.spec.tables, plan.names());
    for (n, table) in tables.iter().enumerate() {
        let only = format!("table{n}");
        chain.predicate(&only, "TopicNameMatches", &[("pattern", &names.first_topic(&table.from))]);
        if table.row_filter.is_empty() {
            continue;
        }
        if !plan.cluster.allows_row_filters {
            return invalid(
                "a row filter runs as a script on the workers, so the server needs --row-filters",
            );
        }
        let options = [("language", "jsr223.groovy"), ("condition", &filter::script(table)?)];
        chain.add(&format!("filter{n}"), "io.debezium.transforms.Filter", Some(&only), &options);
    }
    removals::unwrap(plan, &mut chain);

    // A transform takes one predicate, so removals step aside under another name.
    chain.route("aside", Some("deleted"), ".+", "deleted:$0");
    tables.iter().enumerate().for_each(|(n, table)| conceal(&mut chain, n, table));
    chain.route("back", None, "deleted:(.+)", "$1");
    removals::wrap(&mut chain);
    for (n, table) in tables.iter().enumerate() {
        let (first, topic) = (names.first_topic(&table.from), names.topic(&table.from));
        chain.route(&format!("topic{n}"), None, &first, &topic);
    }
    Ok(())
}

fn conceal(chain: &mut Chain, n: usize, table: &PipelineTable) {
    let named = |is_wanted: fn(&ColumnMapping) -> bool| {
        table.columns.iter().filter(|column| is_wanted(column)).map(|column| &column.name).join(",")
    };
    let (masked, dropped) = (named(|column| column.mask), named(|column| column.drop));
    let hidden = named(|column| column.mask || column.drop);
    let predicate = format!("table{n}");
    let only = Some(&*predicate);
    if !hidden.is_empty() {
        // A hidden column that is renamed at the source would pass as a new one. Copying it to a
        // header fails if it is missing, which stops the task instead.
        let headers = hidden.split(',').map(|_| "hidden").join(",");
        let copy = [("fields", &*hidden), ("headers", &headers), ("operation", "copy")];
        chain.add(&format!("expect{n}"), "HeaderFrom$Value", only, &copy);
        chain.add(&format!("forget{n}"), "DropHeaders", only, &[("headers", "hidden")]);
    }
    if !masked.is_empty() {
        // Debezium's own masks let a column through once its type is no longer text.
        let mask = [("fields", &*masked), ("replacement", "***"), KEEP_NULL];
        chain.add(&format!("mask{n}"), "MaskField$Value", only, &mask);
    }
    if !dropped.is_empty() {
        chain.add(
            &format!("drop{n}"),
            "ReplaceField$Value",
            only,
            &[("exclude", &dropped), KEEP_NULL],
        );
    }
}
