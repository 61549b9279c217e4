//! The page's content security policy.

use std::collections::BTreeSet;

use url::Url;

/// The origins of `addresses`, separated by spaces. Engines choose their own addresses, so anything that a policy
/// cannot name exactly (a wildcard, a separator, another scheme) is dropped.
pub fn source_list(addresses: &[String]) -> String {
    let origins: BTreeSet<String> = addresses.iter().filter_map(|address| plain_origin(address)).collect();
    Vec::from_iter(origins).join(" ")
}

fn plain_origin(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let plain_host = url.host_str()?.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
    (plain_host && matches!(url.scheme(), "http" | "https")).then(|| url.origin().ascii_serialization())
}

pub fn header(nonce: &str, engines: &str) -> String {
    [
        "default-src 'none'",
        &format!("script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'"),
        format!("connect-src 'self' {engines}").trim_end(),
        "style-src 'self'",
        "style-src-attr 'unsafe-inline'",
        "img-src 'self' data:",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
    .join("; ")
}
