//! The network between a stage and its service, which a test can break.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;

/// A TCP proxy on loopback.
pub struct Link {
    port: u16,
    state: watch::Sender<State>,
    carried: Arc<AtomicU64>,
    runtime: Option<Runtime>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum State {
    Up,
    Hung,
    Cut,
}

impl Link {
    /// To the server on this port of 127.0.0.1.
    pub fn to(server: u16) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (port, state) = (listener.local_addr().unwrap().port(), watch::Sender::new(State::Up));
        let (states, carried) = (state.subscribe(), Arc::<AtomicU64>::default());
        let counter = carried.clone();
        runtime.spawn(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(connect(client, server, states.clone(), counter.clone()));
            }
        });
        Self { port, state, carried, runtime: Some(runtime) }
    }

    /// Where clients connect.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Drops every connection, and each new one, as when the service has gone away.
    pub fn cut(&self) {
        self.state.send_replace(State::Cut);
    }

    /// Keeps and accepts connections, but passes nothing on.
    pub fn hang(&self) {
        self.state.send_replace(State::Hung);
    }

    pub fn mend(&self) {
        self.state.send_replace(State::Up);
    }

    /// Bytes so far, both ways.
    pub fn carried(&self) -> u64 {
        self.carried.load(Ordering::Relaxed)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

async fn connect(mut client: TcpStream, server: u16, mut states: watch::Receiver<State>, carried: Arc<AtomicU64>) {
    let (there, back) = (states.clone(), states.clone());
    let both_ways = async {
        let mut server = TcpStream::connect(("127.0.0.1", server)).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
        tokio::try_join!(carry(from_client, to_server, there, &carried), carry(from_server, to_client, back, &carried))
    };
    tokio::select! {
        biased;
        _ = states.wait_for(|state| *state == State::Cut) => {}
        _ = both_ways => {}
    }
}

async fn carry(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    mut states: watch::Receiver<State>,
    carried: &AtomicU64,
) -> std::io::Result<()> {
    let mut bytes = vec![0; 64 * 1024];
    loop {
        let count = from.read(&mut bytes).await?;
        states.wait_for(|state| *state == State::Up).await.map_err(std::io::Error::other)?;
        if count == 0 {
            return to.shutdown().await;
        }
        to.write_all(&bytes[..count]).await?;
        carried.fetch_add(count as u64, Ordering::Relaxed);
    }
}
