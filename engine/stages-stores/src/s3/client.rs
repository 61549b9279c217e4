//! Signed requests to S3, sent again while that may help.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use millrace_connect::{Backoff, http};
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::HttpRequest;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::HeaderMap;
use url::Url;

use super::connection::Addressing;
use super::credentials::Login;
use super::location::is_addressable;
pub use super::reply::{Failure, Reply};

/// All but what a signature leaves as it is.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const RESERVED_IN_KEY: &AsciiSet = &RESERVED.remove(b'/');

pub struct Service {
    pub http: reqwest::Client,
    pub endpoint: Option<Url>,
    pub region: String,
    pub addressing: Addressing,
    pub retries: u32,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Client {
    service: Arc<Service>,
    login: Arc<Login>,
    /// Of the buckets that turned out to be in another.
    regions: Arc<Mutex<HashMap<String, String>>>,
}

pub struct Request<'a> {
    method: Method,
    bucket: &'a str,
    key: &'a str,
    query: Vec<String>,
    headers: HeaderMap,
    body: Bytes,
}

impl<'a> Request<'a> {
    pub fn new(method: Method, bucket: &'a str, key: &'a str) -> Self {
        Self { method, bucket, key, query: Vec::new(), headers: HeaderMap::new(), body: Bytes::new() }
    }

    pub fn query(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.query.push(format!("{name}={}", encoded(&value.to_string())));
        self
    }

    pub fn headers(mut self, headers: &HeaderMap) -> Self {
        self.headers.extend(headers.clone());
        self
    }

    /// The value is one that we made, or that came in a header.
    pub fn header(mut self, name: &'static str, value: impl fmt::Display) -> Self {
        if let Ok(value) = value.to_string().parse() {
            self.headers.insert(name, value);
        }
        self
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }
}

impl Client {
    pub fn new(service: Service, login: Login) -> Self {
        Self { service: Arc::new(service), login: Arc::new(login), regions: Arc::default() }
    }

    pub async fn send(&self, request: Request<'_>) -> Result<Reply, Failure> {
        let regions = || self.regions.lock().unwrap_or_else(PoisonError::into_inner);
        let region = regions().get(request.bucket).unwrap_or(&self.service.region).clone();
        match self.send_to(&region, &request).await {
            Err(Failure::Refused { region: Some(right), .. }) if right != region && is_region(&right) => {
                regions().insert(request.bucket.to_owned(), right.clone());
                self.send_to(&right, &request).await
            }
            outcome => outcome,
        }
    }

    async fn send_to(&self, region: &str, request: &Request<'_>) -> Result<Reply, Failure> {
        let (url, keys) = (self.service.url(region, request)?, self.login.keys(&self.service).await?);
        self.service.exchange(request, url, ("s3", region), keys.as_deref()).await
    }
}

impl Service {
    /// `scope` is the service and the region that the signature is for.
    pub async fn exchange(
        &self,
        request: &Request<'_>,
        url: String,
        scope: (&str, &str),
        keys: Option<&AwsCredential>,
    ) -> Result<Reply, Failure> {
        let mut waits = Backoff::new(Duration::from_millis(200), self.retries);
        loop {
            match (self.attempt(request, &url, scope, keys).await, waits.next()) {
                (Err(failure), Some(wait)) if failure.may_pass() => tokio::time::sleep(wait).await,
                (outcome, _) => return outcome,
            }
        }
    }

    async fn attempt(
        &self,
        Request { method, headers, body, .. }: &Request<'_>,
        url: &str,
        (service, region): (&str, &str),
        keys: Option<&AwsCredential>,
    ) -> Result<Reply, Failure> {
        let mut signed = HttpRequest::new(body.clone().into());
        *signed.uri_mut() = url.parse().map_err(|_| Failure::Unreachable("its address is not a URL".to_owned()))?;
        (*signed.method_mut(), *signed.headers_mut()) = (method.clone(), headers.clone());
        if let Some(keys) = keys {
            let unfit = |_| Failure::Login("access_key_id", "The keys hold characters that none has".to_owned());
            AwsAuthorizer::new(keys, service, region).try_authorize(&mut signed, None).map_err(unfit)?;
        }
        let mut request = self.http.request(method.clone(), url).headers(signed.into_parts().0.headers);
        if matches!(*method, Method::PUT | Method::POST) {
            request = request.header("content-length", body.len()).body(body.clone());
        }
        let response = request.send().await.map_err(|error| Failure::Unreachable(http::cause(error)))?;
        Reply::of(response, *method != Method::GET).await
    }

    fn url(&self, region: &str, Request { bucket, key, query, .. }: &Request) -> Result<String, Failure> {
        if !is_addressable(key) {
            return Err(Failure::Unaddressable);
        }
        let base = self.endpoint.as_ref().map_or_else(|| amazon("s3", region), Url::to_string);
        let (scheme, host) = base.trim_end_matches('/').split_once("://").unwrap_or_default();
        // Amazon's certificate does not cover a name with dots in it.
        let fits_host = self.endpoint.is_none() && !bucket.contains(|it: char| "._".contains(it) || it.is_uppercase());
        let is_in_host = self.addressing == Addressing::Host || (self.addressing == Addressing::Auto && fits_host);
        let place = match *bucket {
            "" => host.to_owned(),
            _ if is_in_host => format!("{bucket}.{host}"),
            _ => format!("{host}/{bucket}"),
        };
        let mark = if query.is_empty() { "" } else { "?" };
        Ok(format!("{scheme}://{place}/{}{mark}{}", encoded_key(key), query.join("&")))
    }

    /// Where a role is assumed. Other stores do that at their one endpoint.
    pub fn token_url(&self) -> String {
        let is_amazons = |url: &&Url| url.host_str().is_some_and(|host| host.ends_with(".amazonaws.com"));
        self.endpoint
            .as_ref()
            .filter(|url| !is_amazons(url))
            .map_or_else(|| amazon("sts", &self.region), Url::to_string)
    }
}

fn amazon(service: &str, region: &str) -> String {
    format!("https://{service}.{region}.amazonaws.com{}/", if region.starts_with("cn-") { ".cn" } else { "" })
}

/// It becomes part of a host's name.
pub fn is_region(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
}

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn encoded_key(key: &str) -> String {
    utf8_percent_encode(key, RESERVED_IN_KEY).to_string()
}
