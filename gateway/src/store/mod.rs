//! Where the record is, and the subcommands that open it directly, with or without a running server.

mod backup;
mod folder;
mod key;

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, anyhow, ensure};
pub use backup::{Backup, Restore};
use clap::Args;
pub use folder::Folder;
pub use key::Key;
use veinway_catalog::{Catalog, Fence, Projections, SearchStore, SecretKey, Settings};

#[derive(Args)]
#[command(next_help_heading = "The record")]
pub struct StoreOptions {
    /// The folder for the embedded stores and the secret key
    #[arg(
        long,
        global = true,
        env = "VEINWAY_DATA",
        value_name = "DIR",
        default_value = "veinway-data"
    )]
    pub data: PathBuf,
    /// Keep the record in Postgres, MySQL or MariaDB [default: SQLite in the data folder]
    #[arg(
        long,
        global = true,
        env = "VEINWAY_DATABASE",
        hide_env_values = true,
        value_name = "URL"
    )]
    pub database: Option<String>,
    /// Encrypts credentials: 32 bytes in Base64 [default: secret.key in the data folder]
    #[arg(
        long,
        global = true,
        env = "VEINWAY_SECRET_KEY",
        hide_env_values = true,
        value_name = "KEY"
    )]
    secret_key: Option<String>,
    /// The key being replaced: what it encrypted is encrypted again with the present one
    #[arg(
        long,
        global = true,
        env = "VEINWAY_PREVIOUS_SECRET_KEY",
        hide_env_values = true,
        value_name = "KEY"
    )]
    previous_secret_key: Option<String>,
    /// Go on although the key is not the catalog's; stored credentials must be entered again
    #[arg(long, global = true, env = "VEINWAY_ADOPT_SECRET_KEY")]
    adopt_secret_key: bool,
    /// A TOML file of the options of `serve`
    #[arg(long, global = true, env = "VEINWAY_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl StoreOptions {
    /// The settings that the record needs. A server adds its own.
    pub fn settings(&self, folder: &Folder, projections: Projections) -> Result<Settings> {
        let key = |option: &str, text: &Option<String>| {
            text.as_deref()
                .map(str::parse::<SecretKey>)
                .transpose()
                .map_err(|cause| anyhow!("{option}: {cause}"))
        };
        Ok(Settings {
            database: self.url(folder)?,
            cache: Default::default(),
            key: key("--secret-key", &self.secret_key)?.map_or_else(|| folder.key(), Ok)?,
            previous_key: key("--previous-secret-key", &self.previous_secret_key)?,
            adopt_key: self.adopt_secret_key,
            authenticates: false,
            fence: Fence::default(),
            projections,
            check_timeout: Duration::ZERO,
            can_mail: false,
            replication: None,
        })
    }

    fn url(&self, folder: &Folder) -> Result<String> {
        self.database.clone().map_or_else(|| folder.record_url(), Ok)
    }

    /// Else a mistyped folder would pass for an empty catalog.
    fn expect_record(&self) -> Result<()> {
        let is_there =
            self.database.is_some() || Folder { path: self.data.clone() }.record().exists();
        ensure!(is_there, "--data: {} holds no catalog", self.data.display());
        Ok(())
    }

    async fn settings_alone(&self, folder: &Folder) -> Result<Settings> {
        self.settings(folder, Projections::connect(SearchStore::Off, None, "").await?)
    }

    async fn open(&self, folder: &Folder) -> Result<Catalog> {
        Ok(Catalog::open(self.settings_alone(folder).await?).await?)
    }
}
