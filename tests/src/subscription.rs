//! One operation over a WebSocket.

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async,
    tungstenite::{ClientRequestBuilder, Message},
};

use crate::{Gateway, PATIENCE};

pub struct Subscription(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Gateway {
    /// The protocol does not say when a subscription has begun, so a test that must miss nothing
    /// passes a cursor.
    pub async fn subscribe(&self, query: &str, variables: Value) -> Subscription {
        let url = format!("{}/graphql", self.url.replace("http", "ws")).parse().unwrap();
        let request = ClientRequestBuilder::new(url).with_sub_protocol("graphql-transport-ws");
        let mut socket = Subscription(connect_async(request).await.unwrap().0);
        let credentials: Value = self.credentials.iter().cloned().collect();
        socket.send(json!({ "type": "connection_init", "payload": credentials })).await;
        assert_eq!(socket.receive().await["type"], "connection_ack");
        socket.send(json!({ "type": "subscribe", "id": "1", "payload": { "query": query, "variables": variables } })).await;
        socket
    }

    /// A cursor for `qualityAlerts` and `catalogChanges` that stands after the last commit.
    pub async fn cursor(&self) -> Value {
        self.get("{ alerts(first: 0) { eventCursor } }").await["eventCursor"].take()
    }
}

impl Subscription {
    async fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).await.unwrap();
    }

    async fn receive(&mut self) -> Value {
        let message =
            timeout(PATIENCE, self.0.next()).await.expect("no event came").unwrap().unwrap();
        serde_json::from_str(message.to_text().unwrap()).unwrap()
    }

    /// Whether the next message is the end of the operation.
    pub async fn has_ended(&mut self) -> bool {
        self.receive().await["type"] == "complete"
    }

    /// The next whole reply.
    pub async fn reply(&mut self) -> Value {
        let mut message = self.receive().await;
        assert_eq!(message["type"], "next", "{message}");
        message["payload"].take()
    }

    /// The value of the next event's one field, which must not fail.
    pub async fn event(&mut self) -> Value {
        let mut reply = self.reply().await;
        assert!(reply.get("errors").is_none(), "{reply}");
        reply["data"].as_object_mut().unwrap().values_mut().next().unwrap().take()
    }
}
