//! A job's or dataset's namespace and name, in one spelling, and what they tell of it.

use serde::{Deserialize, Serialize};
use veinway_model::{AssetKind, Path, SqlDialect};

use crate::site::Endpoint;

/// Schemes whose datasets are files and folders, and those whose datasets are streams.
const STORAGE: &[&str] = &[
    "abfs", "abfss", "adl", "alluxio", "box", "cos", "cosn", "dbfs", "file", "ftp", "ftps", "gs",
    "hdfs", "http", "https", "o3fs", "obs", "ofs", "oss", "s3", "sftp", "smb", "viewfs", "wasb",
    "wasbs", "webhdfs",
];
const STREAMS: &[&str] = &["amqp", "kafka", "kinesis", "pubsub", "pulsar", "rabbitmq"];
const MAX_PATH_PARTS: usize = 8;

/// Of a dataset's several names, one of an earlier class is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Class {
    Job,
    Topic,
    /// A table on a kind of server that can be a source.
    Served,
    /// A table in another system.
    Foreign,
    /// A table whose namespace names no system, such as a warehouse's folder.
    Unplaced,
    /// Its whole address is its name, since producers split that in different places.
    File,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identifier {
    pub class: Class,
    pub name: String,
    pub namespace: String,
}

impl Identifier {
    pub(crate) fn job(namespace: &str, name: &str) -> Self {
        Self { class: Class::Job, name: name.into(), namespace: namespace.into() }
    }

    /// `is_table` is what a symlink says of itself, whatever its namespace suggests.
    pub fn dataset(namespace: &str, name: &str, is_table: bool) -> Self {
        let (scheme, place) = split(namespace);
        let of = |class, name: &str| {
            let namespace = place.map_or(namespace.into(), |place| format!("{scheme}://{place}"));
            Self { class, name: name.into(), namespace }
        };
        let is_storage = STORAGE.contains(&scheme.as_str());
        if let Some(endpoint) = place.and_then(|place| Endpoint::parse(&scheme, place)) {
            let namespace = format!("{scheme}://{}:{}", endpoint.host, endpoint.port);
            return Self { class: Class::Served, name: endpoint.fold(name), namespace };
        }
        match scheme.as_str() {
            "sqlite" => of(Class::Unplaced, name),
            stream if STREAMS.contains(&stream) && !is_table => of(Class::Topic, name),
            other if is_table && (is_storage || STREAMS.contains(&other)) => {
                of(Class::Unplaced, name)
            }
            _ if is_storage => {
                let folder = place.or(namespace.get(scheme.len() + 1..)).unwrap_or_default();
                Self::file(&format!("{scheme}://{}", folder.trim_end_matches('/')), name)
            }
            _ if name.starts_with('/') && !is_table => {
                Self::file(&of(Class::File, name).namespace, name)
            }
            // AWS Glue writes `table/database/name`.
            "arn" => match name.strip_prefix("table/") {
                Some(name) => of(Class::Foreign, &name.replace('/', ".")),
                None => of(Class::Foreign, name),
            },
            other if place.is_some() || other == "bigquery" => of(Class::Foreign, name),
            _ => of(Class::Unplaced, name),
        }
    }

    fn file(folder: &str, name: &str) -> Self {
        let name = format!("{folder}/{}", name.trim_matches('/'));
        Self { class: Class::File, name, namespace: String::new() }
    }

    pub fn key(&self) -> i64 {
        crate::digest(self)
    }

    pub fn kind(&self) -> AssetKind {
        match self.class {
            Class::Job => AssetKind::Job,
            Class::Topic => AssetKind::Topic,
            Class::File => AssetKind::File,
            Class::Served | Class::Foreign | Class::Unplaced => AssetKind::Table,
        }
    }

    /// Its name in the catalog.
    pub fn path(&self) -> Path {
        let parts = self.name.parse::<Path>().ok().filter(|_| self.kind() == AssetKind::Table);
        let parts = parts.filter(|path| path.parts().len() <= MAX_PATH_PARTS);
        parts.unwrap_or_else(|| Path::new([&self.name]))
    }

    /// A name that tells it from its namesakes in other namespaces.
    pub fn full_name(&self) -> Path {
        match self.class {
            Class::File => self.path(),
            _ => Path::new([format!("{}/{}", self.namespace, self.name)]),
        }
    }

    pub(crate) fn endpoint(&self) -> Option<Endpoint> {
        let (scheme, place) = split(&self.namespace);
        Endpoint::parse(&scheme, place?)
    }

    /// The dialect that its system speaks.
    pub(crate) fn dialect(&self) -> Option<SqlDialect> {
        match split(&self.namespace).0.as_str() {
            "sqlserver" | "mssql" => Some(SqlDialect::Tsql),
            "awsathena" => Some(SqlDialect::Trino),
            scheme => scheme.parse().ok(),
        }
    }
}

/// A namespace's scheme and, if `://` follows that, the rest without any login or parameters.
fn split(namespace: &str) -> (String, Option<&str>) {
    let namespace = namespace.strip_prefix("jdbc:").unwrap_or(namespace);
    let (scheme, rest) = namespace.split_once(':').unwrap_or((namespace, ""));
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "s3a" | "s3n" => "s3".into(),
        "postgresql" => "postgres".into(),
        "mariadb" => "mysql".into(),
        other => other.into(),
    };
    let place = rest.strip_prefix("//").map(|place| {
        let place = place.split(['?', ';']).next().unwrap_or_default().trim_end_matches('/');
        // Azure's `container@account` is no login.
        let login = place.rsplit_once('@').filter(|(login, _)| login.contains(':'));
        login.map_or(place, |(_, place)| place)
    });
    (scheme, place)
}
