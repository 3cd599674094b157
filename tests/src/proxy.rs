//! A TCP relay in front of a test's server, which can fail as a network does.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    task::JoinSet,
};
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Pass,
    /// Holds every byte back, and closes nothing.
    Hang,
    /// Closes every connection, new ones too.
    Cut,
    /// Closes a connection once the client has sent these bytes.
    CutAt(&'static str),
}

pub struct Proxy {
    /// The server's URL, with the proxy's port.
    pub url: String,
    mode: watch::Sender<Mode>,
    _listener: JoinSet<()>,
}

impl Proxy {
    pub async fn to(url: &str) -> Self {
        let mut url = Url::parse(url).unwrap();
        let port = url.port().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let (mode, modes) = watch::channel(Mode::Pass);
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(relay(client, port, modes.clone()));
            }
        });
        Self { url: url.into(), mode, _listener: accepting }
    }

    pub fn set(&self, mode: Mode) {
        self.mode.send_replace(mode);
    }
}

async fn relay(
    mut client: TcpStream,
    port: u16,
    mut mode: watch::Receiver<Mode>,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let (up, down) =
        (pump(from_client, to_server, mode.clone()), pump(from_server, to_client, mode.clone()));
    tokio::select! {
        biased;
        _ = mode.wait_for(|mode| *mode == Mode::Cut) => Ok(()),
        ended = up => ended,
        ended = down => ended,
    }
}

async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    mut mode: watch::Receiver<Mode>,
) -> std::io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let length = from.read(&mut buffer).await?;
        let bytes = &buffer[..length];
        let now = mode.wait_for(|mode| *mode != Mode::Hang).await.map_or(Mode::Cut, |mode| *mode);
        if length == 0
            || matches!(now, Mode::CutAt(text) if String::from_utf8_lossy(bytes).contains(text))
        {
            return Ok(());
        }
        to.write_all(bytes).await?;
    }
}
