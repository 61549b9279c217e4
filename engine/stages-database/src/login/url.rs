//! A database's URL, as the servers' own clients and the JDBC drivers write it.
//!
//! The driver's parser is not used, since through it a URL could name the engine's files and sockets.

use millrace_record::java;
use percent_encoding::percent_decode_str;
use url::Url;

use super::{Login, Tls};
use crate::Dialect;

const USAGE: &str = "Write it as postgresql://HOST:PORT/DATABASE, mysql://HOST:PORT/DATABASE or sqlite:PATH.";
/// They tune a JDBC driver, and change no result.
const IGNORED: [&str; 25] = [
    "allowmultiqueries",
    "allowpublickeyretrieval",
    "application_name",
    "applicationname",
    "autoreconnect",
    "cacheprepstmts",
    "characterencoding",
    "connecttimeout",
    "defaultfetchsize",
    "defaultrowfetchsize",
    "logintimeout",
    "preparethreshold",
    "prepstmtcachesize",
    "prepstmtcachesqllimit",
    "rewritebatchedinserts",
    "rewritebatchedstatements",
    "sockettimeout",
    "stringtype",
    "tcpkeepalive",
    "usecursorfetch",
    "usejdbccomplianttimezoneshift",
    "uselegacydatetimecode",
    "useserverprepstmts",
    "useunicode",
    "zerodatetimebehavior",
];
const UNKNOWN_OPTION: &str = "It has an option other than sslmode, currentSchema, serverTimezone, user and password.";

impl Login {
    /// No error quotes the URL, which may hold a password.
    pub(crate) fn of_url(text: &str) -> Result<Self, &'static str> {
        let text = text.trim().strip_prefix("jdbc:").unwrap_or(text.trim());
        let (scheme, rest) = text.split_once(':').ok_or(USAGE)?;
        let (dialect, default_port) = match Dialect::of_scheme(scheme).ok_or(USAGE)? {
            Dialect::Postgres => (Dialect::Postgres, 5432),
            Dialect::MySql => (Dialect::MySql, 3306),
            Dialect::Sqlite => return Self::of_file(rest),
        };
        let url = Url::parse(text).map_err(|_| USAGE)?;
        let host = url.host_str().filter(|host| !host.contains(['%', ','])).ok_or(USAGE)?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let mut login = Self {
            dialect,
            host: host.trim_matches(['[', ']']).to_owned(),
            port: url.port().unwrap_or(default_port),
            database: decoded(url.path().trim_start_matches('/')),
            user: decoded(url.username()),
            password: decoded(url.password().unwrap_or_default()),
            ..Self::default()
        };
        url.query_pairs().try_for_each(|(name, value)| login.set(&name, value.into_owned()))?;
        Ok(login)
    }

    fn of_file(path: &str) -> Result<Self, &'static str> {
        let path = path.strip_prefix("//").or_else(|| path.strip_prefix("file:")).unwrap_or(path);
        if path.is_empty() || path.starts_with(':') || path.contains('?') {
            return Err("Write it as sqlite:PATH, with the path of a file and no options.");
        }
        Ok(Self { dialect: Dialect::Sqlite, database: path.to_owned(), ..Self::default() })
    }

    fn set(&mut self, option: &str, value: String) -> Result<(), &'static str> {
        let is_on = !value.eq_ignore_ascii_case("false");
        let at_least = |tls| {
            if self.tls == Tls::Prefer { tls } else { self.tls }
        };
        match option.to_lowercase().as_str() {
            "user" => self.user = value,
            "password" => self.password = value,
            "currentschema" => self.search_path = Some(value),
            "sslmode" | "ssl-mode" => self.tls = tls_mode(&value)?,
            "ssl" | "verifyservercertificate" if is_on => self.tls = Tls::VerifyFull,
            "usessl" | "requiressl" if is_on => self.tls = at_least(Tls::Require),
            "usessl" => self.tls = at_least(Tls::Disable),
            "ssl" | "requiressl" | "verifyservercertificate" => {}
            "servertimezone" => {
                self.time_zone = Some(java::time_zone(&value).map_err(|_| "serverTimezone names no time zone.")?);
            }
            option if IGNORED.contains(&option) => {}
            _ => return Err(UNKNOWN_OPTION),
        }
        Ok(())
    }
}

fn tls_mode(name: &str) -> Result<Tls, &'static str> {
    Ok(match name.to_lowercase().replace('_', "-").as_str() {
        "disable" | "disabled" => Tls::Disable,
        "allow" | "prefer" | "preferred" => Tls::Prefer,
        "require" | "required" | "trust" => Tls::Require,
        "verify-ca" => Tls::VerifyCa,
        "verify-full" | "verify-identity" => Tls::VerifyFull,
        _ => return Err("sslmode is one of disable, prefer, require, verify-ca and verify-full."),
    })
}

pub fn knows_option(name: &str) -> bool {
    Login::default().set(name, String::new()) != Err(UNKNOWN_OPTION)
}

/// Worded as `millrace check` reports it.
pub fn foreign_dialect(url: &str) -> Option<String> {
    let url = url.trim().to_lowercase();
    let (dialect, rest) = url.strip_prefix("jdbc:").unwrap_or(&url).split_once(':')?;
    let is_scheme = dialect.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        && (url.starts_with("jdbc:") || rest.starts_with("//"));
    (is_scheme && Dialect::of_scheme(dialect).is_none()).then(|| format!("The JDBC dialect {dialect}"))
}
