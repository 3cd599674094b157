//! A source's URL, taken apart here so that a driver never sees it.
//!
//! Drivers accept parameters that name local key files, and sockets on which a server trusts the
//! gateway's own account. Only what is listed here gets through.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use url::{Url, form_urlencoded};
use veinway_model::SourceKind;

use crate::{Error, hive::Warehouse, tls::Tls};

/// Where a source is, and how to log in. `Debug` leaves the password out.
#[derive(Clone)]
pub struct SourceUrl {
    pub(crate) target: Target,
    redacted: String,
}

#[derive(Clone)]
pub(crate) enum Target {
    Postgres(Server),
    Mysql(Server),
    Sqlite(PathBuf),
    Hive(Box<Warehouse>),
}

#[derive(Clone)]
pub(crate) struct Server {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: Option<String>,
    pub database: Option<String>,
    pub tls: Tls,
    /// PEM text, never a file's name.
    pub root_certificate: Option<String>,
}

impl SourceUrl {
    /// An error never quotes the text, since a password could be anywhere in a malformed URL.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" => {
                Self::of_server(text, |url| Server::parse(url, 5432).map(Target::Postgres))
            }
            "mysql" | "mariadb" => {
                Self::of_server(text, |url| Server::parse(url, 3306).map(Target::Mysql))
            }
            "thrift" => {
                Self::of_server(text, |url| Ok(Target::Hive(Warehouse::parse(url)?.into())))
            }
            "sqlite" if rest.is_empty() => Err(invalid("names no file")),
            "sqlite" if rest.contains('?') => Err(invalid("of a SQLite file takes no parameters")),
            "sqlite" => {
                Ok(Self { target: Target::Sqlite(decode(rest)?.into()), redacted: text.into() })
            }
            _ => Err(invalid("must start with postgres://, mysql://, sqlite:// or thrift://")),
        }
    }

    fn of_server(text: &str, parse: fn(&Url) -> Result<Target, Error>) -> Result<Self, Error> {
        Self::split(text, parse).map(|(target, redacted)| Self { target, redacted })
    }

    /// What `parse` makes of a server's URL, and the URL without its password.
    pub(crate) fn split<T>(
        text: &str,
        parse: impl FnOnce(&Url) -> Result<T, Error>,
    ) -> Result<(T, String), Error> {
        let mut url = Url::parse(text)
            .map_err(|cause| invalid(&format!("is malformed ({cause}); {ENCODING_HINT}")))?;
        let target = parse(&url)?;

        let is_password =
            |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| key == "password");
        let pairs = url.query().unwrap_or_default().split('&');
        let shown = pairs.filter(|pair| !is_password(pair)).join("&");
        url.set_query(Some(&*shown).filter(|shown| !shown.is_empty()));
        url.set_password(None).map_err(|()| invalid("names no host"))?;
        Ok((target, url.into()))
    }

    pub fn kind(&self) -> SourceKind {
        match &self.target {
            Target::Postgres(_) => SourceKind::Postgres,
            Target::Mysql(_) => SourceKind::Mysql,
            Target::Sqlite(_) => SourceKind::Sqlite,
            Target::Hive(warehouse) => warehouse.kind(),
        }
    }

    /// The name or address of each server, as it is connected to.
    pub fn hosts(&self) -> Vec<&str> {
        match &self.target {
            Target::Postgres(server) | Target::Mysql(server) => vec![&server.host],
            Target::Sqlite(_) => Vec::new(),
            Target::Hive(warehouse) => warehouse.hosts(),
        }
    }

    /// The URL without its password.
    pub fn redacted(&self) -> String {
        self.redacted.clone()
    }

    /// The file as the URL spells it: `sqlite:///absolute` or `sqlite://relative`.
    pub fn sqlite_path(&self) -> Option<&Path> {
        match &self.target {
            Target::Sqlite(path) => Some(path),
            Target::Postgres(_) | Target::Mysql(_) | Target::Hive(_) => None,
        }
    }
}

impl fmt::Debug for SourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SourceUrl").field(&self.redacted).finish()
    }
}

impl Server {
    pub fn parse(url: &Url, default_port: u16) -> Result<Self, Error> {
        let mut server = Self::without_parameters(url, default_port)?;
        for (key, value) in url.query_pairs().into_owned() {
            server.set(&key, value)?;
        }
        if server.user.is_empty() {
            return Err(invalid(&format!("names no user; {ENCODING_HINT}")));
        }
        if server.root_certificate.is_some() {
            server.tls = server.tls.given_authority();
        }
        Ok(server)
    }

    pub fn without_parameters(url: &Url, default_port: u16) -> Result<Self, Error> {
        // Either is the tail of a password whose head was taken for a host.
        if url.fragment().is_some() || url.path().contains('@') {
            return Err(invalid(&format!("is malformed; {ENCODING_HINT}")));
        }
        let host = url.host_str().filter(|host| !host.contains('%'));
        let database = decode(url.path().trim_start_matches('/'))?;
        Ok(Self {
            host: host.ok_or_else(|| invalid("must name a host; sockets are not allowed"))?.into(),
            port: url.port().unwrap_or(default_port),
            user: decode(url.username())?,
            password: url.password().map(decode).transpose()?,
            database: Some(database).filter(|name| !name.is_empty()),
            tls: Tls::Prefer,
            root_certificate: None,
        })
    }

    pub fn set(&mut self, parameter: &str, value: String) -> Result<(), Error> {
        let value = without_nul(value)?;
        match parameter {
            "user" => self.user = value,
            "password" => self.password = Some(value),
            "sslmode" | "ssl-mode" => self.tls = Tls::parse(&value)?,
            "sslrootcert" | "ssl-ca" if value.starts_with("-----BEGIN CERTIFICATE") => {
                self.root_certificate = Some(value);
            }
            _ => {
                return Err(invalid(
                    "has a parameter that is not allowed; those allowed are user, password, \
                     sslmode and sslrootcert (as PEM text, not a file's name)",
                ));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

const ENCODING_HINT: &str =
    "write scheme://user:password@host/database, and percent-encode any of @ / ? # in them";

pub(crate) fn invalid(fault: &str) -> Error {
    Error::Invalid(format!("the URL {fault}"))
}

fn decode(text: &str) -> Result<String, Error> {
    let text = percent_decode_str(text).decode_utf8().map_err(|_| invalid("is not UTF-8"))?;
    without_nul(text.into_owned())
}

/// A NUL would end one field of the login message and begin another.
fn without_nul(text: String) -> Result<String, Error> {
    if text.contains('\0') { Err(invalid("holds a NUL character")) } else { Ok(text) }
}
