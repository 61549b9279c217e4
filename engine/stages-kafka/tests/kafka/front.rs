//! Stands before the mock broker. It puts a link's port in place of the one that the broker advertises, notes what is
//! asked, and adds what the mock lacks: TLS, and SASL's PLAIN.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex};

use millrace_connect::{ServerTls, reactor};
use millrace_stage::{Context, Form, Json};
use millrace_trials::Link;
use rdkafka::types::RDKafkaApiKey as Api;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_rustls::TlsAcceptor;

#[derive(Default)]
pub struct Security {
    /// The settings of a `ServerTls`.
    pub tls: Option<Json>,
    /// As PLAIN sends it: a zero byte before the user, and another before the password.
    pub login: Option<&'static str>,
}

pub struct Front {
    pub link: Link,
    relay: Arc<Relay>,
    task: JoinHandle<()>,
}

struct Relay {
    broker: u16,
    advertised: u16,
    login: Option<&'static str>,
    asked: Mutex<HashSet<i16>>,
}

impl Front {
    pub fn of(broker: u16, Security { tls, login }: Security) -> Self {
        let listener = reactor().block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let link = Link::to(listener.local_addr().unwrap().port());
        let form = tls.map(|tls| ServerTls::from_settings(tls.as_object().unwrap(), &Context::default()).unwrap());
        let tls = form.map(|form| TlsAcceptor::from(Arc::new(form.config().unwrap().unwrap())));
        let relay = Arc::new(Relay { broker, advertised: link.port(), login, asked: Mutex::default() });
        let shared = relay.clone();
        let task = reactor().spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (relay, tls) = (shared.clone(), tls.clone());
                tokio::spawn(async move {
                    client.set_nodelay(true)?;
                    match tls {
                        Some(tls) => relay.serve(tls.accept(client).await?).await,
                        None => relay.serve(client).await,
                    }
                });
            }
        });
        Self { link, relay, task }
    }

    pub fn was_asked(&self, api: Api) -> bool {
        self.relay.asked.lock().unwrap().contains(&(api as i16))
    }
}

impl Drop for Front {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Relay {
    /// Like a real broker, it answers one request before it reads the next.
    async fn serve(&self, mut client: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let mut broker = TcpStream::connect(("127.0.0.1", self.broker)).await?;
        broker.set_nodelay(true)?;
        let mut is_admitted = self.login.is_none();
        loop {
            let request = read_frame(&mut client).await?;
            let [api, version] = [0, 2].map(|at| i16::from_be_bytes([request[at], request[at + 1]]));
            self.asked.lock().unwrap().insert(api);
            let correlation = &request[4..8];
            let answer = if api == Api::SaslHandshake as i16 {
                [correlation, b"\0\0\0\0\0\x01\0\x05PLAIN"].concat()
            } else if api == Api::SaslAuthenticate as i16 {
                is_admitted = self.login.is_some_and(|login| request.ends_with(login.as_bytes()));
                [correlation, &[0, if is_admitted { 0 } else { 58 }], b"\0\x0bwrong login\0\0\0\0"].concat()
            } else if is_admitted || api == Api::ApiVersion as i16 {
                write_frame(&mut broker, &request).await?;
                self.rewrite(api, version, read_frame(&mut broker).await?)
            } else {
                return Ok(());
            };
            write_frame(&mut client, &answer).await?;
        }
    }

    fn rewrite(&self, api: i16, version: i16, mut answer: Vec<u8>) -> Vec<u8> {
        if api == Api::ApiVersion as i16 && answer[4..6] == [0, 0] {
            let (count, tags): (usize, &[u8]) = if version >= 3 { (6, &[0]) } else { (9, &[]) };
            let (handshake, authenticate) = ([0, 17, 0, 0, 0, 1], [0, 36, 0, 0, 0, 0]);
            answer[count] += 2;
            answer.splice(count + 1..count + 1, [&handshake, tags, &authenticate, tags].concat());
        } else if api == Api::Metadata as i16 || api == Api::FindCoordinator as i16 {
            let address = |port: u16| [&b"127.0.0.1\0\0"[..], &port.to_be_bytes()].concat();
            let (real, advertised) = (address(self.broker), address(self.advertised));
            if let Some(at) = answer.windows(real.len()).position(|bytes| bytes == real) {
                answer[at..at + real.len()].copy_from_slice(&advertised);
            }
        }
        answer
    }
}

async fn read_frame(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = from.read_u32().await? as usize;
    let mut frame =
        vec![0; Some(length).filter(|length| (6..64 << 20).contains(length)).ok_or(io::ErrorKind::InvalidData)?];
    from.read_exact(&mut frame).await.map(|_| frame)
}

async fn write_frame(to: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> io::Result<()> {
    to.write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat()).await?;
    to.flush().await
}
