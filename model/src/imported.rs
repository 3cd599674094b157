//! What another tool says of an asset, by names instead of ids.

use serde::{Deserialize, Serialize};

use crate::{OwnerKind, Path, Properties};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnerName {
    pub name: String,
    pub email: Option<String>,
    pub kind: OwnerKind,
}

/// What a project's authors wrote about a table, a job or a dashboard.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub owners: Vec<OwnerName>,
    pub properties: Properties,
    pub columns: Vec<ColumnNotes>,
}

impl Notes {
    /// These, with what `others` add. Where both describe one thing, these come first.
    pub fn or(mut self, others: Self) -> Self {
        self.description = self.description.or(others.description);
        self.tags.extend(others.tags);
        self.owners.extend(others.owners);
        self.columns.extend(others.columns);
        self
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnNotes {
    pub name: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
}

/// One dbt project's part in an asset. Another may have one too: it builds what this one reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DbtClaim {
    /// Whether the project makes the asset, and does not only read it.
    pub builds: bool,
    pub notes: Notes,
    /// For a job, the table that it wrote and those that it read when its SQL was compiled.
    pub compiled_for: Option<(Path, Vec<Path>)>,
}
