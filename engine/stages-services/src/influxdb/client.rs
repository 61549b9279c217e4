//! InfluxDB's HTTP API, in both versions.

use std::time::Duration;

use millrace_connect::{Backoff, http};
use millrace_stage::{Json, Secret, SettingError};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, RequestBuilder, StatusCode};

use super::connection::{Api, Influx};
use super::{Consistency, Target};
use crate::trouble::Trouble;
use crate::web::{self, Site};

const CODE: &str = "influxdb_failed";
const MAX_ANSWER_BYTES: usize = 4 * 1024 * 1024;
/// A longer wait is left to the pipeline's retries.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The most that the 2.x API lists at once.
const BUCKETS_A_PAGE: usize = 100;
const MAX_BUCKETS: usize = 10_000;
/// A status of 400 or 500 can also be about the request as a whole. These words say that it is about points.
const ABOUT_POINTS: [&str; 4] = ["partial write", "unable to parse", "field type conflict", "line protocol"];

pub(super) struct Client {
    site: Site,
    login: Login,
}

enum Login {
    V1 { user: String, password: Secret },
    V2 { organization: String, token: HeaderValue },
}

struct Answer {
    status: StatusCode,
    version: String,
    body: Json,
}

impl Client {
    pub fn new(influx: &Influx) -> Result<Self, SettingError> {
        let login = match influx.api {
            Api::V1 => Login::V1 { user: influx.user.clone(), password: influx.password.clone() },
            Api::V2 => {
                let token = web::authorization("Token", influx.token.expose())?;
                Login::V2 { organization: influx.organization.clone(), token }
            }
        };
        let timeout = Duration::from_secs(influx.timeout_seconds.into());
        Ok(Self { site: Site::new(influx.address()?, &influx.tls, timeout)?, login })
    }

    /// The inner error is InfluxDB's reason for refusing some of the lines. It may have written the others.
    pub async fn write(&self, target: &Target, lines: &str) -> Result<Result<(), String>, Trouble> {
        let answer = self.post_lines(target, lines).await?;
        let is_about_points = match answer.status.as_u16() {
            413 | 422 => true,
            400 => ABOUT_POINTS.iter().any(|words| answer.reason().contains(words)),
            500 => answer.reason().contains("field type conflict"),
            _ => false,
        };
        if is_about_points { Ok(Err(answer.reason())) } else { self.judge(&answer, Some(target)).map(Ok) }
    }

    /// Writes nothing, which takes the same rights as writing something.
    pub async fn try_writing(&self, target: &Target) -> Result<(), Trouble> {
        let answer = self.post_lines(target, "").await?;
        if answer.reason().contains("requires points") { Ok(()) } else { self.judge(&answer, Some(target)) }
    }

    pub async fn create_database(&self, name: &str) -> Result<(), Trouble> {
        let quoted = name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        self.query(&format!("CREATE DATABASE \"{quoted}\"")).await.map(drop)
    }

    /// Those that the login may see, and the server's version.
    pub async fn databases(&self) -> Result<(Vec<String>, String), Trouble> {
        let Login::V2 { organization, .. } = &self.login else {
            let Answer { body, version, .. } = self.query("SHOW DATABASES").await?;
            let rows = body["results"][0]["series"][0]["values"].as_array().into_iter().flatten();
            return Ok((rows.filter_map(|row| Some(row[0].as_str()?.to_owned())).collect(), version));
        };
        let mut names = Vec::new();
        loop {
            let page = [("limit", BUCKETS_A_PAGE), ("offset", names.len())];
            let request = || self.request(Method::GET, "api/v2/buckets").query(&[("org", organization)]).query(&page);
            let answer = self.send(request).await?;
            self.judge(&answer, None)?;
            let buckets = answer.body["buckets"].as_array().ok_or_else(|| self.stranger())?;
            names.extend(buckets.iter().map(|bucket| bucket["name"].as_str().unwrap_or_default().to_owned()));
            if buckets.len() < BUCKETS_A_PAGE || names.len() >= MAX_BUCKETS {
                return Ok((names, answer.version));
            }
        }
    }

