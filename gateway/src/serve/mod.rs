//! `veinway serve`: opens the stores, starts the worker and listens.

mod folder;
mod options;

use std::{io::IsTerminal, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use axum::serve::ListenerExt;
use folder::Folder;
pub use options::{Options, with_config_file};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;
use veinway_catalog::{Catalog, ElasticsearchOptions, Projections, SearchStore};
use veinway_demo::Demo;
use veinway_worker::{Mailer, Redis, Worker};

/// How long requests and tasks get to end once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

pub async fn run(mut options: Options) -> Result<()> {
    let levels =
        EnvFilter::try_from_env("VEINWAY_LOG").unwrap_or_else(|_| "error,veinway=info".into());
    let log = tracing_subscriber::fmt().with_env_filter(levels).with_writer(std::io::stderr);
    log.with_ansi(std::io::stderr().is_terminal()).init();

    ensure!(
        options.listen.ip().is_loopback(),
        "--listen: this server has no authentication, so it listens only on a loopback address such as 127.0.0.1"
    );
    let outside = [&options.database, &options.neo4j, &options.elasticsearch, &options.redis];
    ensure!(
        !options.demo || outside.iter().all(|url| url.is_none()),
        "--demo keeps to its own folder, so it can't be combined with --database, --neo4j, --elasticsearch or --redis"
    );
    let listener = TcpListener::bind(options.listen)
        .await
        .with_context(|| format!("--listen {}", options.listen))?;
    let folder =
        Folder::open(&if options.demo { options.data.join("demo") } else { options.data.clone() })?;
    let demo = options.demo.then(|| Demo::in_folder(&folder.path));
    options.sqlite_root.extend(demo.as_ref().map(Demo::warehouse));

    let work = worker_settings(&options).await?;
    let catalog = open_catalog(&options, &folder).await?;
    let worker = Worker::start(catalog.clone(), work).await?;
    if let Some(demo) = demo {
        demo.fill(&catalog).await?;
    }

    let (address, stopping) = (listener.local_addr()?, CancellationToken::new());
    let told_to_stop = told_to_stop()?;
    println!(
        "Veinway is ready.\n  Explore:  http://{address}/graphiql\n  Endpoint: http://{address}/graphql"
    );
    let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
    let server = axum::serve(listener, crate::http::router(catalog, stopping.clone()));
    let server = tokio::spawn(
        server.with_graceful_shutdown(stopping.clone().cancelled_owned()).into_future(),
    );
    told_to_stop.await;
    stopping.cancel();
    // The worker goes last, as a request may be waiting for one of its tasks.
    _ = tokio::time::timeout(GRACE, server).await;
    _ = tokio::time::timeout(GRACE, worker.stop()).await;
    Ok(())
}

async fn open_catalog(options: &Options, folder: &Folder) -> Result<Catalog> {
    let key = match &options.secret_key {
        Some(key) => key.parse().map_err(|cause| anyhow!("--secret-key: {cause}"))?,
        None => folder.key()?,
    };
    let search = match options.elasticsearch.clone() {
        Some(url) => SearchStore::Elasticsearch(ElasticsearchOptions {
            ca_file: options.elasticsearch_ca.clone(),
            prefix: options.prefix.clone(),
            ..ElasticsearchOptions::new(url)
        }),
        None if options.no_search_index => SearchStore::Off,
        None => SearchStore::Folder(folder.index()),
    };
    let embedded =
        url::Url::from_file_path(folder.record()).map_err(|()| anyhow!("--data has no URL"))?;
    let settings = veinway_catalog::Settings {
        database: options
            .database
            .clone()
            .unwrap_or_else(|| format!("sqlite://{}", embedded.path())),
        key,
        adopt_key: options.adopt_secret_key,
        previous_key: None,
        authenticates: false,
        fence: veinway_catalog::Fence {
            sqlite_roots: options.sqlite_root.clone(),
            hosts: Vec::new(),
        },
        projections: Projections::connect(search, options.neo4j.as_deref(), &options.prefix)
            .await?,
        check_timeout: options.check_timeout,
        can_mail: options.smtp.is_some(),
    };
    Ok(Catalog::open(settings).await?)
}

async fn worker_settings(options: &Options) -> Result<veinway_worker::Settings> {
    let cron = |text: &String| (text != "never").then(|| text.clone());
    let host = || format!("{}/{}", gethostname::gethostname().display(), std::process::id());
    let mailer = |url: &String| Mailer::new(url, options.mail_from.as_deref().unwrap_or_default());
    Ok(veinway_worker::Settings {
        name: options.replica_name.clone().unwrap_or_else(host),
        redis: match &options.redis {
            Some(url) => Some(Redis::connect(url, &options.prefix).await?),
            None => None,
        },
        mailer: options.smtp.as_ref().map(mailer).transpose()?,
        full_sync: cron(&options.full_sync),
        sweep: cron(&options.sweep),
        digest: cron(&options.digest),
        notify_after: options.notify_after,
    })
}

#[cfg(unix)]
fn told_to_stop() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn told_to_stop() -> Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
