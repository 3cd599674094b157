//! `manifest.json`, from v4. Its macros, docs and disabled nodes are passed over.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    artifacts::{MANIFEST, Metadata},
    read::artifact,
};

pub(crate) type Meta = BTreeMap<String, Value>;

/// What YAML lets people write as one text or as a list.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
pub(crate) enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Default for Texts {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Texts {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

artifact! {
    /// All that a project defines, whichever part of it the last command selected.
    pub struct Manifest {
        required {
            metadata: Metadata<MANIFEST>,
            nodes: BTreeMap<String, Node>,
        }
        optional {
            sources: BTreeMap<String, Node>,
            exposures: BTreeMap<String, Node>,
            groups: BTreeMap<String, Group>,
            metrics: BTreeMap<String, Link>,
            semantic_models: BTreeMap<String, Link>,
            saved_queries: BTreeMap<String, Link>,
            functions: BTreeMap<String, Link>,
        }
    }

    /// A model, seed, snapshot, test, source or exposure. Each has some of these fields.
    pub(crate) struct Node {
        required {
            name: String,
            resource_type: String,
            package_name: String,
        }
        optional {
            /// Empty for another project's model.
            original_file_path: Option<String>,
            database: String,
            schema: String,
            alias: Option<String>,
            identifier: Option<String>,
            /// As SQL spells it. Before v8, a model has it only once compiled.
            relation_name: String,
            depends_on: DependsOn,
            config: Config,
            description: String,
            tags: Texts,
            meta: Meta,
            columns: BTreeMap<String, Column>,
            access: Option<String>,
            language: Option<String>,
            compiled_code: Option<String>,
            /// The name of `compiled_code` before v7.
            compiled_sql: Option<String>,

            source_name: String,
            source_meta: Meta,
            loader: Option<String>,

            test_metadata: Option<TestMetadata>,
            column_name: Option<String>,
            /// From v9, and never for a test of a source.
            attached_node: Option<String>,

            r#type: Option<String>,
            label: Option<String>,
            maturity: Option<String>,
            url: Option<String>,
            owner: Option<Owner>,
        }
    }

    /// Something that matters only for what it depends on.
    pub(crate) struct Link {
        optional {
            depends_on: DependsOn,
        }
    }

    #[derive(Default)]
    pub(crate) struct DependsOn {
        optional {
            nodes: Vec<String>,
        }
    }

    #[derive(Default)]
    pub(crate) struct Config {
        optional {
            materialized: String,
            incremental_strategy: Option<String>,
            severity: String,
            group: Option<String>,
            tags: Texts,
            meta: Meta,
        }
    }

    pub(crate) struct Column {
        required {
            name: String,
        }
        optional {
            description: String,
            data_type: Option<String>,
            tags: Texts,
            config: ColumnConfig,
        }
    }

    #[derive(Default)]
    pub(crate) struct ColumnConfig {
        optional {
            tags: Texts,
        }
    }

    pub(crate) struct TestMetadata {
        optional {
            name: String,
            kwargs: TestArguments,
        }
    }

    #[derive(Default)]
    pub(crate) struct TestArguments {
        optional {
            /// Jinja that names what is tested, like `{{ get_where_subquery(ref('orders')) }}`.
            model: Value,
        }
    }

    pub(crate) struct Group {
        required {
            name: String,
        }
        optional {
            owner: Option<Owner>,
        }
    }

    pub(crate) struct Owner {
        optional {
            name: String,
            email: Texts,
        }
    }
}

impl Node {
    pub fn is_sql(&self) -> bool {
        self.language.as_deref().is_none_or(|language| language == "sql")
    }

    pub fn sql(&self) -> Option<&str> {
        let code = self.compiled_code.as_deref().or(self.compiled_sql.as_deref());
        code.filter(|code| self.is_sql() && !code.trim().is_empty())
    }

    pub fn is(&self, resource_type: &str) -> bool {
        self.resource_type == resource_type
    }

    pub fn is_ephemeral(&self) -> bool {
        self.is("model") && self.config.materialized == "ephemeral"
    }

    /// Whether it is a table or view in the warehouse.
    pub fn is_relation(&self) -> bool {
        ["model", "snapshot", "seed", "source"].contains(&&*self.resource_type)
            && !self.is_ephemeral()
    }

    /// Whether this project makes it, and does not only read it.
    pub fn is_built(&self) -> bool {
        !self.is("source") && self.original_file_path.as_deref() != Some("")
    }
}
