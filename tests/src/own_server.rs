//! A Postgres or MariaDB server of a test's own, with TLS and settings that the shared ones lack.

use std::{
    fs::{self, Permissions},
    net::TcpListener,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::PathBuf,
    process::Command,
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;
use url::Url;

use crate::{Database, Engine, unique_name};

/// A certificate authority. Its own certificate is also one for `127.0.0.1`.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn generate() -> Self {
        let mut own = Self::parameters(&unique_name());
        own.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(own, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// A certificate for `127.0.0.1`, and so not for `localhost`, and its key.
    pub fn sign(&self, subject: &str) -> [String; 2] {
        let key = KeyPair::generate().unwrap();
        [Self::parameters(subject).signed_by(&key, &self.0).unwrap().pem(), key.serialize_pem()]
    }

    /// The same, for a server that is its own authority.
    pub fn own(&self) -> [String; 2] {
        [self.pem(), self.0.key().serialize_pem()]
    }

    fn parameters(subject: &str) -> CertificateParams {
        let mut parameters = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        parameters.distinguished_name.push(DnType::CommonName, subject);
        parameters
    }
}

/// It is stopped with this value.
pub struct OwnServer {
    engine: Engine,
    url: String,
    folder: TempDir,
}

impl OwnServer {
    /// In `options`, `FOLDER` stands for where `files` are put.
    pub fn start(
        engine: Engine,
        [certificate, key]: &[String; 2],
        options: &str,
        files: &[(&str, &str)],
    ) -> Self {
        let mut server = Self { engine, url: String::new(), folder: TempDir::new().unwrap() };
        fs::set_permissions(&server.folder, Permissions::from_mode(0o755)).unwrap();
        for (name, text) in [("server.pem", &**certificate)].iter().chain(files) {
            server.write(name, text);
        }
        let key = server.write("server.key", key);
        let (prefix, user, tls) = match engine {
            Engine::Postgres => (
                "VEINWAY_POSTGRES",
                "postgres",
                "-c ssl=on -c ssl_cert_file=FOLDER/server.pem -c ssl_key_file=FOLDER/server.key",
            ),
            _ => (
                "VEINWAY_MARIADB",
                "mysql",
                "--ssl-cert=FOLDER/server.pem --ssl-key=FOLDER/server.key",
            ),
        };
        // Postgres takes only a key that is its user's alone, and neither server runs as root.
        fs::set_permissions(&key, Permissions::from_mode(0o600)).unwrap();
        if key.metadata().unwrap().uid() == 0 {
            assert!(Command::new("chown").arg(user).arg(&key).status().unwrap().success());
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let options =
            format!("{tls} {options}").replace("FOLDER", server.folder.path().to_str().unwrap());
        let mut start = server.script("start");
        start
            .env(format!("{prefix}_PORT"), port.to_string())
            .env(format!("{prefix}_OPTIONS"), options);
        let output = start.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        server.url =
            String::from_utf8(output.stdout).unwrap().trim().split_once('=').unwrap().1.into();
        server
    }

    /// Drop it before the server.
    pub async fn database(&self, sql: &str) -> Database {
        let database = Database::on(self.engine, Some(self.url.clone())).await;
        database.run(sql).await;
        database
    }

    /// Puts a file beside the server's.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let file = self.folder.path().join(name);
        fs::write(&file, text).unwrap();
        file
    }

    fn script(&self, verb: &str) -> Command {
        let name = if self.engine == Engine::Postgres { "postgres" } else { "mariadb" };
        let mut command = Command::new(format!("{}/servers/{name}.sh", env!("CARGO_MANIFEST_DIR")));
        command.arg(verb).env("VEINWAY_SERVERS", self.folder.path());
        command
    }
}

impl Drop for OwnServer {
    fn drop(&mut self) {
        if let Some(port) = Url::parse(&self.url).ok().and_then(|url| url.port()) {
            _ = self.script("stop").env("VEINWAY_MARIADB_PORT", port.to_string()).output();
        }
    }
}

/// The URL with these parameters.
pub fn with_parameters(url: &str, parameters: &[(&str, &str)]) -> String {
    let mut url = Url::parse(url).unwrap();
    url.query_pairs_mut().extend_pairs(parameters);
    url.into()
}
