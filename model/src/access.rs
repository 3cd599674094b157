//! Who may do what.

use async_graphql::{ComplexObject, ID, SimpleObject};

vocabulary! {
    /// What a credential may do. Each role may do all that the ones before it may.
    pub enum Role {
        /// Reads the catalog.
        Viewer,
        /// Sends metadata in: for pipelines and CI.
        Ingester,
        /// Curates the dictionary and the rules.
        Editor,
        /// Runs a tenant: its sources, notifications, keys and audit trail.
        Admin,
        /// Manages tenants, and is an admin in each.
        Operator,
    }
}

/// Lists each action under the least role that may take it, so that none can be without one.
macro_rules! actions {
    ($($role:ident { $($(#[$meta:meta])* $action:ident,)+ })+) => {
        vocabulary! {
            /// Something that not everyone may do. Everything else needs only VIEWER.
            pub enum Action { $($($(#[$meta])* $action,)+)+ }
        }

        impl Action {
            pub fn least_role(self) -> Role {
                match self { $($(Self::$action => Role::$role,)+)+ }
            }
        }
    };
}

actions! {
    Ingester {
        /// Create or update a table or another asset.
        PutAsset,
        /// Store a job's or a dashboard's SQL.
        RecordSql,
        /// Import a dbt project.
        ImportDbt,
        /// Send OpenLineage events.
        ReportLineage,
        /// Draw a lineage edge.
        AddEdge,
        /// End an edge that was drawn by hand.
        RemoveEdge,
        /// Run quality rules.
        RunChecks,
    }
    Editor {
        /// Set or remove a description.
        Describe,
        /// Delete an asset.
        DeleteAsset,
        /// Join two assets.
        MergeAssets,
        /// Say that a suggested rename is none.
        DismissRename,
        /// Give assets tags, terms or owners.
        Attach,
        /// Take tags, terms or owners off an asset.
        Detach,
        /// Stop a propagating tag at a column, or let it through again.
        StopTag,
        /// Create a tag, classification, term or owner.
        CreateLabel,
        /// Change a tag, classification, term or owner.
        UpdateLabel,
        /// Delete a tag, classification, term or owner.
        DeleteLabel,
        /// Put back what an edit replaced.
        RevertEdit,
        /// Create a quality rule.
        CreateRule,
        /// Change a quality rule, or accept its baseline.
        UpdateRule,
        /// Delete a quality rule.
        DeleteRule,
        /// Apply tags, terms and rules from a file.
        ApplyDefinitions,
        /// Import terms, or descriptions and labels, from a spreadsheet.
        ImportSheet,
        /// Acknowledge an alert.
        AcknowledgeAlert,
        /// Mute an alert.
        MuteAlert,
        /// Fetch rows that break a rule.
        SampleRows,
    }
    Admin {
        /// Create, change or delete a rule that carries SQL: a custom query or a row filter.
        WriteRuleSql,
        /// Lift a mask from a column; change or delete a tag that has one, take it off, or stop it.
        Unmask,
        /// Add a source.
        CreateSource,
        /// Change a source.
        UpdateSource,
        /// Delete a source.
        DeleteSource,
        /// Test a connection.
        TestSource,
        /// Crawl a source.
        Crawl,
        /// Create a pipeline.
        CreatePipeline,
        /// Change a pipeline.
        UpdatePipeline,
        /// Pause a pipeline.
        PausePipeline,
        /// Resume a pipeline.
        ResumePipeline,
        /// Restart a pipeline.
        RestartPipeline,
        /// Have a pipeline copy a table again.
        SnapshotPipeline,
        /// Delete a pipeline.
        DeletePipeline,
        /// Add rules that compare a pipeline's tables.
        ComparePipeline,
        /// See the notification channels.
        ReadChannels,
        /// Create or replace a notification channel.
        PutChannel,
        /// Delete a notification channel.
        DeleteChannel,
        /// Send a test notification or a digest.
        Notify,
        /// Sync or verify the projections.
        Sync,
        /// See the API keys.
        ReadKeys,
        /// Create an API key.
        CreateKey,
        /// Revoke an API key.
        RevokeKey,
        /// Read the audit trail.
        ReadAudit,
    }
    Operator {
        /// See the tenants.
        Operate,
        /// Read the lineage of Kafka Connect's other connectors.
        ImportConnectors,
        /// Create a tenant.
        CreateTenant,
    }
}

/// Something that an audited change touched.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SimpleObject)]
#[graphql(complex)]
pub struct AuditSubject {
    #[graphql(skip)]
    pub subject_id: String,
    /// Its name at the time.
    pub name: String,
}

#[ComplexObject]
impl AuditSubject {
    /// Its id, which `node` finds if it still exists.
    async fn subject_id(&self) -> ID {
        ID::from(&self.subject_id)
    }
}
