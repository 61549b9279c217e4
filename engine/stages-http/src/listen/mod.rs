//! What the origins that listen have in common: they take deliveries, and acknowledge each once it is committed.

mod post;

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, mpsc as blocking};
use std::time::Duration;

use millrace_connect::{ServerTls, Waiter, reactor};
use millrace_model::secrets::LEFT_OUT;
use millrace_stage::ends::{ANY, Address, End, Given, Place, PlaceKind, UNKNOWN_SERVER};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Bell, Context, Form, Json, Origin, Output, SettingError, StageError, Supply};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::post::Post;

const PORT_IN_USE: &str = "port_in_use";
const INBOX: usize = 64;
/// How long the last answers may take to leave, once the run has ended.
const FAREWELL: Duration = Duration::from_secs(3);
/// The run before this one may not have let go of the port yet.
const BIND_ATTEMPTS: u32 = 10;
const BREATH: Duration = Duration::from_millis(100);
/// The bell ends it, and a preview sits through it.
const QUIET: Duration = Duration::from_secs(1);

#[derive(Form)]
pub struct Listen {
    /// Which of the engine's IP addresses to listen on. 0.0.0.0 lets other machines in.
    #[setting(default = "127.0.0.1", required)]
    listen_address: String,
    /// One more is closed at once.
    #[setting(default = 1000, min = 1, max = 100_000, advanced)]
    max_connections: usize,
    #[setting(flatten)]
    tls: ServerTls,
}

/// What a sender has sent at one time. Dropping it tells the sender that it was not taken.
pub trait Delivery: Send {
    /// Gives records until `output` is full, and tells whether they were the last.
    fn give(&mut self, output: &mut Output) -> bool;

    /// Whether a stage should have left something for the answer, and none has.
    fn lacks_reply(&self) -> bool {
        false
    }

    fn acknowledge(self: Box<Self>);
}

/// A protocol.
pub trait Service: Send + Sync + 'static {
    /// It ends soon after `door.closing` is cancelled.
    fn serve(self: Arc<Self>, stream: Box<dyn Stream>, door: Door) -> impl Future<Output = ()> + Send;

    /// Whether a delivery must be acknowledged before the next is read.
    fn is_serial(&self) -> bool {
        false
    }
}

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// One connection's way into the run.
#[derive(Clone)]
pub struct Door {
    pub sender: SocketAddr,
    pub receiver: SocketAddr,
    pub closing: CancellationToken,
    inbox: mpsc::Sender<Box<dyn Delivery>>,
    bell: Bell,
}

pub struct Listener<S> {
    service: Arc<S>,
    address: IpAddr,
    /// And the setting that gives them.
    ports: (Vec<u16>, &'static str),
    settings: Listen,
    context: Context,
    open: Option<Open>,
    /// The offset. It rises with each batch, so that a commit tells which deliveries it covers.
    tick: u64,
    unfinished: Option<Box<dyn Delivery>>,
    unanswered: VecDeque<(u64, Box<dyn Delivery>)>,
    committed: u64,
    wants_commit: bool,
}

struct Open {
    inbox: mpsc::Receiver<Box<dyn Delivery>>,
    closing: CancellationToken,
    /// Each task holds a sender, so this disconnects when the last has ended.
    tasks: blocking::Receiver<()>,
}

impl Listen {
    pub fn origin<S: Service>(
        self,
        ports: (Vec<u16>, &'static str),
        service: S,
        context: &Context,
    ) -> Result<Listener<S>, SettingError> {
        let unknown = |_| SettingError::new("listen_address", "Give an IP address, such as 127.0.0.1 or 0.0.0.0.");
        Ok(Listener {
            service: Arc::new(service),
            address: self.listen_address.trim().parse().map_err(unknown)?,
            ports,
            settings: self,
            context: context.clone(),
            open: None,
            tick: 0,
            unfinished: None,
            unanswered: VecDeque::new(),
            committed: 0,
            wants_commit: false,
        })
    }

    /// `tls` is the prefix of the stage's TLS bean.
    pub fn translate(from: &mut Translation, tls: &'static str) {
        from.set("listen_address", "0.0.0.0");
        from.under(&[tls], ServerTls::translate);
        if from.get_flag("needClientAuth", false) {
            // The authority was in a truststore. Left blank, it would let anyone in.
            from.set("client_ca_certificate", LEFT_OUT);
        }
    }

    /// What is sent to this port of the stage that has these settings.
    pub(crate) fn end(given: &Given, product: &'static str, port: &str) -> End {
        let server = match (given.text("listen_address").as_str(), port.parse()) {
            (_, Err(_)) => UNKNOWN_SERVER.to_owned(),
            ("0.0.0.0" | "::", Ok(port)) => format!("{ANY}:{port}"),
            (host, Ok(port)) => Address::server(host, port),
        };
        Place::new(PlaceKind::Endpoint, product, [server]).deep(true).read()
    }
}

impl Door {
    /// Waits for room in the inbox. If the run has ended, the delivery is dropped.
    pub async fn deliver(&self, delivery: impl Delivery + 'static) {
        if self.inbox.send(Box::new(delivery)).await.is_ok() {
            self.bell.ring();
        }
    }
}

impl<S: Service> Listener<S> {
    fn bind(&self) -> Result<Vec<TcpListener>, SettingError> {
        let (ports, field) = &self.ports;
        Waiter::until_stop(&self.context).wait(async {
            let mut listeners = Vec::new();
            for place in ports.iter().map(|&port| SocketAddr::new(self.address, port)) {
                listeners.push(bind(place).await.map_err(|error| {
                    let field = if error.kind() == ErrorKind::AddrNotAvailable { "listen_address" } else { field };
                    let (code, cause) = match error.kind() {
                        ErrorKind::AddrInUse => (PORT_IN_USE, "a job or another program does already".to_owned()),
                        _ => ("cannot_listen", error.to_string()),
                    };
                    SettingError::new(field, format!("The engine cannot listen on {place}: {cause}.")).with_code(code)
                })?);
            }
            Ok(listeners)
        })?
    }

