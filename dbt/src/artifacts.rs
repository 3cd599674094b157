//! `catalog.json`, `run_results.json`, and what all of dbt's artifacts begin with.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;
use veinway_model::Timestamp;

use crate::{Manifest, read::artifact};

/// The files of one project, as an upload holds them.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[serde(expecting = "an object with `manifest`, `catalog` and `runResults`")]
pub struct Artifacts {
    pub manifest: Manifest,
    pub catalog: Option<Catalog>,
    pub run_results: Option<RunResults>,
}

/// Each kind's name in its schema's URL, and the version of it that dbt 1.0 wrote.
const KINDS: [(&str, u32); 3] = [("manifest", 4), ("catalog", 1), ("run-results", 4)];
pub(crate) const MANIFEST: usize = 0;
const CATALOG: usize = 1;
const RUN_RESULTS: usize = 2;

/// A URL like `https://schemas.getdbt.com/dbt/manifest/v12.json`, for one of the [`KINDS`].
#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Schema<const KIND: usize>(String);

impl<const KIND: usize> TryFrom<String> for Schema<KIND> {
    type Error = String;

    fn try_from(url: String) -> Result<Self, String> {
        let (kind, oldest) = KINDS[KIND];
        let version = url.rsplit_once(&format!("/{kind}/v")).map(|(_, version)| version);
        match version.and_then(|version| version.trim_end_matches(".json").parse::<u32>().ok()) {
            None => Err(format!("expected dbt's {kind} here, and this is `{url:.100}`")),
            Some(old) if old < oldest => {
                Err(format!("{kind} v{old} is too old: v{oldest}, of dbt 1.0, is the oldest read"))
            }
            Some(_) => Ok(Self(url)),
        }
    }
}

/// An instant, in RFC 3339.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Time(pub Timestamp);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        String::deserialize(field)?.parse().map(Self).map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(crate) struct Metadata<const KIND: usize> {
    dbt_schema_version: Schema<KIND>,
    pub generated_at: Time,
    pub invocation_id: Option<String>,
    pub adapter_type: Option<String>,
    /// From manifest v10.
    pub project_name: Option<String>,
    /// The MD5 of the project's name.
    pub project_id: Option<String>,
}

artifact! {
    /// What the warehouse held when `dbt docs generate` ran.
    pub struct Catalog {
        required {
            metadata: Metadata<CATALOG>,
            nodes: BTreeMap<String, Relation>,
        }
        optional {
            sources: BTreeMap<String, Relation>,
        }
    }

    pub(crate) struct Relation {
        required {
            metadata: RelationMetadata,
        }
        optional {
            columns: BTreeMap<String, RelationColumn>,
            stats: BTreeMap<String, Statistic>,
        }
    }

    pub(crate) struct RelationMetadata {
        optional {
            r#type: String,
            comment: Option<String>,
        }
    }

    pub(crate) struct RelationColumn {
        required {
            name: String,
            index: f64,
        }
        optional {
            r#type: Option<String>,
            comment: Option<String>,
        }
    }

    pub(crate) struct Statistic {
        optional {
            value: Value,
        }
    }

    /// What the last command did, to the nodes that it selected.
    pub struct RunResults {
        required {
            metadata: Metadata<RUN_RESULTS>,
            results: Vec<RunResult>,
        }
        optional {
            args: Arguments,
        }
    }

    #[derive(Default)]
    pub(crate) struct Arguments {
        optional {
            /// The command, like `build`.
            which: String,
        }
    }

    pub(crate) struct RunResult {
        required {
            unique_id: String,
            status: String,
        }
        optional {
            message: String,
            failures: Option<f64>,
            execution_time: f64,
            timing: Vec<Timing>,
        }
    }

    pub(crate) struct Timing {
        optional {
            completed_at: Option<Time>,
        }
    }
}
