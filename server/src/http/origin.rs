//! Where a request comes from.

use std::net::{IpAddr, SocketAddr};

use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};

use crate::store::Origin;

const MAX_BROWSER_CHARS: usize = 255;

pub fn origin_of(parts: &Parts, proxies: &[IpAddr]) -> Origin {
    let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
    let browser = parts.headers.get(header::USER_AGENT).and_then(|agent| agent.to_str().ok());
    Origin {
        address: peer.map(|peer| client(peer, &parts.headers, proxies).to_string()),
        browser: browser.map(|agent| agent.chars().take(MAX_BROWSER_CHARS).collect()),
        token: None,
    }
}

/// Anyone can send `X-Forwarded-For`, so it is read from its end, and only as far as our own proxies wrote it.
fn client(peer: IpAddr, headers: &HeaderMap, proxies: &[IpAddr]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").into_iter().rev();
    let hops = lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(','));
    let mut hops = hops.map_while(|hop| hop.trim().parse::<IpAddr>().ok());
    let mut address = peer.to_canonical();
    while proxies.contains(&address)
        && let Some(hop) = hops.next()
    {
        address = hop.to_canonical();
    }
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_listed_proxy_is_believed() {
        let proxies = ["192.0.2.1", "192.0.2.2"].map(|address| address.parse().unwrap());
        for (peer, forwarded, expected) in [
            ("192.0.2.9", "198.51.100.1", "192.0.2.9"),
            ("192.0.2.1", "203.0.113.7, 198.51.100.1", "198.51.100.1"),
            ("::ffff:192.0.2.1", "198.51.100.1, 192.0.2.2", "198.51.100.1"),
            ("192.0.2.1", "198.51.100.1, unknown", "192.0.2.1"),
        ] {
            let headers = HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap())]);
            assert_eq!(client(peer.parse().unwrap(), &headers, &proxies).to_string(), expected, "{forwarded}");
        }
    }
}
