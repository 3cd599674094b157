//! Which addresses a webhook may reach. Where tenants choose the URLs, those of the gateway's own
//! network are closed to them.

use std::{
    net::{IpAddr, SocketAddr},
    sync::{Arc, LazyLock},
};

use anyhow::{Result, ensure};
use ipnet::IpNet;
use reqwest::{
    Client, RequestBuilder, Url,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect::Policy,
};

/// What IANA's special-purpose registries keep off the public Internet, and the IPv6 ranges that
/// carry an IPv4 address inside. Of IPv6, only 2000::/3 is public at all.
static CLOSED: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 \
        192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
        203.0.113.0/24 224.0.0.0/3 ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16";
    ranges.split_whitespace().map(|range| range.parse().expect("these are ranges")).collect()
});

const REFUSAL: &str =
    "the receiver has a private or loopback address, which --webhook-network does not allow";

/// The private ranges that are open all the same.
#[derive(Clone)]
struct Rule(Arc<[IpNet]>);

impl Rule {
    fn allows(&self, address: IpAddr) -> bool {
        let is_in =
            |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&address.to_canonical()));
        is_in(&self.0) || !is_in(&CLOSED)
    }
}

/// The client connects to what this returns, so a name can't change between check and use.
impl Resolve for Rule {
    fn resolve(&self, name: Name) -> Resolving {
        let rule = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<SocketAddr> =
                found.filter(|address| rule.allows(address.ip())).collect();
            if allowed.is_empty() {
                Err(REFUSAL.into())
            } else {
                Ok(Box::new(allowed.into_iter()) as Addrs)
            }
        })
    }
}

pub struct Egress {
    client: Client,
    rule: Option<Rule>,
}

impl Egress {
    /// With `None`, every address is open: a server with one user has nobody to keep out.
    pub fn new(private_ranges: Option<Vec<IpNet>>) -> Result<Self> {
        let rule = private_ranges.map(|ranges| Rule(ranges.into()));
        let client = Client::builder().redirect(Policy::none()).user_agent("veinway");
        let client = match &rule {
            // A proxy would resolve the name itself.
            Some(rule) => client.no_proxy().dns_resolver(Arc::new(rule.clone())),
            None => client,
        };
        Ok(Self { client: client.build()?, rule })
    }

    pub(super) fn post(&self, url: &str) -> Result<RequestBuilder> {
        let url = Url::parse(url)?;
        // An address that is spelled out never reaches the resolver.
        let address = url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse().ok());
        ensure!(
            address.zip(self.rule.as_ref()).is_none_or(|(address, rule)| rule.allows(address)),
            REFUSAL
        );
        Ok(self.client.post(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_and_named_ranges_are_allowed() {
        let rule = Rule(["10.1.0.0/16".parse().unwrap()].into());
        let closed = "127.0.0.1 0.0.0.0 10.2.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 \
            255.255.255.255 :: ::1 fe80::1 fd00::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::";
        for address in closed.split_whitespace() {
            assert!(!rule.allows(address.parse().unwrap()), "{address}");
        }
        for address in
            ["10.1.2.3", "::ffff:10.1.2.3", "172.32.0.1", "93.184.216.34", "2606:2800::1"]
        {
            assert!(rule.allows(address.parse().unwrap()), "{address}");
        }
    }
}
