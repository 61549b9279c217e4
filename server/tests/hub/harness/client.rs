//! Calls to the hub, over HTTP and WebSockets.

use std::net::SocketAddr;

use futures_util::{SinkExt, StreamExt};
use millrace_protocol::{API, ApiError};
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error as SocketError, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use super::patiently;

#[derive(Clone)]
pub struct Client {
    pub address: SocketAddr,
    http: reqwest::Client,
    headers: HeaderMap,
}

impl Client {
    pub fn new(address: SocketAddr) -> Self {
        // It fails only if another test has done it.
        #[expect(deprecated, reason = "ring is the one TLS provider that Millrace builds")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { address, http, headers: HeaderMap::new() }
    }

    pub fn anonymous(&self) -> Self {
        Self { headers: HeaderMap::new(), ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {token}"))
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    pub async fn get(&self, route: &str) -> Reply {
        self.send(Method::GET, &format!("{API}{route}"), Vec::new()).await
    }

    pub async fn delete(&self, route: &str) -> Reply {
        self.send(Method::DELETE, &format!("{API}{route}"), Vec::new()).await
    }

    pub async fn post(&self, route: &str, body: Value) -> Reply {
        self.send(Method::POST, &format!("{API}{route}"), body.to_string().into()).await
    }

    pub async fn put(&self, route: &str, body: Value) -> Reply {
        self.send(Method::PUT, &format!("{API}{route}"), body.to_string().into()).await
    }

    /// Takes a whole path, unlike the others.
    pub async fn send(&self, method: Method, path: &str, body: Vec<u8>) -> Reply {
        let request = self.http.request(method, format!("http://{}{path}", self.address));
        let response = request.headers(self.headers.clone()).body(body).send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Reply { status, headers, text: response.text().await.unwrap() }
    }

    /// The socket, or the status with which it was refused.
    pub async fn open(&self, route: &str) -> Result<Socket, u16> {
        let mut request = format!("ws://{}{API}{route}", self.address).into_client_request().unwrap();
        request.headers_mut().extend(self.headers.clone());
        match tokio_tungstenite::connect_async_with_config(request, None, true).await {
            Ok((stream, _)) => Ok(Socket(stream)),
            Err(SocketError::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn ok<T: DeserializeOwned>(self) -> T {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn done(self) {
        assert_eq!(self.status, 204, "{}", self.text);
    }

    #[track_caller]
    pub fn refused(self, status: u16) -> ApiError {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// The field at fault in a 400.
    #[track_caller]
    pub fn bad_field(self) -> String {
        self.refused(400).field.unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// The cookie that it sets, as a browser sends it back.
    pub fn cookie(&self) -> &str {
        self.header("set-cookie").split(';').next().unwrap()
    }
}

pub struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    /// That the hub has closed the socket shows in [`Self::receive`].
    pub async fn send(&mut self, message: &impl Serialize) {
        self.0.send(Message::text(serde_json::to_string(message).unwrap())).await.ok();
    }

    /// The next message, or none once the hub has closed the socket.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        loop {
            if let Message::Text(text) = patiently("a message", self.0.next()).await?.ok()? {
                return Some(serde_json::from_str(&text).unwrap());
            }
        }
    }

    pub async fn await_close(mut self) {
        while self.receive::<Value>().await.is_some() {}
    }
}
