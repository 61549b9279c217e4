//! What the stages that call an HTTP API share.

use std::time::Duration;

use millrace_connect::{ClientTls, http};
use millrace_stage::SettingError;
use reqwest::header::HeaderValue;
use reqwest::{Client, Method, RequestBuilder, Response};
use url::Url;

/// An API's address, and a client for it.
pub struct Site {
    client: Client,
    base: Url,
}

/// Reads the setting `url`.
pub fn base_url(text: &str, example: &str) -> Result<Url, SettingError> {
    let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
    let url = Url::parse(text.trim()).ok().filter(is_web);
    let url = url.ok_or_else(|| SettingError::new("url", format!("Write it like {example}.")))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(SettingError::new("url", "Give only the address here, without a login or a query."));
    }
    Ok(url)
}

/// An `Authorization` header, from the setting `token`.
pub fn authorization(scheme: &str, token: &str) -> Result<HeaderValue, SettingError> {
    let value = HeaderValue::from_str(&format!("{scheme} {}", token.trim()));
    let mut value = value.map_err(|_| SettingError::new("token", "A token has no line break in it."))?;
    value.set_sensitive(true);
    Ok(value)
}

impl Site {
    pub fn new(base: Url, tls: &ClientTls, timeout: Duration) -> Result<Self, SettingError> {
        let client = http::client_builder(tls)?.timeout(timeout).build();
        Ok(Self { client: client.map_err(|error| SettingError::new("url", http::cause(error)))?, base })
    }

    /// Each step of the path is escaped, so that it stays one step.
    pub fn request<'a>(&self, method: Method, path: impl IntoIterator<Item = &'a str>) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut steps) = url.path_segments_mut() {
            steps.pop_if_empty().extend(path);
        }
        self.client.request(method, url)
    }

    pub fn address(&self) -> &Url {
        &self.base
    }
}

/// The body, cut short soon after `limit` bytes.
pub async fn body(mut response: Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
