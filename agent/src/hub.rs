//! Calling the hubs, as an agent and as a Pod that enrols.

use std::time::Duration;

use millrace_protocol::{API, AgentOrders, AgentReport, ApiError, CreatedToken, Enrolment};
use reqwest::StatusCode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::sleep;
use url::Url;

use crate::{AgentError, PAUSE};

const PATIENCE: Duration = Duration::from_secs(10);

pub enum Failure {
    /// It is logged, and the next call goes to the next hub.
    Passing,
    /// Trying again will not help.
    Refused(String),
}

pub struct Hubs {
    http: reqwest::Client,
    /// The one in use comes first.
    urls: Vec<Url>,
    token: String,
    has_warned: bool,
}

/// Trades a deployment's token for an engine token, waiting for a hub for as long as it takes.
pub async fn enrol(hubs: Vec<Url>, token: String, pod: String) -> Result<String, AgentError> {
    let (mut hubs, enrolment) = (Hubs::new(hubs, token)?, Enrolment { pod });
    loop {
        match hubs.post::<CreatedToken>("/enrolment", &enrolment).await {
            Ok(created) => return Ok(created.token),
            Err(Failure::Refused(reason)) => return Err(AgentError::Refused(reason)),
            Err(Failure::Passing) => sleep(PAUSE).await,
        }
    }
}

impl Hubs {
    pub fn new(urls: Vec<Url>, token: String) -> Result<Self, AgentError> {
        if urls.is_empty() {
            return Err(AgentError::NoHub);
        }
        // As with an engine's link, a token must not reach a proxy by accident.
        let http = reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().map_err(AgentError::Client)?;
        Ok(Self { http, urls, token, has_warned: false })
    }

    pub async fn sync(&mut self, report: &AgentReport) -> Result<AgentOrders, Failure> {
        self.post("/agent-sync", report).await
    }

    async fn post<T: DeserializeOwned>(&mut self, path: &str, body: &impl Serialize) -> Result<T, Failure> {
        let reason = match self.exchange(path, body).await {
            Ok(Ok(answer)) => {
                self.has_warned = false;
                return Ok(answer);
            }
            Ok(Err((StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, refusal))) => {
                return Err(Failure::Refused(refusal.message));
            }
            Ok(Err((_, refusal))) => refusal.message,
            Err(error) => crate::cluster::root_cause(&error),
        };
        if !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!(hub = %self.urls[0], reason, "cannot use the hub; trying again");
        }
        self.urls.rotate_left(1);
        Err(Failure::Passing)
    }

    /// A refusal counts only if it is in a hub's words, and not a proxy's.
    async fn exchange<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> reqwest::Result<Result<T, (StatusCode, ApiError)>> {
        let url = format!("{}{API}{path}", self.urls[0].as_str().trim_end_matches('/'));
        let response = self.http.post(url).bearer_auth(&self.token).json(body).send().await?;
        let status = response.status();
        Ok(if status.is_success() { Ok(response.json().await?) } else { Err((status, response.json().await?)) })
    }
}
