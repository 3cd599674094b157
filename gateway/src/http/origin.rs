//! Which sites' pages may use the server.
//!
//! Any page can send requests to loopback, and by rebinding its own name it can read the replies.
//! The first shows in `Origin`, and the second in `Host`.

use std::{net::IpAddr, time::Duration};

use axum::{
    extract::{Request, State},
    http::{
        HeaderName, HeaderValue,
        header::{HOST, ORIGIN, RETRY_AFTER},
        uri::Authority,
    },
};
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};
use veinway_catalog::{Code, Error};

use super::{Shared, metrics::REQUEST_ID, reply::Refusal};

pub(super) fn cors(origins: &[HeaderValue]) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(origins.to_vec())
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([HeaderName::from_static(REQUEST_ID), RETRY_AFTER])
        .max_age(Duration::from_secs(600))
}

pub(super) async fn check(State(gateway): Shared, request: Request) -> Result<Request, Refusal> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header(HOST).unwrap_or_default();
    if !gateway.gate.catalog.is_guarded()
        && !host.parse().is_ok_and(|host: Authority| is_loopback(host.host()))
    {
        let cause = "this server has no authentication, so the Host must be localhost or a loopback address";
        return Err(Error::new(Code::Forbidden, cause).into());
    }
    let is_foreign = |origin: &&str| {
        origin.split_once("://").is_none_or(|(_, site)| site != host)
            && gateway.origins.iter().all(|allowed| allowed != origin)
    };
    if let Some(origin) = header(ORIGIN).filter(is_foreign) {
        let cause = format!(
            "pages from {origin:.200} may not call this server; to allow them, start it with --cors-origin {origin:.200}"
        );
        // A browser hides this reply from the page, so the log is where its developer will see it.
        tracing::warn!("{cause}");
        return Err(Error::new(Code::Forbidden, cause).into());
    }
    Ok(request)
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
