//! A relay on loopback, through which sqlx reaches a server.
//!
//! sqlx takes neither a socket nor a TLS configuration of ours, and does two things that no option
//! turns off. It trusts the public authorities beside the given one. And it asks Postgres for UTC,
//! which hides the server's own time zone from all but a superuser.

use std::{
    io,
    net::Ipv4Addr,
    sync::{Arc, Mutex},
};

use itertools::Itertools;
use rustls::{ClientConfig, ServerConfig, pki_types::ServerName};
use sqlx::{
    mysql::{MySqlConnectOptions, MySqlSslMode},
    postgres::{PgConnectOptions, PgSslMode},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy, split},
    net::{TcpListener, TcpStream},
    task::JoinSet,
    time::timeout,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::{Failure, Identity, Tls, client_config, provider};
use crate::{session::CONNECT_LIMIT, source_url::Server};

const POSTGRES_SSL_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

/// Where a tunnel leads.
pub(crate) struct Route {
    pub host: String,
    pub port: u16,
    /// What the server's certificate must be for.
    pub name: String,
    pub tls: Tls,
    pub authority: Option<String>,
    pub identity: Option<Identity>,
}

impl Route {
    pub fn to(server: &Server) -> Self {
        Self {
            host: server.host.clone(),
            port: server.port,
            name: server.host.clone(),
            tls: server.tls,
            authority: server.root_certificate.clone(),
            identity: None,
        }
    }
}

/// It takes connections until it is dropped. Those that are open then go on.
pub struct Tunnel {
    relay: Arc<Relay>,
    port: u16,
    _accepting: JoinSet<()>,
}

#[derive(Clone, Copy)]
enum Protocol {
    Postgres,
    Mysql,
}

struct Relay {
    route: Route,
    protocol: Protocol,
    client: Arc<ClientConfig>,
    /// The driver's side has TLS too, as MySQL's logins differ with and without it.
    acceptor: TlsAcceptor,
    /// The name that our driver asks for. Other local users don't know it, and so can't borrow the
    /// client certificate.
    secret_name: String,
    last_failure: Mutex<Option<io::Error>>,
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

type Ends<'a> = [Box<dyn Stream + 'a>; 2];

impl Tunnel {
    /// Opens one, and points the options at it.
    pub(crate) async fn postgres(
        route: Route,
        options: PgConnectOptions,
    ) -> sqlx::Result<(PgConnectOptions, Self)> {
        let tunnel = Self::open(route, Protocol::Postgres).await?;
        let options = options.host(&tunnel.relay.secret_name).hostaddr(Ipv4Addr::LOCALHOST);
        Ok((options.port(tunnel.port).ssl_mode(PgSslMode::Require), tunnel))
    }

    pub(crate) async fn mysql(
        route: Route,
        options: MySqlConnectOptions,
    ) -> sqlx::Result<(MySqlConnectOptions, Self)> {
        let tunnel = Self::open(route, Protocol::Mysql).await?;
        let options = options.host("127.0.0.1").tls_sni_servername(&tunnel.relay.secret_name);
        Ok((options.port(tunnel.port).ssl_mode(MySqlSslMode::Required), tunnel))
    }

    /// The driver only sees its connection close. This tells why it did.
    pub fn explain(&self, error: sqlx::Error) -> sqlx::Error {
        match (&error, self.relay.last_failure.lock().unwrap().take()) {
            (sqlx::Error::Io(_), Some(cause)) => cause.into(),
            _ => error,
        }
    }

    async fn open(route: Route, protocol: Protocol) -> io::Result<Self> {
        let relay = Arc::new(Relay::new(route, protocol).map_err(io::Error::other)?);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, shared) = (listener.local_addr()?.port(), relay.clone());
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((driver, _)) => drop(tokio::spawn(shared.clone().serve(driver))),
                    // The process is out of file descriptors, for now.
                    Err(_) => tokio::time::sleep(CONNECT_LIMIT / 100).await,
                }
            }
        });
        Ok(Self { relay, port, _accepting: accepting })
    }
}

