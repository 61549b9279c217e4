//! Where a database is, and how to get in.

mod url;

use std::path::PathBuf;
use std::time::Duration;

use jiff::tz::TimeZone;
use millrace_stage::{Bounds, Context};
use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

pub(crate) use self::url::{foreign_dialect, knows_option};
use crate::Dialect;

/// It does not print, since it holds a password.
#[derive(Clone, Default)]
pub struct Login {
    pub dialect: Dialect,
    pub host: String,
    pub port: u16,
    /// For SQLite, the file as the URL names it.
    pub database: String,
    pub user: String,
    pub password: String,
    pub tls: Tls,
    /// In PEM, or blank.
    pub ca_certificate: String,
    /// How long the server may take to accept the login.
    pub patience: Duration,
    pub search_path: Option<String>,
    pub(crate) time_zone: Option<TimeZone>,
    /// Run as each session starts.
    pub(crate) preamble: Vec<String>,
    pub(crate) base_dir: PathBuf,
    pub(crate) bounds: Bounds,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tls {
    Disable,
    /// If the server offers it, with any certificate.
    #[default]
    Prefer,
    /// With any certificate.
    Require,
    /// With a certificate from a trusted authority.
    VerifyCa,
    /// With a certificate from a trusted authority, for this host.
    VerifyFull,
}

impl Login {
    /// That of dates and times which have none.
    pub fn zone(&self, context: &Context) -> TimeZone {
        self.time_zone.as_ref().unwrap_or(&context.environment.time_zone).clone()
    }

    pub fn postgres_options(&self) -> PgConnectOptions {
        // Each is set even if blank, or the engine's own PGPASSWORD and its like would be sent.
        let options = PgConnectOptions::new_without_pgpass()
            .host(&self.host)
            .port(self.port)
            .username(&self.user)
            .password(&self.password)
            .database(&self.database)
            .application_name("Millrace")
            .ssl_mode(match self.tls {
                Tls::Disable => PgSslMode::Disable,
                Tls::Prefer => PgSslMode::Prefer,
                Tls::Require => PgSslMode::Require,
                Tls::VerifyCa => PgSslMode::VerifyCa,
                Tls::VerifyFull => PgSslMode::VerifyFull,
            });
        match self.ca_certificate.trim() {
            "" => options,
            pem => options.ssl_root_cert_from_pem(pem.into()),
        }
    }

    pub(crate) fn mysql_options(&self) -> MySqlConnectOptions {
        let mut options = MySqlConnectOptions::new()
            .host(&self.host)
            .port(self.port)
            .username(&self.user)
            .pipes_as_concat(false)
            .ssl_mode(match self.tls {
                Tls::Disable => MySqlSslMode::Disabled,
                Tls::Prefer => MySqlSslMode::Preferred,
                Tls::Require => MySqlSslMode::Required,
                Tls::VerifyCa => MySqlSslMode::VerifyCa,
                Tls::VerifyFull => MySqlSslMode::VerifyIdentity,
            });
        if !self.password.is_empty() {
            options = options.password(&self.password);
        }
        if !self.database.is_empty() {
            options = options.database(&self.database);
        }
        match self.ca_certificate.trim() {
            "" => options,
            pem => options.ssl_ca_from_pem(pem.into()),
        }
    }

    /// Absolute, so that SQLite cannot take it for a URI. It and the files that SQLite keeps beside it are in bounds.
    pub(crate) fn sqlite_file(&self) -> std::io::Result<PathBuf> {
        let file = std::path::absolute(self.base_dir.join(&self.database))?;
        for suffix in ["", "-journal", "-wal", "-shm"] {
            let mut name = file.clone().into_os_string();
            name.push(suffix);
            self.bounds.check(name.as_ref())?;
        }
        Ok(file)
    }
}
