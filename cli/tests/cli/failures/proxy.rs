//! A TCP proxy on loopback that can go silent, as a broken network does: it closes nothing and passes nothing.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::spawn;

pub struct Proxy {
    pub url: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    is_cut: AtomicBool,
    connections: AtomicUsize,
}

impl Proxy {
    pub fn to(port: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let (target, state) = (format!("127.0.0.1:{port}"), proxy.state.clone());
        spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(&target) else { continue };
                state.connections.fetch_add(1, SeqCst);
                let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
                for (from, to) in [(client, server), back] {
                    let state = state.clone();
                    spawn(move || pass(&from, &to, &state));
                }
            }
        });
        proxy
    }

    pub fn set_cut(&self, is_cut: bool) {
        self.state.is_cut.store(is_cut, SeqCst);
    }

    pub fn was_used(&self) -> bool {
        self.state.connections.load(SeqCst) > 0
    }
}

/// A connection that has lost bytes stays silent for good.
fn pass(mut from: &TcpStream, mut to: &TcpStream, state: &State) {
    let (mut buffer, mut is_broken) = ([0; 16 * 1024], false);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        is_broken |= state.is_cut.load(SeqCst);
        if !is_broken && to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    if !is_broken && !state.is_cut.load(SeqCst) {
        let _ = to.shutdown(Shutdown::Both);
    }
}
