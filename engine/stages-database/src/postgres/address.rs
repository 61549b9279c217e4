//! A database's URL, as libpq and the JDBC driver write it.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

pub const SCHEMES: [&str; 2] = ["postgresql", "postgres"];
const DEFAULT_PORT: u16 = 5432;
/// They tune the JDBC driver, and change no result.
const IGNORED: [&str; 8] = [
    "ApplicationName",
    "application_name",
    "connectTimeout",
    "defaultRowFetchSize",
    "prepareThreshold",
    "reWriteBatchedInserts",
    "stringtype",
    "tcpKeepAlive",
];

/// The driver's own parser is not used, since through it a URL could name the engine's files and sockets.
#[derive(Default)]
pub struct Address {
    host: String,
    port: u16,
    database: String,
    user: String,
    password: String,
    tls: Option<PgSslMode>,
    search_path: Option<String>,
}

#[derive(Clone)]
pub struct Login {
    pub(super) options: PgConnectOptions,
    pub(super) search_path: Option<String>,
    pub(super) patience: Duration,
}

impl Address {
    /// No error quotes the URL, which may hold a password.
    pub fn parse(text: &str) -> Result<Self, String> {
        let usage = || "Write it as postgresql://HOST:PORT/DATABASE.".to_owned();
        let url = Url::parse(text.trim().strip_prefix("jdbc:").unwrap_or(text.trim())).map_err(|_| usage())?;
        let host = url.host_str().filter(|host| SCHEMES.contains(&url.scheme()) && !host.contains(['%', ',']));
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let mut address = Self {
            host: host.ok_or_else(usage)?.trim_matches(['[', ']']).to_owned(),
            port: url.port().unwrap_or(DEFAULT_PORT),
            database: decoded(url.path().trim_start_matches('/')),
            user: decoded(url.username()),
            password: decoded(url.password().unwrap_or_default()),
            ..Self::default()
        };
        url.query_pairs().try_for_each(|(name, value)| address.set(&name, value.into_owned()))?;
        Ok(address)
    }

    fn set(&mut self, option: &str, value: String) -> Result<(), String> {
        let modes = "sslmode is one of disable, prefer, require, verify-ca and verify-full.";
        match option {
            "user" => self.user = value,
            "password" => self.password = value,
            "currentSchema" => self.search_path = Some(value),
            "sslmode" => self.tls = Some(value.parse().map_err(|_| modes)?),
            "ssl" if value != "false" => self.tls = self.tls.or(Some(PgSslMode::VerifyFull)),
            "ssl" => {}
            _ if IGNORED.contains(&option) => {}
            _ => return Err("It has an option other than sslmode, ssl, currentSchema, user and password.".to_owned()),
        }
        Ok(())
    }

    /// What is given here goes before what the URL has. None if neither names a user.
    pub fn login(self, user: &str, password: &str, ca_certificate: &str, patience: Duration) -> Option<Login> {
        let user = [user, &self.user].into_iter().find(|user| !user.is_empty())?;
        // Each is set even if blank, or the engine's own PGPASSWORD and its like would be sent.
        let mut options = PgConnectOptions::new_without_pgpass()
            .host(&self.host)
            .port(self.port)
            .username(user)
            .password(if password.is_empty() { &self.password } else { password })
            .database(if self.database.is_empty() { user } else { &self.database })
            .ssl_mode(self.tls.unwrap_or(PgSslMode::Prefer))
            .application_name("Millrace");
        if !ca_certificate.trim().is_empty() {
            options = options.ssl_root_cert_from_pem(ca_certificate.into());
        }
        Some(Login { options, search_path: self.search_path, patience })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_are_read_and_neither_reaches_the_engines_files() {
        let login = |url| Address::parse(url).map(|address| address.login("", "", "", Duration::ZERO).unwrap().options);
        let options = login(" jdbc:postgresql://[::1]:6432/my%20db?user=ann&ssl=true").unwrap();
        assert_eq!((options.get_port(), options.get_database(), options.get_username()), (6432, Some("my db"), "ann"));
        assert!(matches!(options.get_ssl_mode(), PgSslMode::VerifyFull));
        assert_eq!(login("postgres://bo:p%40ss@db.test").unwrap().get_database(), Some("bo"));
        for url in
            ["db.test", "postgres:///x", "postgres://%2Frun/x", "postgres://h/x?host=/run", "postgres://h/x?sslkey=k"]
        {
            assert!(login(url).is_err(), "{url}");
        }
    }
}
