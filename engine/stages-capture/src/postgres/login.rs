//! Connecting and logging in.

use std::sync::Arc;

use millrace_stage::{SettingError, StageError};
use millrace_stages_database::{Login, Tls};
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::frontend;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::tls;
use super::wire::{Failure, Outcome, Socket, Wire};

/// So that values are written as the Query origin gets them, and a snapshot is whole or fails.
const SESSION: [(&str, &str); 9] = [
    ("application_name", "Millrace"),
    ("client_encoding", "UTF8"),
    ("DateStyle", "ISO, MDY"),
    ("bytea_output", "hex"),
    ("extra_float_digits", "2"),
    ("standard_conforming_strings", "on"),
    ("row_security", "off"),
    ("statement_timeout", "0"),
    ("idle_in_transaction_session_timeout", "0"),
];

pub struct Server {
    pub login: Login,
    pub init_query: Option<String>,
    /// That in which the server writes a `timestamptz`.
    pub time_zone: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Queries,
    /// It takes queries too.
    Replication,
}

impl Server {
    pub async fn connect(&self, purpose: Purpose) -> Result<Wire, StageError> {
        Ok(self.connect_checked(purpose).await?)
    }

    /// A failure is blamed on the setting that is likely at fault.
    pub async fn connect_checked(&self, purpose: Purpose) -> Result<Wire, SettingError> {
        let (tls, patience) = (tls::config(&self.login)?, self.login.patience);
        let silent = |_| Err(Failure::new(format!("it did not answer in {} s", patience.as_secs())));
        tokio::time::timeout(patience, self.log_in(purpose, tls)).await.unwrap_or_else(silent).map_err(|failure| {
            let field = match failure.state.as_deref() {
                Some("28P01") => "password",
                Some("28000" | "42501") => "user",
                _ => "url",
            };
            let message = format!("The database cannot be reached: {}.", failure.message);
            SettingError::new(field, message).with_code("JDBC_00")
        })
    }

    async fn log_in(&self, purpose: Purpose, tls: Option<ClientConfig>) -> Outcome<Wire> {
        let Login { user, database, .. } = &self.login;
        let mut wire = Wire::new(self.socket(tls).await?);
        let own = [("user", user.as_str()), ("database", database), ("TimeZone", &self.time_zone)];
        let replication = (purpose == Purpose::Replication).then_some(("replication", "database"));
        wire.outbox
            .send(|out| frontend::startup_message(own.into_iter().chain(SESSION).chain(replication), out))
            .await?;
        self.authenticate(&mut wire).await?;
        while wire.inbox.receive().await?.0 != b'Z' {}
        if let Some(statement) = &self.init_query {
            wire.run(statement).await?;
        }
        Ok(wire)
    }

    async fn socket(&self, tls: Option<ClientConfig>) -> Outcome<Box<dyn Socket>> {
        let Login { host, port, .. } = &self.login;
        let mut socket = TcpStream::connect((host.as_str(), *port)).await?;
        socket.set_nodelay(true)?;
        let Some(tls) = tls else { return Ok(Box::new(socket)) };
        let mut request = bytes::BytesMut::new();
        frontend::ssl_request(&mut request);
        socket.write_all(&request).await?;
        match socket.read_u8().await? {
            b'S' => {
                let name = ServerName::try_from(host.clone()).map_err(Failure::new)?;
                Ok(Box::new(TlsConnector::from(Arc::new(tls)).connect(name, socket).await?))
            }
            b'N' if self.login.tls == Tls::Prefer => Ok(Box::new(socket)),
            b'N' => Err(Failure::new("the URL asks for TLS, which the server does not offer")),
            _ => Err(Failure::garbled()),
        }
    }

    async fn authenticate(&self, wire: &mut Wire) -> Outcome<()> {
        let (user, password) = (self.login.user.as_bytes(), self.login.password.as_bytes());
        let mut scram: Option<ScramSha256> = None;
        loop {
            let (tag, mut body) = wire.inbox.receive().await?;
            let request = body.big(4).filter(|_| tag == b'R').ok_or_else(Failure::garbled)?;
            match (request, &mut scram) {
                // A server that has begun SCRAM has to prove that it knows the password too.
                (0, None) => return Ok(()),
                (3, None) => wire.outbox.send(|out| frontend::password_message(password, out)).await?,
                (5, None) => {
                    let hash = md5_hash(user, password, *body.0.first_chunk().ok_or_else(Failure::garbled)?);
                    wire.outbox.send(|out| frontend::password_message(hash.as_bytes(), out)).await?;
                }
                (10, None) => {
                    let first = scram.insert(ScramSha256::new(password, ChannelBinding::unsupported())).message();
                    wire.outbox.send(|out| frontend::sasl_initial_response(SCRAM_SHA_256, first, out)).await?;
                }
                (11, Some(exchange)) => {
                    exchange.update(&body.0)?;
                    wire.outbox.send(|out| frontend::sasl_response(exchange.message(), out)).await?;
                }
                (12, Some(exchange)) => {
                    exchange.finish(&body.0)?;
                    scram = None;
                }
                _ => return Err(Failure::new("the server asks for a kind of login other than by password")),
            }
        }
    }
}
