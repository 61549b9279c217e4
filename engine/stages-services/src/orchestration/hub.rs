//! The hub's REST API.

use millrace_connect::{Abandoned, Backoff, Waiter, http};
use millrace_protocol::{API, ApiError, MAX_DOCUMENT_BYTES, Page, User};
use millrace_stage::{SettingError, StageError};
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::trouble::Trouble;
use crate::web::{self, Site};

const CODE: &str = "START_JOB_01";
const PAGE_SIZE: usize = 500;

pub struct Hub {
    pub site: Site,
    pub authorization: HeaderValue,
    pub waiter: Waiter,
    pub backoff: Backoff,
}

pub enum Fault {
    /// There is no such thing, or none that the token may see.
    Missing,
    /// The hub will not do it. Its reason may quote a record.
    Refused(String),
    /// It may do it later.
    Outage(Trouble),
    /// Nothing will work until a setting is mended.
    Unusable(Trouble),
    Abandoned,
}

pub type Called<T> = Result<T, Fault>;

impl Hub {
    pub fn user(&self) -> Result<User, SettingError> {
        self.get(&["session"]).map_err(|fault| match fault {
            Fault::Missing => self.stranger().into(),
            other => other.blaming("token"),
        })
    }

    pub fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Called<T> {
        self.send(self.request(Method::GET, path)?)
    }

    pub fn find<T: DeserializeOwned>(&self, path: &[&str]) -> Called<Option<T>> {
        match self.get(path) {
            Err(Fault::Missing) => Ok(None),
            found => found.map(Some),
        }
    }

    pub fn call<T: DeserializeOwned>(&self, method: Method, path: &[&str], body: &impl Serialize) -> Called<T> {
        self.send(self.request(method, path)?.json(body))
    }

    /// Pages through a list until it has at least `enough`.
    pub fn list<T: DeserializeOwned>(&self, what: &str, query: &[(&str, &str)], enough: usize) -> Called<Vec<T>> {
        let mut items = Vec::new();
        loop {
            let request = self.request(Method::GET, &[what])?.query(query);
            let page: Page<T> = self.send(request.query(&[("offset", items.len()), ("limit", PAGE_SIZE)]))?;
            let is_last = page.items.len() < PAGE_SIZE;
            items.extend(page.items);
            if is_last || items.len() >= enough {
                return Ok(items);
            }
        }
    }

    /// Takes a step again from its beginning after an outage, so it must first look at what has been done.
    pub fn persevere<T>(&self, mut step: impl FnMut() -> Called<T>) -> Called<T> {
        let mut waits = self.backoff.clone();
        loop {
            match (step(), waits.next()) {
                (Err(Fault::Outage(_)), Some(wait)) => self.waiter.pause(wait)?,
                (outcome, _) => return outcome,
            }
        }
    }

    fn request(&self, method: Method, path: &[&str]) -> Called<RequestBuilder> {
        // A URL cannot hold these as steps, and would lead elsewhere without them.
        if path.iter().any(|step| matches!(*step, "" | "." | "..")) {
            return Err(Fault::Missing);
        }
        let steps = API.split('/').skip(1).chain(path.iter().copied());
        Ok(self.site.request(method, steps).header(AUTHORIZATION, &self.authorization))
    }

    fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Called<T> {
        let outage = |cause: String| {
            let message = format!("Cannot reach the hub at {}: {cause}.", self.site.address());
            Fault::Outage(Trouble::new("url", CODE, message))
        };
        let answer = self.waiter.wait(async {
            let response = request.send().await?;
            Ok((response.status(), web::body(response, MAX_DOCUMENT_BYTES).await?))
        })?;
        let (status, body) = answer.map_err(|error| outage(http::cause(error)))?;
        match status {
            // An id such as `queue` leads to another route.
            _ if status.is_success() => serde_json::from_slice(&body).map_err(|_| Fault::Missing),
            _ if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                Err(outage(format!("it answered {status}")))
            }
            _ => Err(match (serde_json::from_slice::<ApiError>(&body), status) {
                (Err(_), _) => Fault::Unusable(self.stranger()),
                (_, StatusCode::UNAUTHORIZED) => {
                    Fault::Unusable(Trouble::new("token", CODE, "The hub does not know this token, or it has expired."))
                }
                (_, StatusCode::NOT_FOUND) => Fault::Missing,
                (Ok(error), _) => Fault::Refused(error.message),
            }),
        }
    }

    fn stranger(&self) -> Trouble {
        Trouble::new("url", CODE, format!("{} does not answer as a Millrace hub does.", self.site.address()))
    }
}

impl Fault {
    /// Why one job or template cannot be dealt with, or else the fault that concerns them all.
    pub fn into_reason(self) -> Result<String, Self> {
        match self {
            Self::Missing => Ok("The hub has none such, or none that the token may see.".to_owned()),
            Self::Refused(reason) => Ok(reason),
            other => Err(other),
        }
    }

    pub fn blaming(self, field: &str) -> SettingError {
        match self.into_reason() {
            Ok(reason) => SettingError::new(field, reason).with_code("START_JOB_07"),
            Err(Self::Outage(trouble) | Self::Unusable(trouble)) => trouble.into(),
            Err(_) => Abandoned.into(),
        }
    }
}

impl From<Abandoned> for Fault {
    fn from(Abandoned: Abandoned) -> Self {
        Self::Abandoned
    }
}

impl From<Fault> for StageError {
    fn from(fault: Fault) -> Self {
        match fault.into_reason() {
            Ok(reason) => Self::new("START_JOB_08", "The hub would not say how a job stands.").with_detail(reason),
            Err(Fault::Outage(trouble) | Fault::Unusable(trouble)) => trouble.into(),
            Err(_) => Abandoned.into(),
        }
    }
}
