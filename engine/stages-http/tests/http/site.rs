//! A server that remembers what it was asked, and a client for the stages that listen.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use millrace_connect::{ClientTls, reactor, spawn};
use millrace_stage::Json;
use tokio_util::task::AbortOnDropHandle;

pub struct Site {
    pub port: u16,
    seen: Arc<Mutex<Vec<Seen>>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Debug, Clone)]
pub struct Seen {
    /// How many requests came before it.
    pub number: usize,
    pub at: Instant,
    pub method: Method,
    /// As it was sent, with the query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Site {
    pub fn new<R: IntoResponse>(answer: impl Fn(&Seen) -> R + Send + Sync + 'static) -> Self {
        let listener = reactor().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (port, seen, answer) =
            (listener.local_addr().unwrap().port(), Arc::<Mutex<Vec<Seen>>>::default(), Arc::new(answer));
        let log = seen.clone();
        let router = axum::Router::new().fallback(move |request: Request| async move {
            let (parts, body) = request.into_parts();
            let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else {
                return StatusCode::BAD_REQUEST.into_response();
            };
            let mut log = log.lock().unwrap();
            let (number, at, target) = (log.len(), Instant::now(), parts.uri.to_string());
            log.push(Seen { number, at, method: parts.method, target, headers: parts.headers, body });
            answer(&log[number]).into_response()
        });
        Self { port, seen, _task: spawn(async { axum::serve(listener, router).await.unwrap() }) }
    }

    pub fn url(&self) -> String {
        local(self.port)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn targets(&self) -> Vec<String> {
        self.seen().into_iter().map(|seen| seen.target).collect()
    }
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    /// From the query, or from a form in the body.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let text = self.target.split_once('?').map_or(self.text(), |(_, query)| query);
        url::form_urlencoded::parse(text.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
    }
}

impl Reply {
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

pub fn local(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

pub fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap()
}

/// A body that has these pieces and then stays open.
pub fn endless(pieces: &[&'static str]) -> Response {
    use futures_util::{StreamExt, stream};
    let pieces = stream::iter(Vec::from(pieces)).then(|piece| async move {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        Ok::<_, std::io::Error>(piece)
    });
    Body::from_stream(pieces.chain(stream::pending())).into_response()
}

pub fn try_send(
    tls: &ClientTls,
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: impl Into<Bytes>,
) -> reqwest::Result<Reply> {
    let client = millrace_connect::http::client_builder(tls).unwrap().no_proxy().build().unwrap();
    let request = client.request(method.parse().unwrap(), url).body(body.into());
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    reactor().block_on(async {
        let response = request.send().await?;
        Ok(Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await?,
        })
    })
}

pub fn send(method: &str, url: &str, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Reply {
    try_send(&ClientTls::default(), method, url, headers, body).unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(bytes: &[u8]) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(bytes).read_to_string(&mut text).unwrap();
    text
}
