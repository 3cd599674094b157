//! Redis, which makes replicas quicker to hear of each other. Nothing is wrong without it: every
//! failure here is passed over, and the record's polling and leases do the same job.

use std::{
    error::Error,
    io,
    sync::{Arc, LazyLock},
    time::Duration,
};

use anyhow::{Context, bail};
use futures::StreamExt;
use redis::{
    AsyncCommands, Client, ErrorKind, RedisError, RedisResult, Script,
    aio::{ConnectionManager, ConnectionManagerConfig},
};
use tokio::time::{sleep, timeout};
use veinway_catalog::Catalog;

const TIMEOUT: Duration = Duration::from_secs(1);
/// A subscription can die without a sign, so it is pinged this often.
const PING: Duration = Duration::from_secs(10);

static HOLD: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
         redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) return 1",
    )
});
static RELEASE: LazyLock<Script> = LazyLock::new(|| {
    Script::new("if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end")
});

fn is_outage(error: &RedisError) -> bool {
    let cause = error.source().and_then(|it| it.downcast_ref::<Arc<dyn Error + Send + Sync>>());
    let cause = cause.and_then(|shared| shared.downcast_ref::<io::Error>());
    // That is how rustls reports a certificate or handshake that it rejects.
    error.kind() == ErrorKind::Io && cause.is_none_or(|it| it.kind() != io::ErrorKind::InvalidData)
}

#[derive(Clone)]
pub struct Redis {
    client: Client,
    connection: ConnectionManager,
    prefix: Arc<str>,
    /// Tells this process's keys and messages from the others'.
    token: u64,
}

impl Redis {
    /// A wrong URL, password or certificate is an error. A server that is merely down is not.
    pub async fn connect(url: &str, prefix: &str) -> anyhow::Result<Self> {
        let client = Client::open(url)
            .context("--redis: must be like redis://:password@host:6379, or rediss:// for TLS")?;
        // With retries, every command would block for ten seconds during an outage.
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        let mut connection =
            ConnectionManager::new_lazy_with_config(client.clone(), config).context("--redis")?;
        match connection.ping::<()>().await {
            Err(error) if is_outage(&error) => tracing::warn!("--redis: {error}"),
            Err(error) => bail!("--redis: {error}"),
            Ok(()) => {}
        }
        Ok(Self { client, connection, prefix: prefix.into(), token: rand::random() })
    }

    fn key(&self, name: &str) -> String {
        format!("{}:{name}", self.prefix)
    }

    /// Takes or renews a key. False only if Redis says that another process has it.
    pub(crate) async fn hold(&self, name: &str, term: Duration) -> bool {
        let mut hold = HOLD.key(self.key(name));
        hold.arg(self.token)
            .arg(term.as_millis() as u64)
            .invoke_async(&mut self.connection.clone())
            .await
            .unwrap_or(true)
    }

    pub(crate) async fn release(&self, name: &str) {
        let _: RedisResult<()> = RELEASE
            .key(self.key(name))
            .arg(self.token)
            .invoke_async(&mut self.connection.clone())
            .await;
    }

    /// Adds to a counter that all replicas share, and returns its total.
    pub async fn add(&self, name: &str, count: u64, term: Duration) -> Option<u64> {
        let (key, mut add) = (self.key(name), redis::pipe());
        add.atomic().incr(&key, count).pexpire(&key, term.as_millis() as i64).ignore();
        add.query_async(&mut self.connection.clone()).await.ok().map(|(total,)| total)
    }

    pub async fn is_up(&self) -> bool {
        self.connection.clone().ping::<()>().await.is_ok()
    }

    /// Tells the other replicas of this one's writes, and rings the bell for theirs.
    pub(crate) async fn relay_bell(self, catalog: Catalog) {
        let tell = async {
            let mut writes = catalog.own_writes();
            while writes.changed().await.is_ok() {
                let _: RedisResult<()> =
                    self.connection.clone().publish(self.key("bell"), self.token).await;
            }
        };
        let hear = async {
            loop {
                if let Err(error) = self.listen(&catalog).await {
                    tracing::debug!("Redis subscription: {error}");
                }
                sleep(TIMEOUT).await;
            }
        };
        tokio::join!(tell, hear);
    }

    async fn listen(&self, catalog: &Catalog) -> anyhow::Result<()> {
        let (mut commands, mut messages) =
            timeout(TIMEOUT, self.client.get_async_pubsub()).await??.split();
        timeout(TIMEOUT, commands.subscribe(self.key("bell"))).await??;
        loop {
            match timeout(PING, messages.next()).await {
                Ok(Some(message)) if message.get_payload() == Ok(self.token) => {}
                Ok(Some(_)) => catalog.ring_bell(),
                Ok(None) => bail!("it ended"),
                Err(_) => _ = timeout(TIMEOUT, commands.ping::<redis::Value>()).await??,
            }
        }
    }
}
