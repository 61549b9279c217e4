//! The SMTP connection.

use std::time::Duration;

use lettre::transport::smtp::extension::ClientId;
use millrace_connect::{ClientTls, Waiter};
use millrace_model::Stage;
use millrace_stage::{Choice, ConnectionType, Context, Form, Secret, SettingError};

use super::letter::mailbox;
use super::session::Server;

/// A mail server, the login for it, and whom its messages are from.
#[derive(Form)]
pub struct Smtp {
    /// The server's name.
    #[setting(required, address, example = "smtp.example.com")]
    host: String,
    /// With STARTTLS, nothing is sent to a server that does not offer it.
    #[setting(default = "starttls", address)]
    security: Security,
    /// Unless given, 587 for STARTTLS, 465 for TLS and 25 for neither.
    #[setting(address, min = 1)]
    port: Option<u16>,
    /// Blank if the server asks for no login.
    #[setting(address)]
    user: String,
    /// The user's password.
    password: Secret,
    /// The sender, as `ADDRESS` or `NAME <ADDRESS>`.
    #[setting(required, example = "millrace@example.com")]
    from: String,
    #[setting(flatten)]
    tls: ClientTls,
    /// How long to wait for the login, and for each message to be taken.
    #[setting(label = "Timeout (seconds)", default = 60, min = 1, advanced)]
    timeout_seconds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Security {
    #[choice(label = "STARTTLS")]
    Starttls,
    #[choice(label = "TLS")]
    Tls,
    #[choice(label = "None: not even the password is encrypted")]
    None,
}

impl Smtp {
    pub fn server(&self, context: &Context) -> Result<Server, SettingError> {
        let usual_port = match self.security {
            Security::Starttls => 587,
            Security::Tls => 465,
            Security::None => 25,
        };
        // Servers take a full domain name or an address, and may refuse a bare host name.
        let own_name = &context.environment.facts.host_name;
        let is_domain = own_name.contains('.') && url::Host::parse(own_name).is_ok();
        Ok(Server {
            host: self.host.trim().to_owned(),
            port: self.port.unwrap_or(usual_port),
            security: self.security,
            tls: self.tls.clone(),
            hello: if is_domain { ClientId::Domain(own_name.clone()) } else { ClientId::default() },
            login: (!self.user.is_empty()).then(|| (self.user.as_str(), self.password.expose()).into()),
            from: mailbox(&self.from).map_err(|problem| SettingError::new("from", problem))?,
            timeout: Duration::from_secs(self.timeout_seconds.into()),
        })
    }
}

impl ConnectionType for Smtp {
    const TYPE: &'static str = "smtp";
    const LABEL: &'static str = "SMTP";
    const CONTENTS: &'static str = "Senders";

    fn test(&self, context: &Context) -> Result<String, SettingError> {
        let server = self.server(context)?;
        let name = Waiter::until_stop(context).wait(server.verify())??;
        Ok(format!("{name}, which takes mail from {}", server.from.email))
    }

    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError> {
        self.test(context)?;
        Ok(std::iter::once(vec![self.from.clone()]).take(limit).collect())
    }

    fn reader(item: &[String]) -> Stage {
        crate::text::name_only(item)
    }
}
