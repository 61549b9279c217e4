//! A server on loopback that records what it is sent. The first segment of a path says how it answers.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::harness::eventually;

#[derive(Clone, Debug)]
pub struct Received {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| str::from_utf8(value.as_bytes()).unwrap())
    }
}

pub struct Endpoint {
    pub address: SocketAddr,
    received: Arc<Mutex<Vec<Received>>>,
    _server: AbortOnDropHandle<()>,
}

impl Endpoint {
    pub async fn start() -> Self {
        let (listener, received) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<Vec<Received>>>::default());
        let (address, log) = (listener.local_addr().unwrap(), received.clone());
        let record = move |method, uri: Uri, headers, body| {
            let mut log = log.lock().unwrap();
            let is_first = log.iter().all(|earlier| earlier.uri != uri);
            log.push(Received { method, uri: uri.clone(), headers, body });
            answer(uri, is_first)
        };
        let server = tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(record)).await.unwrap() });
        Self { address, received, _server: AbortOnDropHandle::new(server) }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Those whose path starts so.
    pub fn received(&self, path: &str) -> Vec<Received> {
        self.received.lock().unwrap().iter().filter(|request| request.uri.path().starts_with(path)).cloned().collect()
    }

    pub async fn await_count(&self, path: &str, count: usize) -> Vec<Received> {
        eventually(&format!("{count} requests at {path}"), async || self.received(path).len() >= count).await;
        self.received(path)
    }
}

async fn answer(uri: Uri, is_first: bool) -> Response {
    let query = uri.query().unwrap_or_default();
    match uri.path().split('/').nth(1).unwrap() {
        "gone" => StatusCode::GONE.into_response(),
        "flaky" if is_first => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        "busy" if is_first => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "900")]).into_response(),
        "hang" if is_first => std::future::pending().await,
        "redirect" => (StatusCode::FOUND, [("location", query)]).into_response(),
        "token" => axum::Json(json!({"access_token": "granted", "token_type": "Bearer"})).into_response(),
        _ => StatusCode::OK.into_response(),
    }
}
