//! A server of bare Thrift, whose replies a test spells out.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
    task::JoinSet,
};
use veinway_connectors::{Connector, SourceUrl, SqliteRoots};

/// A type's code, and a value of it in the binary protocol.
#[derive(Clone)]
pub struct Thrift(pub u8, pub Vec<u8>);

pub fn flag(value: bool) -> Thrift {
    Thrift(2, vec![value.into()])
}

pub fn int(value: i32) -> Thrift {
    Thrift(8, value.to_be_bytes().into())
}

pub fn text(value: &str) -> Thrift {
    Thrift(11, [&int(value.len() as i32).1, value.as_bytes()].concat())
}

pub fn record(fields: impl IntoIterator<Item = (u8, Thrift)>) -> Thrift {
    let field = |(id, Thrift(kind, bytes))| [vec![kind, 0, id], bytes].concat();
    Thrift(12, fields.into_iter().flat_map(field).chain([0]).collect())
}

pub fn map(entries: &[(&str, &str)]) -> Thrift {
    let bytes = entries.iter().flat_map(|(key, value)| [text(key).1, text(value).1].concat());
    Thrift(13, [vec![11, 11], int(entries.len() as i32).1, bytes.collect()].concat())
}

pub fn list(items: impl IntoIterator<Item = Thrift>) -> Thrift {
    let items: Vec<_> = items.into_iter().collect();
    let head = [vec![items.first().map_or(11, |item| item.0)], int(items.len() as i32).1].concat();
    Thrift(15, head.into_iter().chain(items.into_iter().flat_map(|item| item.1)).collect())
}

pub enum Reply {
    Returns(Thrift),
    Throws(&'static str),
    Hangs,
    HangsUp,
}

pub struct Server {
    port: u16,
    calls: Arc<Mutex<Vec<String>>>,
    _listener: JoinSet<()>,
}

impl Server {
    /// `answer` gets the method, and the whole request as text.
    pub async fn start(answer: impl Fn(&str, &str) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, calls) =
            (listener.local_addr().unwrap().port(), Arc::new(Mutex::new(Vec::new())));
        let (answer, log, mut accepting) = (Arc::new(answer), calls.clone(), JoinSet::new());
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((mut client, _)) = listener.accept().await {
                let (answer, log) = (answer.clone(), log.clone());
                connections.spawn(async move {
                    // A request is one small write, and so one read.
                    let mut request = vec![0; 1 << 16];
                    while let Ok(length @ 12..) = client.read(&mut request).await {
                        let method =
                            String::from_utf8_lossy(&request[8..8 + usize::from(request[7])]);
                        log.lock().unwrap().push(method.to_string());
                        let body =
                            match answer(&method, &String::from_utf8_lossy(&request[..length])) {
                                Reply::Returns(value) => record([(0, value)]),
                                Reply::Throws(message) => {
                                    record([(1, record([(1, text(message))]))])
                                }
                                Reply::Hangs => continue,
                                Reply::HangsUp => return,
                            };
                        let reply =
                            [vec![0x80, 1, 0, 2], text(&method).1, int(0).1, body.1].concat();
                        _ = client.write_all(&reply).await;
                    }
                });
            }
        });
        Self { port, calls, _listener: accepting }
    }

    /// With this server as both the metastore and Impala.
    pub async fn connector(&self) -> Connector {
        let url = format!("thrift://127.0.0.1:{0}?impala=127.0.0.1:{0}", self.port);
        Connector::connect(&SourceUrl::parse(&url).unwrap(), &SqliteRoots::default()).await.unwrap()
    }

    pub fn calls(&self, method: &str) -> usize {
        self.calls.lock().unwrap().iter().filter(|called| *called == method).count()
    }
}
