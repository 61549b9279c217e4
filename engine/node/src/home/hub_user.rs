//! The user of the hub in whose name the engine publishes and downloads. The engine's own token opens none of that.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use axum::http::{Method, StatusCode, header};
use millrace_protocol::{ApiError, CreatedToken, HUB_SIGN_IN, HubSignIn, NewToken, SignIn, TokenKind, User};
use reqwest::{RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::disk;
use crate::api::Refusal;
use crate::link::Hubs;
use crate::{Engine, lock};

const TIMEOUT: Duration = Duration::from_secs(30);

pub struct HubUser {
    path: PathBuf,
    pass: Mutex<Option<Pass>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Pass {
    /// The token goes to no other.
    hub: String,
    email: String,
    token: String,
    /// The token's id if the engine made it, and so is to revoke it.
    made: Option<String>,
}

impl HubUser {
    pub(super) fn open(data_dir: &Path) -> io::Result<Self> {
        let path = data_dir.join("hub-user.json");
        Ok(Self { pass: Mutex::new(disk::load(&path)?), path })
    }

    fn keep(&self, pass: Option<Pass>) -> io::Result<()> {
        disk::store(&self.path, &pass).map(|()| *lock(&self.pass) = pass)
    }
}

impl Engine {
    /// Their email address.
    pub(crate) fn hub_user(&self) -> Option<String> {
        self.pass().map(|pass| pass.email)
    }

    pub(crate) async fn sign_in_to_hub(&self, credentials: HubSignIn) -> Result<(), Refusal> {
        let hub = self.registered()?.current().to_string();
        let (token, made) = match credentials {
            HubSignIn::Token { token } => (token.trim().to_owned(), None),
            HubSignIn::Password { email, password } => {
                let CreatedToken { id, token } = self.make_token(&SignIn { email, password }).await?;
                (token, Some(id))
            }
        };
        let user: User = answer(self.to_hub(Method::GET, &["session"])?.bearer_auth(&token)).await?;
        self.sign_out_of_hub().await?;
        Ok(self.home.hub_user.keep(Some(Pass { hub, email: user.email, token, made }))?)
    }

    pub(crate) async fn sign_out_of_hub(&self) -> Result<(), Refusal> {
        if let Some(made) = self.pass().and_then(|pass| pass.made) {
            // If the hub is away, its user can still revoke the token there.
            let _ = send(self.as_hub_user(Method::DELETE, &["tokens", &made])?).await;
        }
        Ok(self.home.hub_user.keep(None)?)
    }

    pub(crate) fn as_hub_user(&self, method: Method, path: &[&str]) -> Result<RequestBuilder, Refusal> {
        let request = self.to_hub(method, path)?;
        let message = "Sign in to the hub first: on the engine's Home page, or with `millrace local login`.";
        let pass = self.pass().ok_or_else(|| Refusal::new(StatusCode::CONFLICT, HUB_SIGN_IN, message))?;
        Ok(request.bearer_auth(pass.token))
    }

    async fn make_token(&self, credentials: &SignIn) -> Result<CreatedToken, Refusal> {
        let signed_in = send(self.to_hub(Method::POST, &["session"])?.json(credentials)).await?;
        let cookies = signed_in.headers().get_all(header::SET_COOKIE).into_iter();
        let cookies: Vec<_> = cookies.filter_map(|cookie| cookie.to_str().ok()?.split(';').next()).collect();
        let in_session =
            |method, path| self.to_hub(method, &[path]).map(|it| it.header(header::COOKIE, cookies.join("; ")));
        let name = format!("Engine {}", self.profile.borrow().name);
        let new = NewToken { name, kind: TokenKind::Api, days: None };
        let made = answer(in_session(Method::POST, "tokens")?.json(&new)).await;
        let _ = send(in_session(Method::DELETE, "session")?).await;
        made
    }

    fn pass(&self) -> Option<Pass> {
        lock(&self.home.hub_user.pass)
            .clone()
            .filter(|pass| self.hubs.as_ref().is_some_and(|hubs| hubs.have(&pass.hub)))
    }

    fn to_hub(&self, method: Method, path: &[&str]) -> Result<RequestBuilder, Refusal> {
        let steps =
            path.iter().flat_map(|step| ["/"].into_iter().chain(url::form_urlencoded::byte_serialize(step.as_bytes())));
        Ok(self.http.request(method, self.registered()?.route(&steps.collect::<String>())).timeout(TIMEOUT))
    }

    fn registered(&self) -> Result<&Hubs, Refusal> {
        let message =
            "This engine is not registered with a hub. Start it with --hub and --token, or export the pipeline.";
        self.hubs.as_ref().ok_or_else(|| Refusal::conflict(message))
    }
}

pub async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Refusal> {
    send(request).await?.json().await.map_err(no_answer)
}

async fn send(request: RequestBuilder) -> Result<Response, Refusal> {
    let response = request.send().await.map_err(no_answer)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let error: ApiError = response.json().await.map_err(no_answer)?;
    Err(match status {
        // Passed on as it is, it would say that the session with the engine has ended.
        StatusCode::UNAUTHORIZED => {
            Refusal::new(StatusCode::CONFLICT, HUB_SIGN_IN, format!("The hub refused the sign-in. {}", error.message))
        }
        _ => Refusal::relayed(status, error),
    })
}

fn no_answer(error: reqwest::Error) -> Refusal {
    let message = format!("The hub does not answer this engine: {}. Try again once it is back.", error.without_url());
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
}
