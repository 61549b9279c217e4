//! A small client for the hub's REST API.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use millrace_protocol::ticket::Ticket;
use millrace_protocol::{API, ApiError, Page, SignIn};
use reqwest::{Method, RequestBuilder, Response, StatusCode, header, redirect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use crate::output::{self, BadUsage, InvalidPipeline};

const TIMEOUT: Duration = Duration::from_secs(60);
/// For a request that deals with thousands of jobs, one at a time.
pub const LONG_TIMEOUT: Duration = Duration::from_secs(3600);
const PAGE_SIZE: usize = 500;
const TOKEN_REMEDY: &str = "run `millrace login`, or set MILLRACE_TOKEN to an API token, \
    such as the content of admin.token in the hub's data folder";

pub struct Client {
    http: reqwest::Client,
    url: Url,
    proof: Proof,
}

enum Proof {
    None,
    Token(String),
    /// For an engine.
    Ticket(String),
    Cookie(String),
}

#[derive(Debug, thiserror::Error)]
#[error("the hub does not know this token, or it has expired; {TOKEN_REMEDY}")]
pub struct UnknownToken;

/// A failure that may pass, as while a hub restarts.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreachable(String);

pub fn is_local(url: &Url) -> bool {
    matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"))
}

impl Client {
    pub fn new(url: Url, token: Option<String>) -> Result<Self> {
        let token = token.ok_or_else(|| BadUsage(format!("this command calls the hub at {url}; {TOKEN_REMEDY}")))?;
        Self::with(url, Proof::Token(token.trim().to_owned()))
    }

    pub fn of_engine(ticket: Ticket) -> Result<Self> {
        Self::with(ticket.url.parse()?, Proof::Ticket(ticket.token))
    }

    /// Opens a session, as the browser does.
    pub async fn signed_in(url: Url, attempt: &SignIn) -> Result<Self> {
        let stranger = Self::with(url, Proof::None)?;
        let answer = stranger.succeed(stranger.request(Method::POST, &["session"]).json(attempt)).await?;
        let cookies = answer.headers().get_all(header::SET_COOKIE).iter();
        let cookies: Vec<_> = cookies.filter_map(|cookie| cookie.to_str().ok()?.split(';').next()).collect();
        ensure!(!cookies.is_empty(), stranger.not_a_hub(answer.status()));
        Ok(Self { proof: Proof::Cookie(cookies.join("; ")), ..stranger })
    }

    fn with(url: Url, proof: Proof) -> Result<Self> {
        // A redirect could take a password, or a pipeline's secrets, to an address that nobody gave.
        let http = reqwest::Client::builder().timeout(TIMEOUT).redirect(redirect::Policy::none());
        let http = if is_local(&url) { http.no_proxy() } else { http }.build()?;
        Ok(Self { http, url, proof })
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Each step of the path is escaped, so an id stays one step.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut steps) = url.path_segments_mut() {
            steps.pop_if_empty().extend(API.split('/').skip(1)).extend(path);
        }
        let request = self.http.request(method, url);
        match &self.proof {
            Proof::None => request,
            Proof::Token(token) | Proof::Ticket(token) => request.bearer_auth(token),
            Proof::Cookie(cookie) => request.header(header::COOKIE, cookie),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        self.send(self.request(Method::GET, path)).await
    }

    /// Sends a file's bytes.
    pub fn upload(&self, path: &[&str], bytes: Vec<u8>) -> RequestBuilder {
        self.request(Method::POST, path).header(header::CONTENT_TYPE, "application/octet-stream").body(bytes)
    }

    /// Writes the answer to a file, and says so.
    pub async fn download(&self, request: RequestBuilder, path: &Path, json: bool) -> Result<()> {
        let file = self.succeed(request).await?.bytes().await?;
        std::fs::write(path, file).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(output::either(json, &json!({"file": path.to_string_lossy()}), format!("Wrote {}.", path.display()))?)
    }

    /// Every page of a list.
    pub async fn list<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Vec<T>> {
        self.list_where(path, &()).await
    }

    /// Every page of what `filters` keep.
    pub async fn list_where<T: DeserializeOwned>(&self, path: &[&str], filters: &impl Serialize) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            let request = self.request(Method::GET, path).query(filters);
            let page: Page<T> = self.send(request.query(&[("offset", items.len()), ("limit", PAGE_SIZE)])).await?;
            let is_last = page.items.is_empty() || (items.len() + page.items.len()) as u64 >= page.total;
            items.extend(page.items);
            if is_last {
                return Ok(items);
            }
        }
    }

    pub async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let response = self.succeed(request).await?;
        let status = response.status();
        response.json().await.ok().with_context(|| self.not_a_hub(status))
    }

    /// The answer, unless it is a refusal.
    pub async fn succeed(&self, request: RequestBuilder) -> Result<Response> {
        let url = &self.url;
        let response = request.send().await.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            Unreachable(match self.proof {
                Proof::Ticket(_) => {
                    format!("cannot reach the engine at {url}: {cause}; start it, or mend its --public-url")
                }
                _ => format!("cannot reach the hub at {url}: {cause}; start it, or set MILLRACE_URL to its address"),
            })
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let Ok(ApiError { code, message, verdict, field }) = response.json().await else {
            // A proxy answers so for a hub that is down.
            let message = self.not_a_hub(status);
            return Err(if status.is_server_error() { Unreachable(message).into() } else { anyhow!(message) });
        };
        Err(match verdict.filter(|_| code == "invalid_pipeline") {
            Some(verdict) => InvalidPipeline { message, verdict: *verdict }.into(),
            None if status == StatusCode::UNAUTHORIZED && matches!(self.proof, Proof::Token(_)) => UnknownToken.into(),
            None => match field {
                Some(field) => anyhow!("{field}: {message}"),
                None => anyhow!(message),
            },
        })
    }

    fn not_a_hub(&self, status: StatusCode) -> String {
        let (peer, setting) = match self.proof {
            Proof::Ticket(_) => ("engine", "its --public-url"),
            _ => ("hub", "MILLRACE_URL"),
        };
        format!("{} answered {status}, but not as a Millrace {peer} does; check {setting}", self.url)
    }
}
