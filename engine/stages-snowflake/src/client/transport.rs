//! Requests to Snowflake and to the stores that it names, with retries.

use std::io::Read;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use millrace_connect::{Backoff, http};
use millrace_stage::Json;
use reqwest::header::{ACCEPT, AUTHORIZATION};
use reqwest::{Client, RequestBuilder, StatusCode};
use url::Url;
use uuid::Uuid;

use super::{Error, Login};

/// The most that one answer or one chunk of a result may hold, unpacked.
const MAX_BODY_MIB: usize = 512;

#[derive(Clone)]
pub struct Transport {
    pub client: Client,
    base: Url,
}

#[derive(Clone, Copy)]
pub struct Patience {
    pub timeout: Duration,
    pub retries: u32,
}

impl Patience {
    /// Snowflake says within 45 seconds that a query is still running.
    pub const QUERY: Self = Self { timeout: Duration::from_secs(120), retries: 4 };
    pub const TRANSFER: Self = Self { timeout: Duration::from_secs(600), retries: 4 };
    pub const FAREWELL: Self = Self { timeout: Duration::from_secs(5), retries: 0 };
}

impl Transport {
    pub fn new(login: &Login) -> Result<Self, Error> {
        let client = http::client_builder(&login.tls).map_err(Error::Setting)?.build();
        Ok(Self { client: client.map_err(|error| Error::Unreachable(http::cause(error)))?, base: login.url.clone() })
    }

    /// Always on the account's host, whatever the path, since the session's token goes there.
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(path.split('?').next().unwrap_or(path));
        url.set_query(path.split_once('?').map(|(_, query)| query));
        url
    }

    /// That of the account. Only an emulator has `http`.
    pub fn scheme(&self) -> &str {
        self.base.scheme()
    }

    /// A URL from one of Snowflake's answers.
    pub fn store_url(&self, text: &str) -> Result<Url, Error> {
        let is_as_safe = |url: &Url| url.scheme() == "https" || url.scheme() == self.scheme();
        Url::parse(text).ok().filter(is_as_safe).ok_or_else(|| Error::garbled("an address"))
    }

    /// Each try has the same request id, by which Snowflake knows not to run a statement twice.
    pub async fn json(
        &self,
        mut url: Url,
        token: Option<&str>,
        body: Option<&Json>,
        patience: Patience,
    ) -> Result<Json, Error> {
        if body.is_some() && url.query_pairs().all(|(name, _)| name != "requestId") {
            url.query_pairs_mut().append_pair("requestId", &Uuid::new_v4().to_string());
        }
        let request = |retries: u32| {
            let mut request = match body {
                Some(body) => self.client.post(url.clone()).json(body),
                None => self.client.get(url.clone()),
            };
            if let Some(token) = token {
                request = request.header(AUTHORIZATION, format!("Snowflake Token=\"{token}\""));
            }
            if retries > 0 {
                request = request.query(&[("retryCount", retries)]);
            }
            request.header(ACCEPT, "application/json")
        };
        let (status, bytes) = self.send(request, patience).await?;
        let answer = serde_json::from_slice::<Json>(&bytes).ok().filter(|answer| answer["success"].is_boolean());
        answer.ok_or_else(|| Error::Unreachable(format!("what answers there, with {status}, is not an account")))
    }

    /// For a store. `request` is given the number of tries so far.
    pub async fn transfer(&self, request: impl Fn(u32) -> RequestBuilder) -> Result<Vec<u8>, Error> {
        match self.send(request, Patience::TRANSFER).await? {
            (status, bytes) if status.is_success() => Ok(bytes),
            (status, _) => Err(Error::Unreachable(format!("its storage answers {status}"))),
        }
    }

    async fn send(
        &self,
        request: impl Fn(u32) -> RequestBuilder,
        patience: Patience,
    ) -> Result<(StatusCode, Vec<u8>), Error> {
        let (mut pauses, mut retries) = (Backoff::new(Duration::from_millis(400), patience.retries), 0);
        loop {
            let (cause, asked) = match request(retries).timeout(patience.timeout).send().await {
                Ok(response)
                    if response.status().is_server_error() || matches!(response.status().as_u16(), 408 | 429) =>
                {
                    (format!("it answers {}", response.status()), http::retry_after(response.headers()))
                }
                Ok(response) => match (response.status(), body_of(response).await) {
                    (status, Ok(bytes)) => return Ok((status, bytes?)),
                    (_, Err(error)) => (http::cause(error), None),
                },
                Err(error) => (http::cause(error), None),
            };
            let pause = pauses.next().ok_or(Error::Unreachable(cause))?;
            tokio::time::sleep(pause.max(asked.unwrap_or_default().min(Duration::from_secs(60)))).await;
            retries += 1;
        }
    }
}

/// Only the outer error is worth another try.
async fn body_of(mut response: reqwest::Response) -> reqwest::Result<Result<Vec<u8>, Error>> {
    let (mut bytes, most) = (Vec::new(), MAX_BODY_MIB << 20);
    while bytes.len() <= most
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    if bytes.len() <= most && bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        if MultiGzDecoder::new(&packed[..]).take(most as u64 + 1).read_to_end(&mut bytes).is_err() {
            return Ok(Err(Error::garbled("gzip")));
        }
    }
    let too_large = || Error::Unreachable(format!("its answer is larger than {MAX_BODY_MIB} MiB"));
    Ok(Some(bytes).filter(|bytes| bytes.len() <= most).ok_or_else(too_large))
}
