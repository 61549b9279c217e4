//! A small client for the hub's REST API.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use millrace_protocol::ticket::Ticket;
use millrace_protocol::{API, ApiError, Page};
use reqwest::{Method, RequestBuilder, Response, StatusCode, header};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use crate::output::{self, BadUsage, InvalidPipeline};

const TIMEOUT: Duration = Duration::from_secs(60);
/// For a request that deals with thousands of jobs, one at a time.
pub const LONG_TIMEOUT: Duration = Duration::from_secs(3600);
const PAGE_SIZE: usize = 500;
const TOKEN_REMEDY: &str =
    "set MILLRACE_TOKEN to an API token, such as the content of admin.token in the hub's data folder";

pub struct Client {
    http: reqwest::Client,
    url: Url,
    token: String,
    is_engine: bool,
}

impl Client {
    pub fn new(url: Url, token: Option<String>) -> Result<Self> {
        let token = token.ok_or_else(|| BadUsage(format!("this command calls a hub; {TOKEN_REMEDY}")))?;
        let http = reqwest::Client::builder().timeout(TIMEOUT);
        let is_local = matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
        let http = if is_local { http.no_proxy() } else { http }.build()?;
        Ok(Self { http, url, token: token.trim().to_owned(), is_engine: false })
    }

    pub fn of_engine(ticket: Ticket) -> Result<Self> {
        Ok(Self { is_engine: true, ..Self::new(ticket.url.parse()?, Some(ticket.token))? })
    }

    /// Each step of the path is escaped, so an id stays one step.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut steps) = url.path_segments_mut() {
            steps.pop_if_empty().extend(API.split('/').skip(1)).extend(path);
        }
        self.http.request(method, url).bearer_auth(&self.token)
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
            match self.is_engine {
                true => anyhow!("cannot reach the engine at {url}: {cause}; start it, or mend its --public-url"),
                false => {
                    anyhow!("cannot reach the hub at {url}: {cause}; start it, or set MILLRACE_URL to its address")
                }
            }
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let ApiError { code, message, verdict, field } =
            response.json().await.ok().with_context(|| self.not_a_hub(status))?;
        Err(match verdict.filter(|_| code == "invalid_pipeline") {
            Some(verdict) => InvalidPipeline { message, verdict: *verdict }.into(),
            None if status == StatusCode::UNAUTHORIZED && !self.is_engine => {
                anyhow!("the hub does not know this token; {TOKEN_REMEDY}")
            }
            None => match field {
                Some(field) => anyhow!("{field}: {message}"),
                None => anyhow!(message),
            },
        })
    }

    fn not_a_hub(&self, status: StatusCode) -> String {
        let (peer, setting) = if self.is_engine { ("engine", "its --public-url") } else { ("hub", "MILLRACE_URL") };
        format!("{} answered {status}, but not as a Millrace {peer} does; check {setting}", self.url)
    }
}
