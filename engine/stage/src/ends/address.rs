//! Where a URL leads, spelt alike however it was written.

use millrace_model::{ANY, UNKNOWN_SERVER};

/// It has none of the URL's login, query and fragment.
#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    /// As `HOST:PORT`.
    pub server: String,
    pub path: String,
}

impl Address {
    /// The URL need have no scheme. `ports` are the default one, and that for a scheme which ends in the `s` of TLS.
    pub fn of(url: &str, (plain, secure): (u16, u16)) -> Self {
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let rest = rest.split(['?', '#']).next().unwrap_or_default();
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let authority = authority.rsplit('@').next().unwrap_or_default();
        let is_secure = scheme == "ssl" || scheme.ends_with('s') && !["redis", "ws", "hdfs"].contains(&scheme);
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok()),
            None => (authority, Some(if is_secure { secure } else { plain })),
        };
        match port {
            Some(port) => Self { server: Self::server(host, port), path: path.to_owned() },
            // What stands where the port should may be the start of a password.
            None => Self { server: UNKNOWN_SERVER.to_owned(), path: String::new() },
        }
    }

    pub fn server(host: &str, port: u16) -> String {
        match host.to_lowercase().trim_matches(['[', ']']) {
            host if host.is_empty() || host.contains(ANY) => UNKNOWN_SERVER.to_owned(),
            "127.0.0.1" | "::1" => format!("localhost:{port}"),
            host if host.contains(':') => format!("[{host}]:{port}"),
            host => format!("{host}:{port}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_spelt_one_way_and_without_its_login() {
        for (url, server, path) in [
            ("HTTP://Example.test", "example.test:80", ""),
            ("https://ann:s3cret@example.test/v1/?key=s3cret#top", "example.test:443", "v1/"),
            ("redis://:s3@cret@127.0.0.1:7000/2", "localhost:7000", "2"),
            ("rediss://[::1]", "localhost:443", ""),
            ("[fd00::1]:9092", "[fd00::1]:9092", ""),
            ("http://ann:s3/cret@example.test/v1", UNKNOWN_SERVER, ""),
            ("https://*.example.test/v1", UNKNOWN_SERVER, "v1"),
        ] {
            assert_eq!(Address::of(url, (80, 443)), Address { server: server.into(), path: path.into() }, "{url}");
        }
    }
}
