//! `/graphql` by WebSocket, in both the `graphql-transport-ws` and the older `graphql-ws` protocol.

use std::sync::{Arc, OnceLock};

use async_graphql::{Data, Executor, Request, http::ALL_WEBSOCKET_PROTOCOLS};
use async_graphql_axum::{GraphQLProtocol, GraphQLWebSocket};
use axum::{
    RequestExt,
    extract::WebSocketUpgrade,
    response::{IntoResponse, Response},
};
use futures::{FutureExt, StreamExt, stream, stream::BoxStream};

use super::{CLIENT_TIMEOUT, Gateway, MAX_BODY_BYTES, reply::Refusal};
use crate::access::Credentials;

/// Sends a socket's operations through the same gate and guard as any other.
#[derive(Clone)]
struct Socket {
    gateway: Arc<Gateway>,
    /// Set by the first message.
    credentials: Arc<OnceLock<Credentials>>,
}

impl Executor for Socket {
    async fn execute(&self, request: Request) -> async_graphql::Response {
        self.execute_stream(request, None).next().await.unwrap_or_default()
    }

    fn execute_stream(
        &self,
        request: Request,
        _: Option<Arc<Data>>,
    ) -> BoxStream<'static, async_graphql::Response> {
        let (gateway, credentials) =
            (self.gateway.clone(), self.credentials.get().cloned().unwrap_or_default());
        let replies = async move {
            match gateway.gate.admit(&credentials).await {
                Ok(caller) => {
                    gateway.clone().stream(credentials, caller, gateway.api.prepare(request))
                }
                Err(error) => stream::iter([veinway_schema::refusal(error)]).boxed(),
            }
        };
        replies.flatten_stream().boxed()
    }
}

pub(super) async fn upgrade(
    gateway: Arc<Gateway>,
    mut request: axum::extract::Request,
) -> Response {
    let Ok((protocol, upgrade)) =
        request.extract_parts::<(GraphQLProtocol, WebSocketUpgrade)>().await
    else {
        return Refusal::malformed(
            "a WebSocket must ask for the protocol graphql-transport-ws or graphql-ws",
        )
        .into_response();
    };
    let in_headers = Credentials::in_headers(request.headers());
    let upgrade = upgrade
        .protocols(ALL_WEBSOCKET_PROTOCOLS)
        .max_message_size(MAX_BODY_BYTES)
        .read_buffer_size(4096);
    upgrade.on_upgrade(move |connection| async move {
        let socket = Socket { gateway, credentials: Arc::default() };
        let greeted = socket.clone();
        let greet = move |payload| async move {
            let credentials = in_headers.or_in_payload(&payload);
            greeted.gateway.gate.identify(&credentials).await?;
            _ = greeted.credentials.set(credentials);
            Ok(Data::default())
        };
        let stays_silent = async {
            tokio::time::sleep(CLIENT_TIMEOUT).await;
            if socket.credentials.get().is_some() {
                std::future::pending().await
            }
        };
        tokio::select! {
            () = GraphQLWebSocket::new(connection, socket.clone(), protocol).on_connection_init(greet).serve() => {}
            () = stays_silent => {}
            () = socket.gateway.stopping.cancelled() => {}
        }
    })
}
