//! WebSockets that carry JSON, and that end when the hub does.

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::extract::ws::{Message, Utf8Bytes, WebSocket, WebSocketUpgrade};
use axum::http::request::Parts;
use axum::response::Response;
use futures_util::SinkExt;
use serde::Serialize;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::Hub;
use crate::error::{Error, Result};

/// A peer that takes no message for this long is given up.
const SEND_PATIENCE: Duration = Duration::from_secs(10);
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
/// Each socket has one, and most messages fit. The default is eight times as large.
const READ_BUFFER_BYTES: usize = 16 * 1024;

/// All of a hub's open sockets.
#[derive(Clone, Default)]
pub struct Sockets {
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Sockets {
    pub async fn close_all(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// A request to open a socket.
pub struct Upgrade {
    request: WebSocketUpgrade,
    sockets: Sockets,
}

impl FromRequestParts<Hub> for Upgrade {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, hub: &Hub) -> Result<Self> {
        let request = WebSocketUpgrade::from_request_parts(parts, hub).await.map_err(|rejection| {
            Error::bad_request(format!(
                "This route is a WebSocket: {}. A proxy must pass upgrades on.",
                rejection.body_text()
            ))
        })?;
        Ok(Self { request, sockets: hub.sockets.clone() })
    }
}

impl Upgrade {
    /// Accepts the request, and hands the socket to `serve`. The peer may send messages of up to `max_bytes`.
    pub fn accept<F>(self, max_bytes: usize, serve: impl FnOnce(Socket) -> F + Send + 'static) -> Response
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (Sockets { closing, tasks }, span) = (self.sockets, tracing::Span::current());
        let request =
            self.request.max_message_size(max_bytes).max_frame_size(max_bytes).read_buffer_size(READ_BUFFER_BYTES);
        request.on_upgrade(move |inner| tasks.track_future(serve(Socket { inner, closing }).instrument(span)))
    }
}

pub struct Socket {
    inner: WebSocket,
    closing: CancellationToken,
}

impl Socket {
    /// The next text, or none once the peer has gone or the hub is stopping. Cancelling it loses nothing.
    pub async fn receive(&mut self) -> Option<Utf8Bytes> {
        loop {
            match self.closing.run_until_cancelled(self.inner.recv()).await??.ok()? {
                Message::Text(text) => return Some(text),
                Message::Close(_) => return None,
                Message::Binary(_) | Message::Ping(_) | Message::Pong(_) => {}
            }
        }
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<()> {
        self.send_all(std::slice::from_ref(message)).await
    }

    /// Sends each as a message of its own, in as few writes as possible.
    pub async fn send_all(&mut self, messages: &[impl Serialize]) -> Result<()> {
        let texts = messages.iter().map(|message| serde_json::to_string(message).map(Message::text));
        let texts = texts.collect::<Result<_, _>>().map_err(Error::internal)?;
        self.transmit(texts).await
    }

    /// Keeps proxies from dropping a quiet socket.
    pub async fn ping(&mut self) -> Result<()> {
        self.transmit(vec![Message::Ping(Default::default())]).await
    }

    /// Waits a moment for the peer's own goodbye: hanging up on unread data could destroy our last message.
    pub async fn close(mut self) {
        let farewell = async {
            if self.inner.send(Message::Close(None)).await.is_ok() {
                while let Some(Ok(_)) = self.inner.recv().await {}
            }
        };
        timeout(CLOSE_PATIENCE, farewell).await.ok();
    }

    async fn transmit(&mut self, messages: Vec<Message>) -> Result<()> {
        let sending = async {
            for message in messages {
                self.inner.feed(message).await?;
            }
            self.inner.flush().await
        };
        timeout(SEND_PATIENCE, sending).await.map_err(Error::internal)?.map_err(Error::internal)
    }
}
