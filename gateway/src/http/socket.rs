//! `/graphql` by WebSocket, in both the `graphql-transport-ws` and the older `graphql-ws` protocol.

use std::sync::Arc;

use async_graphql::{Data, Executor, Request, http::ALL_WEBSOCKET_PROTOCOLS};
use async_graphql_axum::{GraphQLProtocol, GraphQLWebSocket};
use axum::{
    RequestExt,
    extract::WebSocketUpgrade,
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream::BoxStream};

use super::{Gateway, MAX_BODY_BYTES, reply::Refusal};

/// Sends a socket's operations through the same guard as any other.
#[derive(Clone)]
struct Guarded(Arc<Gateway>);

impl Executor for Guarded {
    async fn execute(&self, request: Request) -> async_graphql::Response {
        self.execute_stream(request, None).next().await.unwrap_or_default()
    }

    fn execute_stream(
        &self,
        request: Request,
        _: Option<Arc<Data>>,
    ) -> BoxStream<'static, async_graphql::Response> {
        self.0.stream(self.0.api.prepare(request))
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
    let upgrade = upgrade
        .protocols(ALL_WEBSOCKET_PROTOCOLS)
        .max_message_size(MAX_BODY_BYTES)
        .read_buffer_size(4096);
    upgrade.on_upgrade(move |socket| async move {
        let serve = GraphQLWebSocket::new(socket, Guarded(gateway.clone()), protocol).serve();
        gateway.stopping.run_until_cancelled(serve).await;
    })
}
