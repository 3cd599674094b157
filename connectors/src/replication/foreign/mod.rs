//! Lineage from connectors that someone else made: Debezium's sources, joined by their topics to
//! Debezium's and Confluent's JDBC sinks.

mod journey;

use std::sync::LazyLock;

use itertools::Itertools;
use journey::{Journey, list, matches};
use regex::Regex;
use strum::VariantArray;
use veinway_model::{Path, PipelineEngine};

use super::{Login, OWNER, Settings, engines, spell};

const DEBEZIUM_SINK: &str = "io.debezium.connector.jdbc.JdbcSinkConnector";
const CONFLUENT_SINK: &str = "io.confluent.connect.jdbc.JdbcSinkConnector";

static JDBC_URL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^jdbc:(\w+):(?:thin:@)?//([^/;?]+)(?:/([^;?]*)|.*;databaseName=([^;]*))?";
    Regex::new(pattern).expect("it is well formed")
});

/// A connector on the cluster.
pub struct Existing {
    pub name: String,
    pub settings: Settings,
    /// The topics that it has used so far.
    pub topics: Vec<String>,
}

/// A table, and the server that it is on if the settings say.
pub struct Place {
    pub server: Option<Login>,
    pub path: Path,
}

pub struct ForeignCopy {
    pub sink: String,
    pub from: Place,
    pub to: Place,
    journey: Journey,
}

impl ForeignCopy {
    /// A column's name in the target, unless it is left out or its way is unknown.
    pub fn target_of(&self, column: &str) -> Option<String> {
        self.journey.target_of(&spell::table_id(&self.from.path), column)
    }
}

/// The copies that the connectors make, and notes on what could not be followed.
pub fn read_lineage(all: &[Existing]) -> (Vec<ForeignCopy>, Vec<String>) {
    let all = all.iter().filter(|each| !each.settings.contains_key(OWNER)).collect_vec();
    let (mut copies, mut notes, mut joined) = (Vec::new(), Vec::new(), Vec::new());
    let sinks = all.iter().filter(|each| each.is(DEBEZIUM_SINK) || each.is(CONFLUENT_SINK));
    for (source, sink) in all.iter().cartesian_product(sinks) {
        let mut known = PipelineEngine::VARIANTS.iter().map(|engine| engines::of(*engine));
        let Some(engine) = known.find(|engine| source.is(engine.connector)) else { continue };
        for (table, topic) in source.tables() {
            let mut journey = Journey::new(topic, &source.settings);
            journey.pass(&source.settings);
            if !sink.reads(&journey.topic) {
                continue;
            }
            journey.pass(&sink.settings);
            journey.arrive(&sink.settings);
            joined.extend([&source.name, &sink.name]);
            if let Some(class) = &journey.unknown {
                let sink = &sink.name;
                notes.push(format!("`{sink}` has no column lineage: we can't follow {class}"));
            }
            let to = sink.target(&journey.topic, &table);
            let from = Place::new(source.server(engine.schemes[0]), table);
            copies.push(ForeignCopy { sink: sink.name.clone(), from, to, journey });
        }
    }
    for Existing { name, .. } in all.iter().filter(|each| !joined.contains(&&each.name)) {
        notes.push(format!("`{name}` is not part of a copy from a Debezium source to a JDBC sink"));
    }
    (copies, notes.into_iter().unique().collect())
}

impl Place {
    fn new(server: Option<Login>, name: Vec<String>) -> Self {
        let whole = |server: &Login| match &name[..] {
            [table] => Some(server.schema(None)?.child(table)),
            [schema, table] => Some(server.schema(Some(schema))?.child(table)),
            _ => None,
        };
        Self { path: server.as_ref().and_then(whole).unwrap_or_else(|| Path::new(&name)), server }
    }
}

impl Existing {
    /// The first of these settings that it has.
    fn get(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.settings.get(*key)).map(|value| value.trim())
    }

    /// A class may be given without its package, unless two have that name.
    fn is(&self, class: &str) -> bool {
        let own = self.get(&["connector.class"]).unwrap_or_default();
        own == class || (class != CONFLUENT_SINK && class.ends_with(&format!(".{own}")))
    }

    /// A source's tables, each with the topic that Debezium first gives it: those that it has
    /// written, and those that it lists by name.
    fn tables(&self) -> Vec<(Vec<String>, String)> {
        let Some(prefix) = self.get(&["topic.prefix", "database.server.name"]) else {
            return Vec::new();
        };
        let database = self.get(&["database.names"]).map(|name| format!("{name}."));
        let listed = list(&self.settings, "table.include.list").into_iter();
        let listed = listed.map(|entry| entry.replace("\\.", ".").replace("[.]", "."));
        let listed = listed.filter(|name| spell::is_made_of(name, "_-."));
        let listed =
            listed.map(|name| format!("{}{name}", database.as_deref().unwrap_or_default()));
        let used =
            self.topics.iter().filter_map(|topic| topic.strip_prefix(prefix)?.strip_prefix('.'));
        let table = |name: String| {
            let parts = name.split('.').map(String::from).collect_vec();
            let is_table = parts.len() >= 2 && parts.iter().all(|part| !part.is_empty());
            is_table.then(|| (parts, format!("{prefix}.{name}")))
        };
        // The list ignores letter case, so a topic's spelling is the one to keep.
        let names = used.map(String::from).chain(listed).unique_by(|name| name.to_lowercase());
        names.filter_map(table).collect()
    }

    fn server(&self, scheme: &str) -> Option<Login> {
        let port = self.get(&["database.port"]).map(|port| format!(":{port}")).unwrap_or_default();
        let database = self.get(&["database.dbname", "database.names"]).unwrap_or_default();
        let host = self.get(&["database.hostname"])?;
        Login::parse(&format!("{scheme}://unknown@{host}{port}/{database}")).ok()
    }

    fn reads(&self, topic: &str) -> bool {
        list(&self.settings, "topics").iter().any(|listed| listed == topic)
            || self.get(&["topics.regex"]).is_some_and(|pattern| matches(pattern, topic))
    }

    fn target(&self, topic: &str, from: &[String]) -> Place {
        let format = self.get(&["collection.name.format", "table.name.format"]);
        let topic = if self.is(DEBEZIUM_SINK) { topic.replace('.', "_") } else { topic.into() };
        let mut name = format.unwrap_or("${topic}").replace("${topic}", &topic);
        for (part, value) in ["table", "schema"].iter().zip(from.iter().rev()) {
            name = name.replace(&format!("${{source.{part}}}"), value);
        }
        let server = self.get(&["connection.url"]).and_then(|url| {
            let url = JDBC_URL.captures(url)?;
            let database = url.get(3).or(url.get(4)).map_or("", |name| name.as_str());
            let user = self.get(&["connection.username", "connection.user"]);
            let user = user.filter(|user| spell::is_made_of(user, "_")).unwrap_or("unknown");
            Login::parse(&format!("{}://{user}@{}/{database}", &url[1], &url[2])).ok()
        });
        Place::new(server, name.split('.').map(String::from).collect())
    }
}
