//! Requests to a cluster, by way of whichever of its nodes answers.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use millrace_connect::{Backoff, http};
use millrace_stage::{Json, SettingError, StageError};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;

const MAX_BODY_MIB: usize = 256;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_mins(2);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*').remove(b',');

/// Cheap to clone.
#[derive(Clone)]
pub struct Client {
    /// It adds the login to each request.
    pub http: reqwest::Client,
    /// Each without a slash at its end.
    pub nodes: Arc<[String]>,
    /// The one that is used until it fails.
    pub node: Arc<AtomicUsize>,
    pub retries: u32,
    /// The setting to blame for a refused login.
    pub login_field: &'static str,
}

pub struct Request<'a> {
    pub method: Method,
    pub path: String,
    pub query: &'a [(String, String)],
    pub body: Bytes,
}

#[derive(Debug)]
pub enum Failure {
    Unreachable(String),
    TooLarge,
    /// The reason may quote a document.
    Refused {
        status: u16,
        kind: String,
        reason: String,
        retry_after: Option<Duration>,
    },
}

impl Request<'_> {
    pub fn get(path: impl Into<String>) -> Self {
        Self { method: Method::GET, path: path.into(), query: &[], body: Bytes::new() }
    }

    pub fn post(path: impl Into<String>, body: impl Into<Bytes>) -> Self {
        Self { method: Method::POST, path: path.into(), query: &[], body: body.into() }
    }
}

impl Client {
    pub fn waits(&self) -> Backoff {
        Backoff::new(FIRST_WAIT, self.retries)
    }

    /// Sends it again while the cluster is busy or does not answer.
    pub async fn send(&self, request: &Request<'_>) -> Result<Vec<u8>, Failure> {
        let mut waits = self.waits();
        loop {
            match (self.ask_any_node(request).await, waits.next()) {
                (Err(failure), Some(wait)) if failure.may_pass() => {
                    let asked = if let Failure::Refused { retry_after, .. } = failure { retry_after } else { None };
                    tokio::time::sleep(wait.max(asked.unwrap_or_default().min(LONGEST_WAIT))).await;
                }
                (outcome, _) => return outcome,
            }
        }
    }

    pub async fn ask_any_node(&self, request: &Request<'_>) -> Result<Vec<u8>, Failure> {
        for _ in 1..self.nodes.len() {
            match self.send_once(request).await {
                Err(Failure::Unreachable(_)) => {}
                outcome => return outcome,
            }
        }
        self.send_once(request).await
    }

    pub async fn send_once(&self, request: &Request<'_>) -> Result<Vec<u8>, Failure> {
        let unreachable = |error| {
            self.node.fetch_add(1, Relaxed);
            Failure::Unreachable(http::cause(error))
        };
        let url = format!("{}/{}", self.nodes[self.node.load(Relaxed) % self.nodes.len()], request.path);
        let mut builder = self.http.request(request.method.clone(), url).query(request.query);
        if !request.body.is_empty() {
            let kind = if request.path.starts_with("_bulk") { "application/x-ndjson" } else { "application/json" };
            builder = builder.header(CONTENT_TYPE, kind).body(request.body.clone());
        }
        let (mut response, mut body) = (builder.send().await.map_err(unreachable)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if body.len() + chunk.len() > MAX_BODY_MIB << 20 {
                return Err(Failure::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        if response.status().is_success() {
            return Ok(body);
        }
        let (kind, reason) = explain(&serde_json::from_slice::<Json>(&body).unwrap_or_default()["error"]);
        let (status, retry_after) = (response.status().as_u16(), http::retry_after(response.headers()));
        Err(Failure::Refused { status, kind, reason, retry_after })
    }

    /// Against the connection's setting that is at fault, or else against `field`.
    pub fn blame(&self, failure: &Failure, field: &str) -> SettingError {
        let (field, code) = match failure {
            Failure::Unreachable(_) => ("url", "ELASTICSEARCH_43"),
            Failure::Refused { status: 401, .. } => (self.login_field, "ELASTICSEARCH_47"),
            Failure::Refused { status: 403, .. } => (self.login_field, "ELASTICSEARCH_48"),
            _ => (field, "ELASTICSEARCH_45"),
        };
        SettingError::new(field, format!("{failure}. {}", failure.reason()).trim_end()).with_code(code)
    }
}

/// The type of an error in an answer, and all that it says.
pub fn explain(error: &Json) -> (String, String) {
    let error = Some(&error["root_cause"][0]).filter(|cause| cause.is_object()).unwrap_or(error);
    let causes = std::iter::successors(Some(error), |error| error.get("caused_by"));
    let reasons: Vec<_> = causes.filter_map(|cause| cause["reason"].as_str().or(cause.as_str())).collect();
    (error["type"].as_str().unwrap_or_default().to_owned(), reasons.join(": "))
}

pub fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|_| Failure::strange())
}

/// As a part of a path.
pub fn encoded(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}

impl Failure {
    pub fn strange() -> Self {
        Self::Unreachable("what answers does not speak its protocol".to_owned())
    }

    pub fn status(&self) -> u16 {
        if let Self::Refused { status, .. } = self { *status } else { 0 }
    }

    pub fn kind(&self) -> &str {
        if let Self::Refused { kind, .. } = self { kind } else { "" }
    }

    pub fn reason(&self) -> &str {
        if let Self::Refused { reason, .. } = self { reason } else { "" }
    }

    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Unreachable(_)) || matches!(self.status(), 408 | 429 | 500..)
    }

    /// `what` could not be done.
    pub fn ending_run(&self, code: &'static str, what: &str) -> StageError {
        StageError::new(code, format!("{what}. {self}.")).with_detail(self.reason())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(cause) => write!(f, "The cluster cannot be reached: {cause}"),
            Self::TooLarge => write!(f, "The cluster's answer has over {MAX_BODY_MIB} MiB. Lower the batch size"),
            Self::Refused { status, kind, .. } => {
                f.write_str(format!("The cluster answers {status} {kind}").trim_end())
            }
        }
    }
}
