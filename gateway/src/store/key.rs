//! `veinway key`.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use veinway_catalog::{ApiKey, Caller, Grant, MAX_PAGE, Paging, Tenants};
use veinway_model::{Role, Timestamp, input::CreateApiKeyInput};

use super::{Folder, StoreOptions};

#[derive(Args)]
pub struct Key {
    #[command(subcommand)]
    action: Action,
    /// The tenant that the key is for
    #[arg(long, global = true, default_value = "default")]
    tenant: String,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Subcommand)]
enum Action {
    /// Make a key, and print it this once
    Create {
        /// What the audit trail will call it
        #[arg(default_value = "first")]
        name: String,
        /// viewer, ingester, editor, admin or operator
        #[arg(long, default_value = "admin")]
        role: Role,
        /// How long it lasts, like `90d` [default: until it is revoked]
        #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
        expires_in: Option<Duration>,
    },
    /// List the keys
    List,
    /// Stop a key from working
    Revoke { name: String },
}

impl Key {
    pub async fn run(self) -> Result<()> {
        if !matches!(self.action, Action::Create { .. }) {
            self.store.expect_record()?;
        }
        let catalog = self.store.open(&Folder::open(&self.store.data)?).await?;
        let Caller { tenant, actor, role } = Caller::local();
        let caller = &catalog
            .admit(Grant { actor, role, tenants: Tenants::One(tenant) }, Some(&self.tenant))
            .await?;
        match self.action {
            Action::Create { name, role, expires_in } => {
                let expires_at = expires_in.map(|term| Timestamp::now() + term);
                let (_, token) = catalog
                    .create_key(caller, CreateApiKeyInput { name, role, expires_at })
                    .await?;
                println!("{token}");
                if !catalog.is_guarded() {
                    eprintln!(
                        "This is the catalog's first key. From its next start, the server asks every caller for one."
                    );
                }
            }
            Action::List => {
                let mut table = comfy_table::Table::new();
                table.set_header(["Name", "Role", "Created", "Expires", "Revoked"]);
                let mut after = None;
                loop {
                    let page = catalog
                        .list::<ApiKey>(
                            caller,
                            &Paging::new(MAX_PAGE as i32, after.as_deref(), false)?,
                        )
                        .await?;
                    for key in page.items {
                        let times = [Some(key.created_at), key.expires_at, key.revoked_at]
                            .map(|time| time.map(|time| time.to_string()).unwrap_or_default());
                        table.add_row([key.name, key.role.to_string()].into_iter().chain(times));
                    }
                    after = page.cursors.last().map(ToString::to_string);
                    if !page.has_next {
                        break;
                    }
                }
                println!("{table}");
            }
            Action::Revoke { name } => {
                let key = catalog
                    .named::<ApiKey>(caller, &name)
                    .await?
                    .with_context(|| format!("there is no key named `{name}`"))?;
                catalog.revoke_key(caller, key.id).await?;
                println!("Revoked `{}`", key.name);
            }
        }
        Ok(())
    }
}
