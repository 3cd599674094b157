//! One connection that carries Thrift's binary protocol, bare or after a SASL PLAIN login.
//!
//! The Thrift library blocks, so each exchange runs on a thread. Dropping the connection shuts its
//! socket, which frees that thread.

use std::{
    io::{self, BufReader, Read, Write},
    net::{Shutdown, TcpStream},
};

use rustls::{ClientConnection, StreamOwned, pki_types::ServerName};
use thrift::{
    ApplicationErrorKind, ProtocolErrorKind, TConfiguration, TransportErrorKind,
    protocol::{
        TBinaryInputProtocol, TBinaryOutputProtocol, TInputProtocol, TMessageIdentifier,
        TMessageType, TOutputProtocol,
    },
    transport::TFramedReadTransport,
};

use super::value::Value;
use crate::{
    Error,
    session::CONNECT_LIMIT,
    source_url::Server,
    tls::{Tls, client_config},
};

const MAX_TEXT_BYTES: usize = 16 << 20;

trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub(super) struct Wire {
    socket: TcpStream,
    /// Gone after an exchange that was abandoned or ended badly.
    stream: Option<Box<dyn Stream>>,
    uses_sasl: bool,
    place: String,
}

impl Wire {
    /// `role` says in errors which of a warehouse's servers this is.
    pub async fn open(role: &str, server: &Server, uses_sasl: bool) -> Result<Self, Error> {
        let place = format!("the {role} at {server}");
        let connect = async {
            let socket = tokio::net::TcpStream::connect((bare_host(server), server.port)).await?;
            let socket = socket.into_std()?;
            socket.set_nonblocking(false)?;
            socket.set_nodelay(true)?;
            let (own, server) = (socket.try_clone()?, server.clone());
            let mut wire = Self { socket, stream: None, uses_sasl, place: place.clone() };
            let greeting = tokio::task::spawn_blocking(move || greet(own, &server, uses_sasl));
            wire.stream = Some(greeting.await??);
            Ok::<_, io::Error>(wire)
        };
        let cause = match tokio::time::timeout(CONNECT_LIMIT, connect).await {
            Ok(Ok(wire)) => return Ok(wire),
            Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => CLOSED.into(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("it did not answer within {CONNECT_LIMIT:?}"),
        };
        Err(Error::Unreachable(format!("cannot connect to {place}: {cause}")))
    }

    pub fn is_usable(&self) -> bool {
        self.stream.is_some()
    }

    pub fn lost(&self, cause: &str) -> Error {
        Error::Unreachable(format!("lost {}: {cause}", self.place))
    }

    /// What the method returned. An exception is [`Error::Rejected`].
    pub async fn call(&mut self, method: &'static str, arguments: Value) -> Result<Value, Error> {
        let mut stream = self.stream.take().ok_or_else(|| self.lost(CLOSED))?;
        let uses_sasl = self.uses_sasl;
        let work = move || (exchange(&mut *stream, uses_sasl, method, &arguments), stream);
        let done = tokio::task::spawn_blocking(work).await;
        let (reply, stream) = done.map_err(|cause| self.lost(&cause.to_string()))?;
        let reply = reply.map_err(|error| self.explain(error))?;
        self.stream = Some(stream);
        let Value::Struct(mut outcomes) = reply else { return Ok(reply) };
        match outcomes.pop() {
            Some((0, result)) => Ok(result),
            // Each of Hive's exceptions has its message first.
            Some((_, exception)) => Err(rejected(&exception.field(1).text())),
            None => Err(Error::Rejected(format!("{method} returned nothing"))),
        }
    }

    fn explain(&self, error: thrift::Error) -> Error {
        use thrift::Error::{Application, Protocol, Transport, User};
        let place = &self.place;
        match error {
            Application(error) if error.kind == ApplicationErrorKind::UnknownMethod => {
                Error::Invalid(format!("{place} is something else, or too old: {}", error.message))
            }
            Application(error) => rejected(&error.message),
            Protocol(error) if error.kind == ProtocolErrorKind::SizeLimit => {
                Error::Rejected(format!("the reply of {place} is too large"))
            }
            Protocol(error) => Error::Unreachable(format!(
                "the reply of {place} is not binary Thrift ({}); check its port and authentication",
                error.message
            )),
            Transport(error) if error.kind == TransportErrorKind::EndOfFile => self.lost(CLOSED),
            Transport(error) => self.lost(&error.message),
            User(error) => self.lost(&error.to_string()),
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }
}

const CLOSED: &str = "the connection was closed";

/// A server's message, without the Java stack that may follow it.
pub(super) fn rejected(message: &str) -> Error {
    const MAX_CHARS: usize = 1000;
    let cause = message.split("\n\tat ").next().unwrap_or_default().trim();
    let cause = if cause.is_empty() { "no reason was given" } else { cause };
    Error::Rejected(cause.chars().take(MAX_CHARS).collect())
}

fn bare_host(server: &Server) -> &str {
    server.host.trim_matches(['[', ']'])
}

fn greet(mut socket: TcpStream, server: &Server, uses_sasl: bool) -> io::Result<Box<dyn Stream>> {
    let mut stream: Box<dyn Stream> = if server.tls == Tls::Disable {
        Box::new(socket)
    } else {
        let config = client_config(server.tls, server.root_certificate.as_deref(), None);
        let name = ServerName::try_from(bare_host(server).to_owned()).map_err(io::Error::other)?;
        let mut tls = ClientConnection::new(config.map_err(io::Error::other)?, name)
            .map_err(io::Error::other)?;
        tls.complete_io(&mut socket).map_err(|cause| {
            io::Error::other(format!("{cause}; for a server without TLS, add sslmode=disable"))
        })?;
        Box::new(StreamOwned::new(tls, socket))
    };
    if uses_sasl {
        log_in(&mut *stream, server)?;
    }
    Ok(stream)
}

/// Each message of the handshake is a status byte and a frame.
fn log_in(stream: &mut dyn Stream, server: &Server) -> io::Result<()> {
    const START: u8 = 1;
    const OK: u8 = 2;
    const COMPLETE: u8 = 5;
    // PLAIN has no empty password, and a server without authentication takes any.
    let login = format!("\0{}\0{}", server.user, server.password.as_deref().unwrap_or("anonymous"));
    stream
        .write_all(&[vec![START], frame(b"PLAIN"), vec![OK], frame(login.as_bytes())].concat())?;
    stream.flush()?;

    let mut head = [0; 5];
    stream.read_exact(&mut head)?;
    let [status, length @ ..] = head;
    if !(START..=COMPLETE).contains(&status) {
        return Err(io::Error::other(
            "it does not speak SASL; check its port, `auth` and `sslmode`",
        ));
    }
    let mut reason = Vec::new();
    stream.take(u32::from_be_bytes(length).min(1000).into()).read_to_end(&mut reason)?;
    if status == COMPLETE {
        return Ok(());
    }
    Err(io::Error::other(format!("it refused the login ({})", String::from_utf8_lossy(&reason))))
}

fn frame(payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[..], payload].concat()
}

fn exchange(
    stream: &mut dyn Stream,
    is_framed: bool,
    method: &str,
    arguments: &Value,
) -> thrift::Result<Value> {
    let mut request = Vec::new();
    let mut output = TBinaryOutputProtocol::new(&mut request, true);
    output.write_message_begin(&TMessageIdentifier::new(method, TMessageType::Call, 0))?;
    arguments.write(&mut output)?;
    stream.write_all(&if is_framed { frame(&request) } else { request })?;
    stream.flush()?;

    let reply: Box<dyn Read + '_> = if is_framed {
        Box::new(TFramedReadTransport::new(stream))
    } else {
        Box::new(BufReader::new(stream))
    };
    let limits = TConfiguration::builder().max_string_size(Some(MAX_TEXT_BYTES)).build()?;
    let mut input = TBinaryInputProtocol::with_config(reply, true, limits);
    if input.read_message_begin()?.message_type == TMessageType::Exception {
        return Err(thrift::Error::read_application_error_from_in_protocol(&mut input)?.into());
    }
    Value::read_struct(&mut input)
}