    async fn query(&self, statement: &str) -> Result<Answer, Trouble> {
        let answer = self.send(|| self.request(Method::POST, "query").form(&[("q", statement)])).await?;
        self.judge(&answer, None)?;
        let result = answer.body["results"].get(0).ok_or_else(|| self.stranger())?;
        match result["error"].as_str() {
            Some(reason) => Err(Trouble::new("database", CODE, format!("InfluxDB refused {statement}: {reason}."))),
            None => Ok(answer),
        }
    }

    async fn post_lines(&self, target: &Target, lines: &str) -> Result<Answer, Trouble> {
        let consistency = match target.consistency {
            Consistency::All => "all",
            Consistency::Quorum => "quorum",
            Consistency::One => "one",
            Consistency::Any => "any",
        };
        let (name, policy) = (target.database.as_str(), target.retention_policy.as_str());
        let (path, query) = match &self.login {
            Login::V1 { .. } => ("write", [("db", name), ("rp", policy), ("consistency", consistency)]),
            Login::V2 { organization, .. } => {
                ("api/v2/write", [("bucket", name), ("org", organization), ("precision", "ns")])
            }
        };
        let request = || self.request(Method::POST, path).query(&query);
        self.send(|| request().header(CONTENT_TYPE, "text/plain; charset=utf-8").body(lines.to_owned())).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.site.request(method, path.split('/'));
        match &self.login {
            Login::V1 { user, .. } if user.is_empty() => request,
            Login::V1 { user, password } => request.basic_auth(user, Some(password.expose())),
            Login::V2 { token, .. } => request.header(AUTHORIZATION, token),
        }
    }

    /// A server that says that it is busy is asked again.
    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Answer, Trouble> {
        let failed = |error| {
            let message = format!("Cannot reach InfluxDB at {}: {}.", self.site.address(), http::cause(error));
            Trouble::new("url", CODE, message)
        };
        let mut waits = Backoff::new(Duration::from_secs(1), 3);
        loop {
            let response = request().send().await.map_err(failed)?;
            let (status, headers) = (response.status(), response.headers());
            if matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE)
                && let Some(wait) = waits.next().map(|usual| http::retry_after(headers).unwrap_or(usual))
                && wait <= LONGEST_WAIT
            {
                tokio::time::sleep(wait).await;
                continue;
            }
            let version = headers.get("X-Influxdb-Version").and_then(|value| value.to_str().ok());
            let version = version.unwrap_or_default().to_owned();
            let body = web::body(response, MAX_ANSWER_BYTES).await.map_err(failed)?;
            return Ok(Answer { status, version, body: serde_json::from_slice(&body).unwrap_or_default() });
        }
    }

    fn judge(&self, answer: &Answer, target: Option<&Target>) -> Result<(), Trouble> {
        let (secret, account) =
            if matches!(self.login, Login::V1 { .. }) { ("password", "user") } else { ("token", "token") };
        let (reason, status) = (answer.reason(), answer.status);
        let trouble = |field, words: &str| Trouble::new(field, CODE, format!("InfluxDB {words}."));
        let trouble = match (status.as_u16(), target) {
            (204, Some(_)) | (200, None) => return Ok(()),
            (200, _) => self.stranger(),
            (401, _) => trouble(secret, "refused the login"),
            (403, _) => trouble(account, "does not allow this login to do that"),
            (400 | 404, _) if reason.contains("organization name") => {
                trouble("organization", "has no such organization")
            }
            _ if reason.contains("retention policy not found") => {
                trouble("retention_policy", "has no such retention policy")
            }
            (404, Some(Target { database, .. })) if answer.body.is_object() => {
                Trouble::new("database", "INFLUX_01", format!("InfluxDB has no database or bucket {database}."))
            }
            (404, _) => self.stranger(),
            _ => trouble("url", &format!("answered {status}")),
        };
        Err(trouble.with_detail(reason))
    }

    fn stranger(&self) -> Trouble {
        let message = format!("{} does not answer as InfluxDB does. Check the URL and the API.", self.site.address());
        Trouble::new("url", CODE, message)
    }
}

impl Answer {
    fn reason(&self) -> String {
        let given = self.body["error"].as_str().or(self.body["message"].as_str());
        given.map_or_else(|| self.status.to_string(), str::to_owned)
    }
}
