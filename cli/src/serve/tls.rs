//! Serving HTTPS.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use axum::serve::Listener;
use clap::Args;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

const HANDSHAKE: Duration = Duration::from_secs(10);

#[derive(Args, Default)]
pub struct TlsArgs {
    /// Serve HTTPS with this PEM certificate chain; it is read again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
}

/// Accepts connections, with or without TLS.
pub struct Door {
    tcp: TcpListener,
    tls: Option<TlsAcceptor>,
    /// Each has a task, so that a slow client holds up no other.
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsArgs {
    pub fn door(&self, tcp: TcpListener) -> Result<Door> {
        let tls = self.tls_cert.clone().zip(self.tls_key.clone()).map(|(chain, key)| {
            let files = Files { chain, key };
            let certificate = Certificate { current: Mutex::new((files.changed(), files.read()?)), files };
            let mut config = ServerConfig::builder_with_provider(provider()?.clone())
                .with_safe_default_protocol_versions()?
                .with_no_client_auth()
                .with_cert_resolver(Arc::new(certificate));
            config.alpn_protocols = vec![b"http/1.1".to_vec()];
            anyhow::Ok(TlsAcceptor::from(Arc::new(config)))
        });
        Ok(Door { tcp, tls: tls.transpose()?, handshakes: JoinSet::new() })
    }
}

impl Door {
    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }
}

impl Listener for Door {
    type Io = Either<TcpStream, TlsStream<TcpStream>>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp) => {
                    // Small frames on the engines' links must not wait for one another. Without it they are only slower.
                    drop(stream.set_nodelay(true));
                    let Some(tls) = &self.tls else { return (Either::Left(stream), peer) };
                    let handshake = tokio::time::timeout(HANDSHAKE, tls.accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, peer)) });
                }
                Some(done) = self.handshakes.join_next() => if let Ok(Some((stream, peer))) = done {
                    return (Either::Right(stream), peer);
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

fn provider() -> Result<&'static Arc<CryptoProvider>> {
    CryptoProvider::get_default().context("no TLS provider is installed")
}

#[derive(Debug)]
struct Files {
    chain: PathBuf,
    key: PathBuf,
}

type Changed = [Option<SystemTime>; 2];

impl Files {
    fn changed(&self) -> Changed {
        [&self.chain, &self.key].map(|path| path.metadata().and_then(|file| file.modified()).ok())
    }

    fn read(&self) -> Result<Arc<CertifiedKey>> {
        let (chain_name, key_name) = (self.chain.display(), self.key.display());
        let chain = CertificateDer::pem_file_iter(&self.chain).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.with_context(|| format!("cannot read the certificate {chain_name}"))?;
        ensure!(!chain.is_empty(), "{chain_name} holds no certificate in PEM");
        let key = PrivateKeyDer::from_pem_file(&self.key);
        let key =
            key.with_context(|| format!("cannot read a private key in PEM, without a passphrase, from {key_name}"))?;
        let pair = CertifiedKey::from_der(chain, key, provider()?);
        Ok(Arc::new(pair.with_context(|| format!("{key_name} is not a usable key for the certificate {chain_name}"))?))
    }
}

/// Follows its files, so that a renewal needs no restart.
#[derive(Debug)]
struct Certificate {
    files: Files,
    current: Mutex<(Changed, Arc<CertifiedKey>)>,
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (mut current, changed) =
            (self.current.lock().unwrap_or_else(PoisonError::into_inner), self.files.changed());
        if std::mem::replace(&mut current.0, changed) != changed {
            match self.files.read() {
                Ok(renewed) => current.1 = renewed,
                Err(error) => tracing::warn!("{error:#}; the former certificate stays in use"),
            }
        }
        Some(current.1.clone())
    }
}
