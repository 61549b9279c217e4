//! The hub's options for the mail and the webhooks that it sends.

use std::path::PathBuf;

use clap::Args;
use millrace_server::OutboundConfig;

#[derive(Args)]
pub struct OutboundArgs {
    /// The mail server: smtp://HOST:PORT, with ?tls=required for STARTTLS, or smtps://; a login goes before the host
    #[arg(long, value_name = "URL", env = "MILLRACE_SMTP_URL", hide_env_values = true, requires = "mail_from")]
    smtp_url: Option<String>,
    /// A PEM file with the authority of the mail server's certificate, if this machine does not trust it
    #[arg(long, value_name = "FILE", env = "MILLRACE_SMTP_CA", requires = "smtp_url")]
    smtp_ca: Option<PathBuf>,
    /// The sender of the hub's mail
    #[arg(long, value_name = "ADDRESS", env = "MILLRACE_MAIL_FROM", requires = "smtp_url")]
    mail_from: Option<String>,
    /// A network, address or host name that webhooks may reach although it is not public; repeat it for several
    #[arg(long, value_name = "CIDR-OR-HOST", env = "MILLRACE_WEBHOOK_ALLOW", value_delimiter = ',')]
    webhook_allow: Vec<String>,
}

impl OutboundArgs {
    pub fn config(&self) -> OutboundConfig {
        OutboundConfig {
            smtp_url: self.smtp_url.clone(),
            smtp_ca: self.smtp_ca.clone(),
            mail_from: self.mail_from.clone(),
            webhook_allow: self.webhook_allow.clone(),
        }
    }
}
