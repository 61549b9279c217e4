//! Which hub a command calls, and as whom.

use anyhow::Result;
use clap::Args;
use url::Url;

use super::Client;
use super::login::stored::Logins;
use crate::serve::{DEFAULT_HUB_URL, http_url};

pub(super) const TOKEN_VARIABLE: &str = "MILLRACE_TOKEN";

#[derive(Args)]
pub struct HubOptions {
    #[command(flatten)]
    url: HubUrl,
    /// An API token, such as the one in the hub's admin.token [default: that of `millrace login`]
    #[arg(long, global = true, env = TOKEN_VARIABLE, hide_env_values = true)]
    token: Option<String>,
}

#[derive(Args)]
pub(super) struct HubUrl {
    /// The hub's address [default: that of `millrace login`, or else the one of `millrace up`]
    #[arg(long, global = true, env = "MILLRACE_URL", value_parser = http_url)]
    url: Option<Url>,
}

impl HubOptions {
    /// A token that is given never goes to the hub of a stored login, nor a stored token to any other hub.
    pub fn client(&self) -> Result<Client> {
        if self.token.is_some() {
            return Client::new(self.url.or(None), self.token.clone());
        }
        let logins = Logins::load()?;
        let url = self.url.or(logins.current());
        let token = logins.of(&url).map(|login| login.token.clone());
        Client::new(url, token)
    }
}

impl HubUrl {
    pub fn or(&self, stored: Option<Url>) -> Url {
        self.url.clone().or(stored).unwrap_or_else(|| DEFAULT_HUB_URL.parse().expect("it is a URL"))
    }
}
