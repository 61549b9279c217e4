//! The hub's ways out: HTTP for webhooks, and SMTP for mail. Nothing here knows the database.

mod http;
mod reach;
mod smtp;

use std::path::PathBuf;
use std::time::Duration;

pub use http::Call;
pub use smtp::{Attachment, Letter, recipients};

use crate::StartError;

pub const NO_MAIL_SERVER: &str =
    "This hub has no mail server. Its administrator can start it with --smtp-url and --mail-from.";

#[derive(Clone, Default)]
pub struct OutboundConfig {
    /// `smtp://HOST:PORT`, perhaps with `?tls=required`, or `smtps://HOST:PORT`; perhaps with `USER:PASSWORD@`.
    pub smtp_url: Option<String>,
    /// A PEM file with a further certificate authority for the mail server.
    pub smtp_ca: Option<PathBuf>,
    pub mail_from: Option<String>,
    /// The networks, addresses and host names that webhooks may reach although they are not public.
    pub webhook_allow: Vec<String>,
}

pub struct Outbound {
    caller: http::Caller,
    mailer: Option<smtp::Mailer>,
}

impl Outbound {
    pub fn new(config: &OutboundConfig) -> Result<Self, StartError> {
        let reach = reach::Reach::parse(&config.webhook_allow).map_err(StartError::BadWebhookAllow)?;
        Ok(Self { caller: http::Caller::new(reach), mailer: smtp::Mailer::new(config).map_err(StartError::Mail)? })
    }

    pub fn has_mail_server(&self) -> bool {
        self.mailer.is_some()
    }

    /// Gives the outcome in words.
    pub(super) async fn call(&self, delivery: &str, call: Call) -> Result<String, Setback> {
        self.caller.call(delivery, call).await
    }

    pub(super) async fn post(&self, delivery: &str, letter: Letter, reached: &[&str]) -> Result<String, Setback> {
        // It may pass, as another hub may have one, or this one after a restart.
        self.mailer.as_ref().ok_or_else(|| Setback::passing(NO_MAIL_SERVER))?.post(delivery, letter, reached).await
    }
}

/// Why an attempt failed. Users read the message, so it quotes no URL, credential or response body.
#[derive(Debug)]
pub struct Setback {
    pub message: String,
    /// Whether trying again would be of no use.
    pub is_lasting: bool,
    pub retry_after: Option<Duration>,
    /// The recipients who got the mail all the same.
    pub reached: Vec<String>,
}

impl Setback {
    pub fn passing(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_lasting: false, retry_after: None, reached: Vec::new() }
    }

    pub fn lasting(message: impl Into<String>) -> Self {
        Self { is_lasting: true, ..Self::passing(message) }
    }
}
