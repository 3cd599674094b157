//! A real `veinway serve` process.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Output, Stdio},
    sync::Arc,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    time::timeout,
};

use crate::{Database, Engine, PATIENCE};

/// Replicas need one key between them.
const SECRET_KEY: &str = "dGhpcyBrZXkgaXMgZm9yIHRlc3RzIGFuZCBubyBtb3I=";

/// How to start a gateway. Starting it again gives the same data folder and the same record.
#[derive(Clone)]
pub struct Setup {
    binary: PathBuf,
    options: Vec<String>,
    environment: Vec<(String, String)>,
    folder: Arc<TempDir>,
    /// The database that holds the record, unless that is the embedded one.
    pub record: Option<Arc<Database>>,
}

impl Setup {
    /// Every temporary folder, and so every SQLite [`Database`], may be a source.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let folder = Arc::new(TempDir::new().unwrap());
        let setup = Self {
            binary: binary.into(),
            options: Vec::new(),
            environment: Vec::new(),
            folder,
            record: None,
        };
        setup.env("VEINWAY_SQLITE_ROOT", std::env::temp_dir().to_str().unwrap())
    }

    /// Keeps the record in a new database on this engine.
    pub async fn on(mut self, engine: Engine) -> Self {
        if engine == Engine::Sqlite {
            return self;
        }
        let record = self.record.insert(Arc::new(Database::new(engine).await)).clone();
        self.env("VEINWAY_DATABASE", &record.url).env("VEINWAY_SECRET_KEY", SECRET_KEY)
    }

    /// Names the embedded record's file as its database, so that a replica opens the same.
    pub fn sharing_its_file(self) -> Self {
        let url = format!("sqlite://{}", self.data().join("catalog.db").display());
        self.env("VEINWAY_DATABASE", &url).env("VEINWAY_SECRET_KEY", SECRET_KEY)
    }

    pub fn with(mut self, options: &[&str]) -> Self {
        self.options.extend(options.iter().map(ToString::to_string));
        self
    }

    /// Sets a variable or, with an empty value, removes it.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.retain(|(other, _)| other != name);
        self.environment.extend((!value.is_empty()).then(|| (name.into(), value.into())));
        self
    }

    /// The same, with a data folder of its own.
    pub fn replica(&self) -> Self {
        Self { folder: Arc::new(TempDir::new().unwrap()), ..self.clone() }
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// The binary, in a folder and an environment of its own.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.current_dir(self.folder.path()).env_clear().stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Runs a subcommand that opens the store itself. Fails with what it printed as an error.
    pub async fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let mut command = self.command();
        command.args(arguments).env("VEINWAY_DATA", self.data()).envs(self.environment.clone());
        let output = command.output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().trim().into();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    /// Starts with authentication on, and acts as an operator, whose key is returned too.
    pub async fn start_guarded(&self) -> (Gateway, String) {
        let key = self.run(&["key", "create", "root", "--role", "operator"]).await.unwrap();
        let mut gateway = self.start().await;
        gateway.act_as(&key, None);
        (gateway, key)
    }

    pub async fn start(&self) -> Gateway {
        self.try_start().await.unwrap_or_else(|log| panic!("the gateway did not start:\n{log}"))
    }

    /// Fails with what the process printed, if it ends before it is ready.
    pub async fn try_start(&self) -> Result<Gateway, String> {
        let log = self.folder.path().join(format!("{}.log", crate::unique_name()));
        let mut command = self.command();
        command
            .arg("serve")
            .args(&self.options)
            .env("VEINWAY_LISTEN", "127.0.0.1:0")
            .env("VEINWAY_DATA", self.data());
        command
            .envs(self.environment.clone())
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        while let Some(line) = timeout(PATIENCE, lines.next_line()).await.unwrap().unwrap() {
            if let Some((_, endpoint)) = line.split_once("Endpoint: ") {
                let url = endpoint.trim_end_matches("/graphql").into();
                return Ok(Gateway {
                    process,
                    url,
                    http: reqwest::Client::new(),
                    credentials: Vec::new(),
                    log,
                    setup: self.clone(),
                });
            }
        }
        assert!(!process.wait().await.unwrap().success(), "it ended early, yet without an error");
        Err(read(&log))
    }
}

fn read(log: &Path) -> String {
    fs::read_to_string(log).unwrap_or_default()
}

/// It is killed with this value.
pub struct Gateway {
    process: Child,
    /// Like `http://127.0.0.1:4000`.
    pub url: String,
    pub http: reqwest::Client,
    /// What every request carries.
    pub(crate) credentials: Vec<(&'static str, String)>,
    log: PathBuf,
    pub setup: Setup,
}

impl Gateway {
    /// Sends this key or token from now on, and chooses this tenant.
    pub fn act_as(&mut self, token: &str, tenant: Option<&str>) {
        self.credentials = vec![("authorization", format!("Bearer {token}"))];
        self.credentials.extend(tenant.map(|tenant| ("x-tenant-id", tenant.into())));
        let headers = self
            .credentials
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        self.http = reqwest::Client::builder().default_headers(headers.collect()).build().unwrap();
    }

