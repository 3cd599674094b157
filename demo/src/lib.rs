//! A small layered warehouse to try Veinway on. It is made as real SQLite files, and reaches the
//! catalog as anyone's would: by crawl, recorded SQL and rules. It must not know GraphQL.

mod dictionary;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use sqlx::{Connection, SqliteConnection, sqlite::SqliteConnectOptions};
use veinway_catalog::{Caller, Catalog, Task};
use veinway_model::{
    AssetKind, SqlDialect, TaskState,
    input::{CreateSourceInput, RecordSqlInput},
};

const LAYERS: [(&str, &str); 4] = [
    ("ods", "Operational data, as it arrives. 原始数据层"),
    ("dwd", "Cleaned and joined detail. 明细数据层"),
    ("dws", "Summaries. 汇总数据层"),
    ("ads", "What reports read. 应用数据层"),
];

/// Each is both run on the files and recorded, so the lineage is that of the data.
const SCRIPTS: [(AssetKind, &str, &str); 4] = [
    (AssetKind::Job, "build_user_orders", include_str!("../sql/build_user_orders.sql")),
    (AssetKind::Job, "build_summaries", include_str!("../sql/build_summaries.sql")),
    (AssetKind::Job, "build_region_revenue", include_str!("../sql/build_region_revenue.sql")),
    (AssetKind::Dashboard, "Sales overview", include_str!("../sql/sales_overview.sql")),
];

/// The demo's own folder, which holds its catalog and its warehouse.
pub struct Demo {
    folder: PathBuf,
}

impl Demo {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    pub fn warehouse(&self) -> PathBuf {
        self.folder.join("warehouse")
    }

    /// Written last, so that a first start that was cut short is finished by the next.
    fn marker(&self) -> PathBuf {
        self.folder.join("ready")
    }

    /// Fills the catalog, which needs a running worker. Once that is done it changes nothing, so
    /// what a visitor edits stays.
    pub async fn fill(&self, catalog: &Catalog) -> Result<()> {
        if self.marker().exists() {
            return Ok(());
        }
        let caller = &Caller::local();
        self.build_warehouse().await.context("making the demo's warehouse")?;
        for (name, description) in LAYERS {
            if catalog.named::<veinway_catalog::Source>(caller, name).await?.is_none() {
                let file = fs::canonicalize(self.warehouse().join(format!("{name}.db")))?;
                let url =
                    url::Url::from_file_path(&file).ok().context("the data folder has no URL")?;
                let (name, url) = (name.into(), format!("sqlite://{}", url.path()));
                let description = Some(description.into());
                catalog
                    .create_source(
                        caller,
                        CreateSourceInput { name, url, description, ..Default::default() },
                    )
                    .await?;
            }
            finish(catalog, catalog.request_crawl(caller, name, false).await?).await?;
        }
        for (kind, job, sql) in SCRIPTS {
            let dialect = Some(SqlDialect::Sqlite);
            let script = RecordSqlInput {
                job: job.into(),
                kind,
                sql: sql.into(),
                dialect,
                source: None,
                default_database: None,
                variables: None,
                is_shell: false,
                collection: None,
            };
            catalog.record_sql(caller, script).await?;
        }
        dictionary::fill(catalog, caller).await?;
        finish(catalog, catalog.request_checks(caller, None, None).await?).await?;
        Ok(fs::write(self.marker(), "")?)
    }

    async fn build_warehouse(&self) -> Result<()> {
        fs::create_dir_all(self.warehouse())?;
        let options = SqliteConnectOptions::new().filename("").create_if_missing(true);
        let mut db = SqliteConnection::connect_with(&options).await?;
        for (name, _) in LAYERS {
            let file = self.warehouse().join(format!("{name}.db"));
            // An empty file is an empty database.
            fs::write(&file, "")?;
            sqlx::query("ATTACH ? AS ?")
                .bind(file.to_string_lossy())
                .bind(name)
                .execute(&mut db)
                .await?;
        }
        let scripts = SCRIPTS.map(|(_, _, sql)| sql);
        for sql in ["BEGIN", include_str!("../sql/schema.sql")]
            .into_iter()
            .chain(scripts)
            .chain(["COMMIT"])
        {
            sqlx::raw_sql(sql).execute(&mut db).await?;
        }
        Ok(db.close().await?)
    }
}

async fn finish(catalog: &Catalog, task: Task) -> Result<()> {
    let task = catalog.wait_for(&Caller::local(), task.id).await?;
    ensure!(task.state == TaskState::Succeeded, "{}", task.message.unwrap_or_default());
    Ok(())
}
