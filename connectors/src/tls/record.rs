//! The gateway's own database. Its URL is the operator's, so it may name files.

use std::{env, fs};

use sqlx::{
    Error, Result,
    mysql::{MySqlConnectOptions, MySqlSslMode},
    postgres::{PgConnectOptions, PgSslMode},
};
use url::Url;

use super::{Identity, Route, Tls, Tunnel};

/// The options of this URL and, if it names an authority, the tunnel that they lead through.
pub async fn postgres_record(url: &str) -> Result<(PgConnectOptions, Option<Tunnel>)> {
    let options: PgConnectOptions = url.parse()?;
    let mode = match options.get_ssl_mode() {
        _ if options.get_socket().is_some() || options.get_host().starts_with('/') => Tls::Disable,
        PgSslMode::Disable | PgSslMode::Allow => Tls::Disable,
        PgSslMode::Prefer => Tls::Prefer,
        PgSslMode::Require => Tls::Require,
        PgSslMode::VerifyCa => Tls::VerifyCa,
        PgSslMode::VerifyFull => Tls::VerifyFull,
    };
    let settings = Settings { url: url.parse().map_err(Error::config)?, is_postgres: true };
    match settings.route(options.get_host(), options.get_port(), mode)? {
        Some(mut route) => {
            route.host = settings.get(&["hostaddr"], "PGHOSTADDR").unwrap_or(route.host);
            Tunnel::postgres(route, options).await.map(|(options, tunnel)| (options, Some(tunnel)))
        }
        None => Ok((options, None)),
    }
}

/// The same for MySQL and MariaDB.
pub async fn mysql_record(url: &str) -> Result<(MySqlConnectOptions, Option<Tunnel>)> {
    let options: MySqlConnectOptions = url.parse()?;
    let mode = match options.get_ssl_mode() {
        _ if options.get_socket().is_some() => Tls::Disable,
        MySqlSslMode::Disabled => Tls::Disable,
        MySqlSslMode::Preferred => Tls::Prefer,
        MySqlSslMode::Required => Tls::Require,
        MySqlSslMode::VerifyCa => Tls::VerifyCa,
        MySqlSslMode::VerifyIdentity => Tls::VerifyFull,
    };
    let settings = Settings { url: url.parse().map_err(Error::config)?, is_postgres: false };
    match settings.route(options.get_host(), options.get_port(), mode)? {
        Some(mut route) => {
            route.name = settings.parameter(&["tls-sni-servername"]).unwrap_or(route.name);
            Tunnel::mysql(route, options).await.map(|(options, tunnel)| (options, Some(tunnel)))
        }
        None => Ok((options, None)),
    }
}

/// What sqlx reads from a URL and the environment, and does not give back.
struct Settings {
    url: Url,
    is_postgres: bool,
}

impl Settings {
    /// `None` if sqlx does right by itself.
    fn route(&self, host: &str, port: u16, mode: Tls) -> Result<Option<Route>> {
        if mode == Tls::Disable {
            return Ok(None);
        }
        let spellings = ["sslrootcert", "ssl-root-cert", "sslca", "ssl-ca"];
        let authority = self.pem(&spellings, "PGSSLROOTCERT")?;
        mode.ensure_meaningful(authority.is_some()).map_err(configuration)?;
        if authority.is_none() {
            return Ok(None);
        }
        let certificates = self.pem(&["sslcert", "ssl-cert"], "PGSSLCERT")?;
        let identity = match (certificates, self.pem(&["sslkey", "ssl-key"], "PGSSLKEY")?) {
            (Some(certificates), Some(key)) => Some(Identity { certificates, key }),
            (None, None) => None,
            _ => return Err(configuration("sslcert and sslkey must be given together")),
        };
        let (host, name, tls) = (host.into(), host.into(), mode.given_authority());
        Ok(Some(Route { host, port, name, tls, authority, identity }))
    }

    fn parameter(&self, spellings: &[&str]) -> Option<String> {
        let given = self.url.query_pairs().filter(|(key, _)| spellings.contains(&&**key));
        given.last().map(|(_, value)| value.into())
    }

    fn get(&self, spellings: &[&str], postgres_variable: &str) -> Option<String> {
        let inherited = || env::var(postgres_variable).ok().filter(|_| self.is_postgres);
        self.parameter(spellings).or_else(inherited).filter(|value| !value.is_empty())
    }

    /// A setting that is PEM text, or the name of a file of it.
    fn pem(&self, spellings: &[&str], postgres_variable: &str) -> Result<Option<String>> {
        let read = |value: String| match value.trim_start().starts_with("-----BEGIN") {
            true => Ok(value),
            false => fs::read_to_string(&value)
                .map_err(|cause| configuration(format!("{}: {value}: {cause}", spellings[0]))),
        };
        self.get(spellings, postgres_variable).map(read).transpose()
    }
}

fn configuration(cause: impl Into<String>) -> Error {
    Error::Configuration(cause.into().into())
}
