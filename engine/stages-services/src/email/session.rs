//! Talking to a mail server.

use std::fmt::Display;
use std::time::Duration;

use lettre::Message;
use lettre::message::Mailbox;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, CertificateStore, Identity, TlsParameters};
use lettre::transport::smtp::commands::{Mail, Rset};
use lettre::transport::smtp::extension::ClientId;
use millrace_connect::{ClientTls, pem_with_line_breaks};
use millrace_stage::SettingError;

use super::connection::Security;
use crate::socket::within;
use crate::trouble::Trouble;

const CODE: &str = "smtp_failed";
/// The reply with which a server asks for a login, or for STARTTLS.
const UNAUTHENTICATED: u16 = 530;

pub struct Server {
    pub host: String,
    pub port: u16,
    pub security: Security,
    pub tls: ClientTls,
    pub hello: ClientId,
    pub login: Option<Credentials>,
    pub from: Mailbox,
    pub timeout: Duration,
}

impl Server {
    /// Finds that it would take mail, sends none, and tells its name.
    pub async fn verify(&self) -> Result<String, Trouble> {
        let mut connection = self.connect().await?;
        let _ = within(self.timeout, connection.quit()).await;
        Ok(connection.server_info().name().to_owned())
    }

    /// Logs in and has the sender accepted, so that what is refused later is a message's own fault.
    pub async fn connect(&self) -> Result<AsyncSmtpConnection, Trouble> {
        within(self.timeout, self.greet()).await.map_err(|error| self.failed("host", error))?
    }

    pub async fn is_listening(&self, connection: &mut AsyncSmtpConnection) -> bool {
        within(self.timeout, connection.test_connected()).await.unwrap_or(false)
    }

    /// The inner error is a refusal for good, after which the connection is closed.
    pub async fn send(
        &self,
        connection: &mut AsyncSmtpConnection,
        message: &Message,
    ) -> Result<Result<(), Error>, Trouble> {
        let sent = within(self.timeout, connection.send(message.envelope(), &message.formatted())).await;
        match sent.map_err(|error| self.failed("host", error))? {
            Ok(_) => Ok(Ok(())),
            Err(error) if asks_for_login(&error) => Err(self.failed("user", "it asks for a login").with_detail(error)),
            Err(error) if error.is_permanent() || error.is_client() => Ok(Err(error)),
            // Its words may name a recipient.
            Err(error) => Err(match error.status() {
                Some(status) => self.failed("host", format!("it answered {status}")).with_detail(error),
                None => self.failed("host", "the connection broke").with_detail(error),
            }),
        }
    }

    async fn greet(&self) -> Result<AsyncSmtpConnection, Trouble> {
        let blame = |field| move |error: Error| self.failed(field, error);
        let wrapper = (self.security == Security::Tls).then(|| self.tls_parameters()).transpose()?;
        let address = (self.host.as_str(), self.port);
        let connecting = AsyncSmtpConnection::connect_tokio1(address, None, &self.hello, wrapper, None);
        let mut connection = connecting.await.map_err(blame("host"))?;
        if self.security == Security::Starttls {
            connection.starttls(self.tls_parameters()?, &self.hello).await.map_err(blame("security"))?;
        }
        if let Some(login) = &self.login {
            connection.auth(DEFAULT_MECHANISMS, login).await.map_err(blame("password"))?;
        }
        let offer = connection.command(Mail::new(Some(self.from.email.clone()), Vec::new())).await;
        offer.map_err(|error| self.failed(if asks_for_login(&error) { "user" } else { "from" }, error))?;
        connection.command(Rset).await.map_err(blame("host"))?;
        Ok(connection)
    }

    fn tls_parameters(&self) -> Result<TlsParameters, SettingError> {
        // It blames the right setting for what is wrong with a certificate.
        self.tls.config()?;
        let ClientTls { ca_certificate, client_certificate, client_key } = &self.tls;
        let pem = |text: &str| pem_with_line_breaks(text).into_bytes();
        let parameters = || {
            let mut builder = TlsParameters::builder(self.host.clone());
            if !ca_certificate.0.trim().is_empty() {
                let authority = Certificate::from_pem(&pem(&ca_certificate.0))?;
                builder = builder.certificate_store(CertificateStore::None).add_root_certificate(authority);
            }
            if !client_certificate.0.trim().is_empty() {
                builder =
                    builder.identify_with(Identity::from_pem(&pem(&client_certificate.0), &pem(client_key.expose()))?);
            }
            builder.build_rustls()
        };
        parameters().map_err(|error| SettingError::new("security", format!("TLS cannot be set up: {error}.")))
    }

    fn failed(&self, field: &str, cause: impl Display) -> Trouble {
        Trouble::new(field, CODE, format!("Cannot send mail through {}:{}: {cause}.", self.host, self.port))
    }
}

fn asks_for_login(error: &Error) -> bool {
    error.status().map(u16::from) == Some(UNAUTHENTICATED)
}
