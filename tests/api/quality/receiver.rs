//! A local endpoint for webhooks.

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use serde_json::Value;
use tokio::{net::TcpListener, sync::mpsc, time::timeout};
use veinway_tests::PATIENCE;

pub struct Receiver {
    pub url: String,
    posts: mpsc::UnboundedReceiver<Post>,
}

pub struct Post {
    pub headers: HeaderMap,
    pub body: String,
}

impl Receiver {
    /// It answers its first `refusals` requests with an error.
    pub async fn new(refusals: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/private-path", listener.local_addr().unwrap());
        let (sender, posts) = mpsc::unbounded_channel();
        let count = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
        let receive = move |headers: HeaderMap, body: String| async move {
            _ = sender.send(Post { headers, body });
            let earlier = count.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            if earlier < refusals { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }
        };
        let routes = Router::new().route("/private-path", post(receive));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, posts }
    }

    pub async fn post(&mut self) -> Post {
        timeout(PATIENCE, self.posts.recv()).await.expect("no notification came").unwrap()
    }

    pub async fn json(&mut self) -> Value {
        serde_json::from_str(&self.post().await.body).unwrap()
    }
}