    /// Makes a key in the present tenant, and returns its token.
    pub async fn new_key(&self, name: &str, role: &str) -> String {
        let create =
            "mutation($input: CreateApiKeyInput!) { createApiKey(input: $input) { token } }";
        let key = self.ask(create, json!({ "input": { "name": name, "role": role } })).await;
        key["token"].as_str().unwrap().into()
    }

    /// The whole reply, or an error if none came.
    pub async fn try_send(&self, query: &str, variables: Value) -> reqwest::Result<Value> {
        let request = self.http.post(format!("{}/graphql", self.url)).timeout(PATIENCE);
        request.json(&json!({ "query": query, "variables": variables })).send().await?.json().await
    }

    /// The whole reply.
    pub async fn send(&self, query: &str, variables: Value) -> Value {
        self.try_send(query, variables).await.unwrap()
    }

    /// The value of the operation's first field, which must not fail.
    pub async fn ask(&self, query: &str, variables: Value) -> Value {
        let mut reply = self.send(query, variables.clone()).await;
        assert!(reply.get("errors").is_none(), "{query} with {variables:.500} gave {reply}");
        reply["data"].as_object_mut().unwrap().values_mut().next().unwrap().take()
    }

    /// The same, with no variables.
    pub async fn get(&self, query: &str) -> Value {
        self.ask(query, json!({})).await
    }

    /// The first error, which must have this code and hold these words.
    pub async fn refuses(&self, query: &str, variables: Value, code: &str, words: &str) -> Value {
        let mut reply = self.send(query, variables).await;
        let error = reply["errors"][0].take();
        let is_expected = error["extensions"]["code"] == code
            && error["message"].as_str().unwrap().contains(words);
        assert!(
            is_expected,
            "expected {code} with `{words}` from {query:.300}, got {error} in {reply}"
        );
        error
    }

    /// The id of the asset with this name.
    pub async fn id(&self, name: &str) -> Value {
        let asset = self
            .ask("query($name: String!) { asset(name: $name) { id } }", json!({ "name": name }))
            .await;
        assert!(asset.is_object(), "there is no asset named {name}");
        asset["id"].clone()
    }

    /// Saves a source and crawls it, which must succeed.
    pub async fn add_source(&self, name: &str, url: &str) {
        let create = "mutation($input: CreateSourceInput!) { createSource(input: $input) { id } }";
        self.ask(create, json!({ "input": { "name": name, "url": url, "schedule": null } })).await;
        let task = self.crawl(name).await;
        assert_eq!(task["state"], "SUCCEEDED", "{task}");
    }

    /// The task's `state` and `message` once it has ended.
    pub async fn crawl(&self, source: &str) -> Value {
        let crawl =
            "mutation($name: String!) { crawlSource(name: $name, wait: true) { state message } }";
        self.ask(crawl, json!({ "name": source })).await
    }

    /// Declares a table, and returns its id.
    pub async fn put_table(&self, name: &str, columns: &[&str]) -> Value {
        let columns: Vec<_> = columns.iter().map(|name| json!({ "name": name })).collect();
        let put = "mutation($input: PutTableInput!) { putTable(input: $input) { id } }";
        self.ask(put, json!({ "input": { "name": name, "columns": columns } })).await["id"].take()
    }

    /// Records a job's Hive SQL, and returns the analysis.
    pub async fn record(&self, job: &str, sql: &str) -> Value {
        self.record_with(json!({ "job": job, "sql": sql, "dialect": "HIVE" })).await
    }

    pub async fn record_with(&self, input: Value) -> Value {
        let record = "mutation($input: RecordSqlInput!) { recordSql(input: $input) {
            sourceTables targetTables columnEdges { from to use } diagnostics { kind message line } } }";
        self.ask(record, json!({ "input": input })).await
    }

    /// Runs a subcommand as a client of this gateway.
    pub async fn cli(&self, arguments: &[&str]) -> Output {
        self.setup.command().args(arguments).env("VEINWAY_URL", &self.url).output().await.unwrap()
    }

    /// Sends a signal, like `STOP` or `CONT`.
    pub async fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
        if name == "STOP" {
            crate::eventually("it has stopped", async || self.is_stopped().then_some(())).await;
        }
    }

    /// On a busy machine, some threads run on for a while after the signal is sent.
    fn is_stopped(&self) -> bool {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process.id().unwrap())).unwrap();
        threads.flatten().all(|thread| read(&thread.path().join("status")).contains("(stopped)"))
    }

    /// Asks it to stop, and waits until it has.
    pub async fn stop(mut self) -> Setup {
        self.signal("TERM").await;
        assert!(timeout(PATIENCE, self.process.wait()).await.unwrap().unwrap().success());
        self.setup.clone()
    }

    /// As `kill -9` does.
    pub async fn kill(mut self) -> Setup {
        self.process.kill().await.unwrap();
        self.setup.clone()
    }

    /// The most memory that it has held, in megabytes.
    pub fn peak_megabytes(&self) -> u64 {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.process.id().unwrap())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
    }

    pub fn log(&self) -> String {
        read(&self.log)
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        _ = self.process.start_kill();
        if std::thread::panicking() {
            eprintln!("The log of {}:\n{}", self.url, self.log());
        }
    }
}