    fn next_delivery(&mut self) -> Option<Box<dyn Delivery>> {
        let must_wait = self.service.is_serial() && !self.unanswered.is_empty();
        self.unfinished.take().or_else(|| self.open.as_mut().filter(|_| !must_wait)?.inbox.try_recv().ok())
    }
}

async fn bind(place: SocketAddr) -> io::Result<TcpListener> {
    for _ in 1..BIND_ATTEMPTS {
        match TcpListener::bind(place).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse => sleep(BREATH).await,
            bound => return bound,
        }
    }
    TcpListener::bind(place).await
}

impl<S: Service> Origin for Listener<S> {
    fn check(&self) -> Result<(), SettingError> {
        self.settings.tls.config()?;
        // The pipeline's own job may hold the port, which must not keep a new version from being published.
        self.bind().map(drop).or_else(|error| if error.code == PORT_IN_USE { Ok(()) } else { Err(error) })
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.tick = offset.and_then(Json::as_u64).unwrap_or(0);
        let ((sender, inbox), (alive, tasks), closing) =
            (mpsc::channel(INBOX), blocking::channel(), CancellationToken::new());
        let post = Arc::new(Post {
            service: self.service.clone(),
            tls: self.settings.tls.config()?.map(|config| Arc::new(config).into()),
            connections: Arc::new(Semaphore::new(self.settings.max_connections)),
            inbox: sender,
            bell: self.context.bell.clone(),
            closing: closing.clone(),
            _alive: alive,
        });
        for listener in self.bind()? {
            reactor().spawn(post.clone().accept(listener));
        }
        self.open = Some(Open { inbox, closing, tasks });
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        output.is_awaited = std::mem::take(&mut self.wants_commit);
        let mut has_moved = output.is_awaited;
        while !output.is_full()
            && let Some(mut delivery) = self.next_delivery()
        {
            has_moved = true;
            if delivery.give(output) {
                output.is_awaited = true;
                self.unanswered.push_back((self.tick + 1, delivery));
            } else {
                self.unfinished = Some(delivery);
            }
        }
        self.tick += u64::from(has_moved);
        Ok(if output.is_full() { Supply::More } else { Supply::MoreAfter(QUIET) })
    }

    fn offset(&self) -> Json {
        self.tick.into()
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        self.committed = offset.as_u64().unwrap_or(0);
        while let Some((tick, delivery)) = self.unanswered.front().filter(|(tick, _)| *tick <= self.committed) {
            // At most once, an offset is committed before its batch is written. The next offset then shows that it was.
            if *tick == self.committed && delivery.lacks_reply() {
                self.wants_commit = true;
                break;
            }
            self.unanswered.pop_front().into_iter().for_each(|(_, delivery)| delivery.acknowledge());
        }
        self.context.bell.ring();
        Ok(())
    }
}

impl<S> Drop for Listener<S> {
    fn drop(&mut self) {
        let Some(Open { inbox, closing, tasks }) = self.open.take() else { return };
        let committed = self.unanswered.drain(..).filter(|(tick, _)| *tick <= self.committed);
        committed.for_each(|(_, delivery)| delivery.acknowledge());
        drop((inbox, self.unfinished.take()));
        closing.cancel();
        // The process may be about to end, and the answers of the last commit are still on their way out.
        _ = tasks.recv_timeout(FAREWELL);
    }
}
