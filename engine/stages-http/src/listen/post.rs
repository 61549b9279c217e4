//! Accepts connections, and hands each to the protocol.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc as blocking};
use std::time::Duration;

use millrace_stage::Bell;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::{BREATH, Delivery, Door, FAREWELL, Service, Stream};

const HANDSHAKE: Duration = Duration::from_secs(15);

/// What each task that accepts or serves connections has.
pub struct Post<S> {
    pub service: Arc<S>,
    pub tls: Option<TlsAcceptor>,
    pub connections: Arc<Semaphore>,
    pub inbox: mpsc::Sender<Box<dyn Delivery>>,
    pub bell: Bell,
    pub closing: CancellationToken,
    pub _alive: blocking::Sender<()>,
}

impl<S: Service> Post<S> {
    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        while let Some(accepted) = self.closing.run_until_cancelled(listener.accept()).await {
            let Ok((stream, sender)) = accepted else {
                // Most likely there are no file handles to spare.
                sleep(BREATH).await;
                continue;
            };
            let Ok(place) = self.connections.clone().try_acquire_owned() else { continue };
            let post = self.clone();
            tokio::spawn(async move {
                let overdue = async {
                    post.closing.cancelled().await;
                    sleep(FAREWELL).await;
                };
                tokio::select! {
                    _ = post.serve(stream, sender) => {}
                    () = overdue => {}
                }
                drop(place);
            });
        }
    }

    async fn serve(&self, stream: TcpStream, sender: SocketAddr) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let (inbox, bell, closing) = (self.inbox.clone(), self.bell.clone(), self.closing.clone());
        let door = Door { sender, receiver: stream.local_addr()?, closing, inbox, bell };
        let stream: Box<dyn Stream> = match &self.tls {
            Some(tls) => Box::new(timeout(HANDSHAKE, tls.accept(stream)).await??),
            None => Box::new(stream),
        };
        self.service.clone().serve(stream, door).await;
        Ok(())
    }
}
