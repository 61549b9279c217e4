//! `millrace login`, `logout` and `whoami`.

pub mod prompt;
pub(super) mod stored;

use anyhow::{Context, Result};
use clap::Args;
use millrace_protocol::{CreatedToken, MAX_TOKEN_DAYS, NewToken, SignIn, TokenKind, User};
use reqwest::Method;
use serde_json::json;
use url::Url;

use self::stored::{Logins, address};
use super::client::{UnknownToken, is_local};
use super::options::{HubUrl, TOKEN_VARIABLE};
use super::{Client, HubOptions};
use crate::{Exit, output};

#[derive(Args)]
pub struct Login {
    #[command(flatten)]
    hub: HubUrl,
    /// Your e-mail address; the password is asked for, or read from standard input
    #[arg(long, value_name = "ADDRESS")]
    email: Option<String>,
    /// Read an API token from standard input instead, as with single sign-on. It is used once, and not stored
    #[arg(long, conflicts_with = "email")]
    with_token: bool,
    /// For how many days the login works
    #[arg(long, value_name = "N", default_value_t = 90, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_TOKEN_DAYS)))]
    days: u32,
    /// Print the user as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Logout {
    #[command(flatten)]
    hub: HubUrl,
    /// Only forget the token, as for a hub that is gone
    #[arg(long)]
    forget: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct WhoAmI {
    #[command(flatten)]
    hub: HubOptions,
    /// Print the user as JSON
    #[arg(long)]
    json: bool,
}

impl Login {
    pub async fn run(self) -> Result<Exit> {
        let mut logins = Logins::load()?;
        let url = self.hub.or(logins.current());
        output::note(format_args!("Logging in to {}.", address(&url)));
        if url.scheme() == "http" && !is_local(&url) {
            output::note("warning: this address is not HTTPS, so anybody on the way can read what is sent");
        }
        let CreatedToken { id, token } = self.issue_token(&url).await?;
        let hub = Client::new(url.clone(), Some(token.clone()))?;
        let earlier = logins.insert(&url, stored::Login { id: id.clone(), token });
        if let Err(error) = logins.save() {
            let _ = revoke(&hub, &id).await;
            return Err(error);
        }
        if let Some(earlier) = earlier
            && let Err(error) = revoke(&Client::new(url, Some(earlier.token))?, &earlier.id).await
        {
            output::note(format_args!("warning: the token of the earlier login was not revoked: {error:#}"));
        }
        if std::env::var_os(TOKEN_VARIABLE).is_some() {
            output::note(format_args!("warning: {TOKEN_VARIABLE} is set, and commands use it instead of this login"));
        }
        introduce(&hub, self.json).await
    }

    /// A login always has a token of its own, so that `logout` revokes nothing that is in use elsewhere.
    async fn issue_token(&self, url: &Url) -> Result<CreatedToken> {
        let name = format!("millrace login on {}", gethostname::gethostname().to_string_lossy());
        let new = NewToken { name, kind: TokenKind::Api, days: Some(self.days) };
        let issue = async |hub: &Client| hub.send(hub.request(Method::POST, &["tokens"]).json(&new)).await;
        if self.with_token {
            let issued = issue(&Client::new(url.clone(), Some(prompt::secret("Token")?))?).await;
            return issued.map_err(|error| match error.is::<UnknownToken>() {
                true => anyhow::anyhow!("the hub does not know this token; it may have expired or been revoked"),
                false => error,
            });
        }
        let email = self.email.clone().map_or_else(prompt::email, Ok)?;
        let session = Client::signed_in(url.clone(), &SignIn { email, password: prompt::secret("Password")? }).await?;
        let issued = issue(&session).await;
        // Nobody else has its cookie, so a session that is not ended here merely lapses.
        let _ = session.succeed(session.request(Method::DELETE, &["session"])).await;
        issued
    }
}

impl Logout {
    pub async fn run(self) -> Result<Exit> {
        let mut logins = Logins::load()?;
        let url = self.hub.or(logins.current());
        let shown = address(&url);
        let login = logins.remove(&url).with_context(|| format!("you are not logged in to {shown}"))?;
        if !self.forget {
            let revoked = revoke(&Client::new(url, Some(login.token))?, &login.id).await;
            revoked.context("the login is kept, since its token was not revoked (--forget drops it anyway)")?;
        }
        logins.save()?;
        let fate = if self.forget { "Its token works until it expires or is revoked" } else { "Its token is revoked" };
        output::either(
            self.json,
            &json!({"url": shown, "revoked": !self.forget}),
            format!("Logged out of {shown}. {fate}."),
        )?;
        Ok(Exit::Done)
    }
}

impl WhoAmI {
    pub async fn run(self) -> Result<Exit> {
        introduce(&self.hub.client()?, self.json).await
    }
}

async fn introduce(hub: &Client, json: bool) -> Result<Exit> {
    let user: User = hub.get(&["session"]).await?;
    let (url, mut described) = (address(hub.url()), json!(user));
    described["url"] = json!(url);
    let email = if user.email.is_empty() { String::new() } else { format!(" <{}>", user.email) };
    let roles: Vec<_> = user.roles.iter().map(|role| role.label()).collect();
    let roles = if roles.is_empty() { "none".to_owned() } else { roles.join(", ") };
    let text = format!("{}{email}\n  hub: {url}\n  organization: {}\n  roles: {roles}", user.name, user.organization);
    output::either(json, &described, text)?;
    Ok(Exit::Done)
}

/// Has a token revoke itself. One that works no more needs nothing done.
async fn revoke(hub: &Client, id: &str) -> Result<()> {
    match hub.succeed(hub.request(Method::DELETE, &["tokens", id])).await {
        Err(error) if !error.is::<UnknownToken>() => Err(error),
        _ => Ok(()),
    }
}
