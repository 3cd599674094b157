use serde::Serialize;

/// How to import a dbt project.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DbtImportOptions {
    pub source: Option<String>,
    pub project: Option<String>,
    pub allow_mass_delete: bool,
}
