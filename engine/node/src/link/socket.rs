//! Messages over a WebSocket, and the ways in which that breaks.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use millrace_protocol::link::{FromEngine, FromHub};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::{StatusCode, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use super::Hubs;
use super::lease::Lapsed;

/// The wanted state holds whole documents.
const MAX_MESSAGE_BYTES: usize = 512 * 1024 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum Broken {
    /// Trying again will not help.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Lost(String),
    #[error("it does not answer")]
    Silent,
    #[error("the lease has lapsed")]
    Lapsed,
    #[error("the engine's libraries have changed")]
    Outdated,
}

impl From<Lapsed> for Broken {
    fn from(_: Lapsed) -> Self {
        Self::Lapsed
    }
}

impl From<tungstenite::Error> for Broken {
    fn from(error: tungstenite::Error) -> Self {
        match error {
            tungstenite::Error::Http(answer)
                if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&answer.status()) =>
            {
                Self::Refused(
                    "its token is not a valid engine token; create one with `millrace token create --engine`".into(),
                )
            }
            error => Self::Lost(error.to_string()),
        }
    }
}

pub struct Socket {
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
    /// How long the hub may take over anything.
    pub patience: Duration,
}

impl Socket {
    pub async fn open(hubs: &Hubs, patience: Duration) -> Result<Self, Broken> {
        let mut request = hubs.route("/link").replacen("http", "ws", 1).into_client_request()?;
        let bearer = format!("Bearer {}", hubs.token).parse();
        let bearer = bearer.map_err(|_| Broken::Refused("its token holds characters that no token has".into()))?;
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
        let limits = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let connecting = tokio_tungstenite::connect_async_with_config(request, Some(limits), true);
        let (stream, _) = timeout(patience, connecting).await.map_err(|_| Broken::Silent)??;
        Ok(Self { stream, patience })
    }

    pub async fn send(&mut self, message: &FromEngine) -> Result<(), Broken> {
        let text = serde_json::to_string(message).map_err(|error| Broken::Lost(error.to_string()))?;
        Ok(timeout(self.patience, self.stream.send(Message::text(text))).await.map_err(|_| Broken::Silent)??)
    }

    pub async fn receive(&mut self) -> Result<FromHub, Broken> {
        while let Some(message) = self.stream.next().await {
            if let Message::Text(text) = message? {
                return serde_json::from_str(&text)
                    .map_err(|error| Broken::Lost(format!("unreadable message: {error}")));
            }
        }
        Err(Broken::Lost("the hub closed the link".into()))
    }

    pub async fn close(&mut self) -> Result<(), Broken> {
        Ok(self.stream.close(None).await?)
    }
}