impl Relay {
    fn new(route: Route, protocol: Protocol) -> Result<Self, Failure> {
        let own = rcgen::generate_simple_self_signed([])?;
        let server = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![own.cert.into()], own.signing_key.into())?;
        Ok(Self {
            client: client_config(route.tls, route.authority.as_deref(), route.identity.as_ref())?,
            route,
            protocol,
            acceptor: Arc::new(server).into(),
            secret_name: format!("t{:x}.invalid", rand::random::<u128>()),
            last_failure: Mutex::default(),
        })
    }

    async fn serve(self: Arc<Self>, mut driver: TcpStream) {
        let greeting = async {
            driver.set_nodelay(true)?;
            match self.protocol {
                Protocol::Postgres => self.greet_postgres(&mut driver).await,
                Protocol::Mysql => self.greet_mysql(&mut driver).await,
            }
        };
        // By then the driver has given up, with an error of its own.
        let Ok(greeted) = timeout(CONNECT_LIMIT * 6, greeting).await else { return };
        match greeted {
            Ok(ends) => {
                let [(mut asked, mut told), (mut answers, mut questions)] = ends.map(split);
                tokio::select! {
                    _ = copy(&mut asked, &mut questions) => {}
                    _ = copy(&mut answers, &mut told) => {}
                }
            }
            Err(cause) => {
                let Route { host, port, .. } = &self.route;
                tracing::warn!("cannot connect to {host}:{port}: {cause}");
                *self.last_failure.lock().unwrap() = Some(cause);
            }
        }
    }

    async fn greet_postgres<'a>(&self, driver: &'a mut TcpStream) -> io::Result<Ends<'a>> {
        driver.read_exact(&mut [0; POSTGRES_SSL_REQUEST.len()]).await?;
        driver.write_u8(b'S').await?;
        let mut driver = self.accept(driver).await?;
        let mut startup = vec![0; (driver.read_u32().await? as usize).saturating_sub(4)];
        driver.read_exact(&mut startup).await?;

        let mut server = self.dial().await?;
        let answer = if self.route.tls == Tls::Disable {
            b'N'
        } else {
            server.write_all(&POSTGRES_SSL_REQUEST).await?;
            server.read_u8().await?
        };
        let mut server: Box<dyn Stream> = match answer {
            b'S' => self.secure(server).await?,
            b'N' if self.route.tls <= Tls::Prefer => Box::new(server),
            b'N' => return Err(io::Error::other("the server does not support TLS")),
            _ => return Err(io::Error::other("the server does not answer as Postgres does")),
        };
        server.write_all(&without_time_zone(&startup)).await?;
        server.flush().await?;
        Ok([driver, server])
    }

    /// The server greets, and the driver asks for TLS.
    async fn greet_mysql<'a>(&self, driver: &'a mut TcpStream) -> io::Result<Ends<'a>> {
        let mut server = self.dial().await?;
        pass_mysql_packet(&mut server, driver).await?;
        pass_mysql_packet(driver, &mut server).await?;
        Ok([self.accept(driver).await?, self.secure(server).await?])
    }

    async fn accept<'a>(&self, driver: &'a mut TcpStream) -> io::Result<Box<dyn Stream + 'a>> {
        let driver = self.acceptor.accept(driver).await?;
        if driver.get_ref().1.server_name() != Some(&self.secret_name) {
            return Err(io::Error::other("another process asked for this connection"));
        }
        Ok(Box::new(driver))
    }

    async fn dial(&self) -> io::Result<TcpStream> {
        let server = TcpStream::connect((bare(&self.route.host), self.route.port)).await?;
        server.set_nodelay(true).map(|()| server)
    }

    async fn secure(&self, server: TcpStream) -> io::Result<Box<dyn Stream>> {
        let name = ServerName::try_from(bare(&self.route.name).to_owned());
        let connector = TlsConnector::from(self.client.clone());
        Ok(Box::new(connector.connect(name.map_err(io::Error::other)?, server).await?))
    }
}

fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

/// A startup message is its length, a version, and names and values that each end in NUL.
fn without_time_zone(startup: &[u8]) -> Vec<u8> {
    let (version, parameters) = startup.split_at(startup.len().min(4));
    let pairs = parameters.split_inclusive(|byte| *byte == 0).tuples();
    let kept = pairs.filter(|(name, _)| *name != b"TimeZone\0");
    let kept = kept.flat_map(|(name, value)| [name, value]).collect_vec().concat();
    let length = (4 + version.len() + kept.len() + 1) as u32;
    [&length.to_be_bytes(), version, &kept, &[0]].concat()
}

/// A packet is three bytes of length, a sequence number, and that many bytes.
async fn pass_mysql_packet(from: &mut TcpStream, to: &mut TcpStream) -> io::Result<()> {
    let header = from.read_u32_le().await?;
    to.write_u32_le(header).await?;
    copy(&mut from.take(u64::from(header & 0xff_ffff)), to).await.map(drop)
}
