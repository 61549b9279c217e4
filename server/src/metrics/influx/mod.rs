//! History in InfluxDB, through the API of its version 1, which version 2 also serves.

mod language;

use std::error::Error;
use std::time::Duration;

use reqwest::{Client, RequestBuilder, StatusCode, header};
use serde_json::json;
use url::Url;

use self::language::Answer;
use super::archive::{Fault, Row, Wanted};
use super::backlog::Batch;
use crate::StartError;

const CONNECTING: Duration = Duration::from_secs(3);
const WRITING: Duration = Duration::from_secs(8);
const READING: Duration = Duration::from_secs(20);
/// Of a database that the hub creates.
const RETENTION: &str = "90d";
const MAX_QUOTED_CHARS: usize = 200;

#[derive(Clone)]
pub struct InfluxConfig {
    /// An `http` or `https` URL.
    pub url: Url,
    /// Created if it is missing and the login may do that.
    pub database: String,
    pub login: Option<InfluxLogin>,
}

#[derive(Clone)]
pub enum InfluxLogin {
    Password { user: String, password: String },
    Token(String),
}

pub struct Influx {
    config: InfluxConfig,
    hub_name: String,
    http: Client,
}

/// What InfluxDB answered, if it was not a success.
type Refusal = (StatusCode, Answer);

impl Influx {
    pub fn new(config: InfluxConfig, hub_name: &str) -> Result<Self, StartError> {
        // A login must not reach a proxy, or wherever a redirect leads, by accident.
        let builder = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        // Without TLS, the machine need have no certificates.
        let builder = if config.url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        let http =
            builder.connect_timeout(CONNECTING).build().map_err(|error| StartError::Influx(root_cause(&error)))?;
        Ok(Self { config, hub_name: hub_name.to_owned(), http })
    }

    /// A point that is sent again replaces itself, so a retry counts nothing twice.
    pub async fn write(&self, batch: &Batch) -> Result<(), Fault> {
        let lines = language::lines(batch.fine.iter().chain(&batch.rollups), &self.hub_name);
        let write =
            async || send(self.request("write", WRITING).query(&[("precision", "ms")]).body(lines.clone())).await;
        let mut written = write().await?;
        if matches!(written, Err((StatusCode::NOT_FOUND, _))) && self.create_database().await {
            written = write().await?;
        }
        written.map(drop).map_err(|refusal| self.explain(refusal))
    }

    pub async fn read(&self, wanted: &Wanted<'_>) -> Result<Vec<Row>, Fault> {
        let (statements, topics) = language::select(wanted);
        let parameters = json!({"organization": wanted.actor.organization, "subject": wanted.subject}).to_string();
        let query = [("q", statements.as_str()), ("params", &parameters), ("epoch", "ms")];
        let answer = send(self.request("query", READING).query(&query)).await?;
        match answer {
            // The first write creates it, and says so if it cannot.
            Err((_, answer)) if answer.error().is_some_and(|error| error.starts_with("database not found")) => {
                Ok(Vec::new())
            }
            answer => Ok(answer.map_err(|refusal| self.explain(refusal))?.rows(&topics)),
        }
    }

    async fn create_database(&self) -> bool {
        let name = language::identifier(&self.config.database);
        let statement = format!("CREATE DATABASE {name} WITH DURATION {RETENTION}");
        matches!(send(self.request("query", WRITING).query(&[("q", statement)])).await, Ok(Ok(_)))
    }

    fn request(&self, route: &str, limit: Duration) -> RequestBuilder {
        let url = format!("{}/{route}", self.config.url.as_str().trim_end_matches('/'));
        let request = self.http.post(url).timeout(limit).query(&[("db", &self.config.database)]);
        match &self.config.login {
            Some(InfluxLogin::Password { user, password }) => request.basic_auth(user, Some(password)),
            Some(InfluxLogin::Token(token)) => request.header(header::AUTHORIZATION, format!("Token {token}")),
            None => request,
        }
    }

    fn explain(&self, (status, answer): Refusal) -> Fault {
        let said: String = answer.error().unwrap_or("no reason given").chars().take(MAX_QUOTED_CHARS).collect();
        let message = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                format!("InfluxDB refuses the hub's login ({said}). Check its user and password, or its token.")
            }
            StatusCode::NOT_FOUND => format!(
                "InfluxDB has no database “{}”, and the hub could not create it. Check the address, or create it.",
                self.config.database
            ),
            _ => format!("InfluxDB answered {} ({said}).", status.as_u16()),
        };
        Fault { message, is_final: matches!(status.as_u16(), 400 | 413 | 422) }
    }
}

/// The outer error is for no answer at all.
async fn send(request: RequestBuilder) -> Result<Result<Answer, Refusal>, Fault> {
    let silence = |error: reqwest::Error| {
        // The URL may hold a password.
        let message = format!("InfluxDB does not answer: {}.", root_cause(&error.without_url()));
        Fault { message, is_final: false }
    };
    let response = request.send().await.map_err(silence)?;
    let (status, body) = (response.status(), response.bytes().await.map_err(silence)?);
    Ok(match serde_json::from_slice::<Answer>(&body) {
        Ok(answer) if status.is_success() && answer.error().is_none() => Ok(answer),
        Err(_) if status == StatusCode::NO_CONTENT => Ok(Answer::default()),
        answer => Err((status, answer.unwrap_or_default())),
    })
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
