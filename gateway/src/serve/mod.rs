//! `veinway serve`: opens the stores, starts the worker and listens.

mod options;
mod pipelines;

use std::{io::IsTerminal, time::Duration};

use anyhow::{Context, Result, ensure};
use options::LogFormat;
pub use options::Options;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;
use veinway_catalog::{
    CacheSettings, Catalog, ElasticsearchOptions, Fence, Projections, SearchStore,
};
use veinway_demo::Demo;
use veinway_schema::Api;
use veinway_worker::{Egress, Mailer, Redis, Worker};

use crate::{
    access::{Gate, Jwt, RateLimit},
    http::{Gateway, listen},
    store::Folder,
};

/// How long requests and tasks get to end once the server is told to stop.
const GRACE: Duration = Duration::from_secs(10);

pub async fn run(mut options: Options) -> Result<()> {
    start_log(options.log_format);
    let (store, servers) = (&options.store, &options.servers);
    let outside = [&store.database, &servers.neo4j, &servers.elasticsearch, &servers.redis];
    ensure!(
        !options.demo || outside.iter().all(|url| url.is_none()),
        "--demo keeps to its own folder, so it can't be combined with --database, --neo4j, --elasticsearch or --redis"
    );
    let folder =
        Folder::open(&if options.demo { store.data.join("demo") } else { store.data.clone() })?;
    let _sole_server = folder.lock()?;
    let demo = options.demo.then(|| Demo::in_folder(&folder.path));
    options.access.sqlite_root.extend(demo.as_ref().map(Demo::warehouse));

    let jwt = Jwt::new(&options.jwt)?;
    let redis = match &options.servers.redis {
        Some(url) => Some(Redis::connect(url, &options.servers.prefix).await?),
        None => None,
    };
    let catalog = open_catalog(&options, &folder, jwt.is_some()).await?;
    ensure!(
        catalog.is_guarded() || options.listen.ip().is_loopback(),
        "--listen: without authentication the server listens only on a loopback address, such as \
         127.0.0.1. `veinway key create` makes a first key"
    );
    let listener = TcpListener::bind(options.listen)
        .await
        .with_context(|| format!("--listen {}", options.listen))?;
    let worker =
        Worker::start(catalog.clone(), worker_settings(&options, &catalog, redis.clone())?).await?;
    if let Some(demo) = demo {
        demo.fill(&catalog).await?;
    }

    let (address, stopping, limits) =
        (listener.local_addr()?, CancellationToken::new(), options.limits);
    let gateway = Gateway {
        api: Api::new(catalog.clone(), limits.request_timeout, limits.max_subscriptions),
        gate: Gate { catalog, jwt, rate: RateLimit::new(limits.rate_limit, redis.clone()) },
        redis,
        origins: options.access.cors_origin,
        metrics: Default::default(),
        stopping: stopping.clone(),
    };
    let told_to_stop = told_to_stop()?;
    println!(
        "Veinway is ready.\n  Explore:  http://{address}/\n  GraphiQL: http://{address}/graphiql\n  Endpoint: http://{address}/graphql"
    );
    let server = tokio::spawn(listen(listener, gateway.router(), stopping.clone()));
    told_to_stop.await;
    stopping.cancel();
    // The worker goes last, as a request may be waiting for one of its tasks.
    _ = tokio::time::timeout(GRACE, server).await;
    _ = tokio::time::timeout(GRACE, worker.stop()).await;
    Ok(())
}

fn start_log(format: LogFormat) {
    let levels =
        EnvFilter::try_from_env("VEINWAY_LOG").unwrap_or_else(|_| "error,veinway=info".into());
    let log = tracing_subscriber::fmt().with_env_filter(levels).with_writer(std::io::stderr);
    match format {
        LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).with_span_list(false).init(),
    }
}

async fn open_catalog(options: &Options, folder: &Folder, takes_tokens: bool) -> Result<Catalog> {
    let Options { servers, access, .. } = options;
    let search = match servers.elasticsearch.clone() {
        Some(url) => SearchStore::Elasticsearch(ElasticsearchOptions {
            ca_file: servers.elasticsearch_ca.clone(),
            api_key: servers.elasticsearch_api_key.clone(),
            prefix: servers.prefix.clone(),
            ..ElasticsearchOptions::new(url)
        }),
        None if servers.no_search_index => SearchStore::Off,
        None => SearchStore::Folder(folder.index()),
    };
    let projections =
        Projections::connect(search, servers.neo4j.as_deref(), &servers.prefix).await?;
    let settings = veinway_catalog::Settings {
        authenticates: access.auth || takes_tokens,
        fence: Fence {
            sqlite_roots: access.sqlite_root.clone(),
            hosts: access.source_host.clone(),
        },
        cache: CacheSettings {
            bytes: u64::from(options.limits.cache_mb) << 20,
            // The folder's lock keeps out other servers, and restores.
            is_sole_writer: options.store.database.is_none(),
        },
        check_timeout: options.limits.check_timeout,
        can_mail: options.work.smtp.is_some(),
        replication: options.pipelines.replication(&servers.prefix)?,
        ..options.store.settings(folder, projections)?
    };
    Ok(Catalog::open(settings).await?)
}

fn worker_settings(
    options: &Options,
    catalog: &Catalog,
    redis: Option<Redis>,
) -> Result<veinway_worker::Settings> {
    let work = &options.work;
    let cron = |text: &String| (text != "never").then(|| text.clone());
    let host = || format!("{}/{}", gethostname::gethostname().display(), std::process::id());
    let mailer = |url: &String| {
        Mailer::new(url, work.mail_from.as_deref().context("--smtp: needs --mail-from")?)
    };
    Ok(veinway_worker::Settings {
        name: options.servers.replica_name.clone().unwrap_or_else(host),
        redis,
        mailer: work.smtp.as_ref().map(mailer).transpose()?,
        egress: Egress::new(catalog.is_guarded().then(|| options.access.webhook_network.clone()))?,
        full_sync: cron(&work.full_sync),
        sweep: cron(&work.sweep),
        digest: cron(&work.digest),
        notify_after: work.notify_after,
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
