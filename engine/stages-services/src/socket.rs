//! A server's address, and a stream to it with or without TLS.

use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use millrace_connect::ClientTls;
use millrace_stage::SettingError;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpSocket, TcpStream, lookup_host};
use tokio_rustls::TlsConnector;
use url::Url;

/// A connection that has lain idle for longer is tried before it is used, since its server may have closed it.
pub const TRUSTED_IDLE: Duration = Duration::from_secs(1);
/// Left to itself, the kernel takes in tens of megabytes that a slow pipeline has no room for.
const RECEIVE_BYTES: u32 = 1024 * 1024;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

#[derive(Clone)]
pub struct Endpoint {
    host: String,
    port: u16,
    tls: Option<ClientTls>,
}

impl Endpoint {
    /// Nothing if the URL has no host.
    pub fn of(url: &Url, usual_port: u16, tls: Option<&ClientTls>) -> Option<Self> {
        let host = url.host_str().filter(|host| !host.is_empty())?.trim_matches(['[', ']']).to_owned();
        Some(Self { host, port: url.port().unwrap_or(usual_port), tls: tls.cloned() })
    }

    /// The outer error is about the certificates in the settings.
    pub async fn connect(&self) -> Result<io::Result<Box<dyn Stream>>, SettingError> {
        let connector = self.tls.as_ref().map(ClientTls::config).transpose()?.map(Arc::new).map(TlsConnector::from);
        Ok(self.connect_with(connector).await)
    }

    async fn connect_with(&self, connector: Option<TlsConnector>) -> io::Result<Box<dyn Stream>> {
        let stream = self.dial().await?;
        stream.set_nodelay(true)?;
        let Some(connector) = connector else { return Ok(Box::new(stream)) };
        let name = ServerName::try_from(self.host.clone()).map_err(io::Error::other)?;
        Ok(Box::new(connector.connect(name, stream).await?))
    }

    async fn dial(&self) -> io::Result<TcpStream> {
        let mut last_error = io::Error::new(ErrorKind::NotFound, "its name has no address");
        for address in lookup_host((self.host.as_str(), self.port)).await? {
            let attempt = async {
                let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
                socket.set_recv_buffer_size(RECEIVE_BYTES)?;
                socket.connect(address).await
            };
            match attempt.await {
                Ok(stream) => return Ok(stream),
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> io::Result<T> {
    tokio::time::timeout(limit, work).await.map_err(|_| silence())
}

pub fn silence() -> io::Error {
    io::Error::new(ErrorKind::TimedOut, "it did not answer in time")
}
