//! Accepts connections. `axum::serve` would, but lets one that sends nothing stay for ever.

use std::{pin::pin, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// It also ends an idle connection, so it is longer than clients and proxies commonly keep one.
const HEADER_TIMEOUT: Duration = Duration::from_secs(120);

/// Serves until `stopping`, and then until the requests under way are answered.
pub async fn listen(mut listener: TcpListener, router: Router, stopping: CancellationToken) {
    let (mut http, connections) = (http1::Builder::new(), TaskTracker::new());
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    // Unlike the listener's own `accept`, this one waits out errors.
    while let Some((stream, _)) =
        stopping.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        let connection = http.serve_connection(TokioIo::new(stream), service).with_upgrades();
        // A token of its own, as polling a shared one takes a lock that all would contend for.
        let stopping = stopping.child_token();
        connections.spawn(async move {
            let mut connection = pin!(connection);
            if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                _ = connection.await;
            }
        });
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}
