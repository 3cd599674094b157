//! Keeps other sites' pages from using a server that trusts whoever can reach it.
//!
//! Such a page can send requests to loopback, and by rebinding its own name it can read the replies.
//! The first shows in `Origin`, and the second in `Host`.

use std::net::IpAddr;

use axum::{
    extract::Request,
    http::{
        StatusCode,
        header::{HOST, ORIGIN},
        uri::Authority,
    },
};
use veinway_catalog::Code;

use super::reply::Refusal;

pub(super) async fn only(request: Request) -> Result<Request, Refusal> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header(HOST).unwrap_or_default();
    let refuse = |cause| Err(Refusal::new(StatusCode::FORBIDDEN, Code::Forbidden, cause));
    if !is_loopback(host) {
        return refuse(
            "this server has no authentication, so the Host must be localhost or a loopback address",
        );
    }
    if header(ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return refuse(
            "this server has no authentication, so it refuses pages from any other Origin",
        );
    }
    Ok(request)
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}
