//! Calls to the REST APIs, which cost far less than a command does.

use std::fs;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::{Client, Method};
use serde_json::Value;

use super::Desk;

pub fn install_tls() {
    #[expect(deprecated, reason = "it is the provider that the binary is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    install_tls();
    Client::builder().no_proxy().pool_max_idle_per_host(0).timeout(Duration::from_secs(60)).build().unwrap()
});

/// Gives the status, which is 0 if nobody answers, and the body, which is null if there is none.
pub fn send(method: Method, url: &str, token: &str, body: &Value) -> (u16, Value) {
    let (status, bytes) = exchange(method, url, token, body);
    (status, serde_json::from_slice(&bytes).unwrap_or_default())
}

/// [`send`], with the body as it came.
pub fn exchange(method: Method, url: &str, token: &str, body: &Value) -> (u16, Vec<u8>) {
    let request = CLIENT.request(method, url).bearer_auth(token);
    let request = if body.is_null() { request } else { request.json(body) };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let Ok(response) = request.send().await else { return (0, Vec::new()) };
        (response.status().as_u16(), response.bytes().await.unwrap_or_default().into())
    })
}

impl Desk {
    pub fn call_hub(&self, method: Method, path: &str, body: &Value) -> (u16, Value) {
        let token = fs::read_to_string(self.path("hub/admin.token")).unwrap_or_default();
        send(method, &format!("{}/api/v1{path}", self.url()), token.trim(), body)
    }

    pub fn ask_hub(&self, method: Method, path: &str, body: &Value) -> Value {
        self.call_hub(method, path, body).1
    }
}
