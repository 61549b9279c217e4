//! The WebSocket to the hub. Runs carry on while it is down, and it is opened again for as long as it takes.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use millrace_protocol::link::{ENGINE_LEASE_MILLIS, FromEngine, FromHub, PROTOCOL, REPORT_MILLIS};
use tokio::net::TcpStream;
use tokio::time::{Instant, MissedTickBehavior, sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::{StatusCode, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};
use tokio_util::sync::CancellationToken;

use crate::supervisor::Supervisor;
use crate::{Engine, EngineError, trust};

const LEASE: Duration = Duration::from_millis(ENGINE_LEASE_MILLIS);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// How long a leaving engine waits for the hub to store its last report.
const FAREWELL: Duration = Duration::from_secs(1);
/// The wanted state holds whole documents.
const MAX_MESSAGE_BYTES: usize = 512 * 1024 * 1024;

enum Broken {
    /// Trying again will not help.
    Refused(String),
    Lost(String),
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

pub async fn follow(engine: Arc<Engine>, shutdown: CancellationToken) -> Result<(), EngineError> {
    let mut supervisor = Supervisor::new(engine.clone());
    let mut link = None;
    let ended = shutdown.run_until_cancelled(stay_linked(&engine, &mut supervisor, &mut link)).await;
    supervisor.stop_all().await;
    if let Some(mut link) = link.filter(|link: &Link| link.knows_wishes && ended.is_none()) {
        // The hub gets the same from the local checkpoints when the engine returns, so a failure here loses nothing.
        let _ = timeout(FAREWELL, link.say_farewell(&supervisor)).await;
    }
    ended.map_or(Ok(()), Err)
}

async fn stay_linked(engine: &Engine, supervisor: &mut Supervisor, current: &mut Option<Link>) -> EngineError {
    let mut pause = FIRST_RETRY;
    loop {
        let opened = timeout(LEASE, Link::open(engine)).await.unwrap_or_else(|_| Err(Broken::Lost("no answer".into())));
        let broken = match opened {
            Ok(link) => current.insert(link).converse(engine, supervisor).await,
            Err(broken) => broken,
        };
        if current.take().is_some_and(|link| link.knows_wishes) {
            pause = FIRST_RETRY;
        }
        match broken {
            Broken::Refused(reason) => return EngineError::Refused(reason),
            Broken::Lost(reason) if pause == FIRST_RETRY => {
                tracing::warn!(hub = %engine.hub, reason, "cannot reach the hub; jobs carry on, and the engine keeps trying");
            }
            Broken::Lost(reason) => tracing::debug!(reason, "still cannot reach the hub"),
        }
        // The jitter keeps a fleet from returning all at once.
        sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
        pause = (pause * 2).min(LONGEST_RETRY);
    }
}

struct Link {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    renewal: u64,
    /// Reports wait for the first wanted state, so that none leaves out a run that is about to be resumed.
    knows_wishes: bool,
}

impl Link {
    async fn open(engine: &Engine) -> Result<Self, Broken> {
        let mut request = engine.hub_route("/link").replacen("http", "ws", 1).into_client_request()?;
        let bearer = format!("Bearer {}", engine.token).parse();
        let bearer = bearer.map_err(|_| Broken::Refused("its token holds characters that no token has".into()))?;
        request.headers_mut().insert(header::AUTHORIZATION, bearer);
        let limits = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let (socket, _) = tokio_tungstenite::connect_async_with_config(request, Some(limits), true).await?;
        let mut link = Self { socket, renewal: 0, knows_wishes: false };
        let instance = engine.data_dir.instance().to_owned();
        link.send(&FromEngine::Hello { protocol: PROTOCOL, instance, profile: engine.profile.clone() }).await?;
        Ok(link)
    }

    async fn converse(&mut self, engine: &Engine, supervisor: &mut Supervisor) -> Broken {
        let mut beat = tokio::time::interval(Duration::from_millis(REPORT_MILLIS));
        beat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut lease_ends = Instant::now() + LEASE;
        loop {
            let step = tokio::select! {
                message = self.receive() => message.and_then(|message| {
                    if matches!(message, FromHub::Renewed { .. }) {
                        lease_ends = Instant::now() + LEASE;
                    }
                    self.obey(message, engine, supervisor)
                }),
                _ = beat.tick(), if self.knows_wishes => self.report(supervisor).await,
                () = supervisor.changed(), if self.knows_wishes => self.report(supervisor).await,
                () = sleep_until(lease_ends) => Err(Broken::Lost("the hub stopped acknowledging reports".into())),
            };
            if let Err(broken) = step {
                return broken;
            }
        }
    }

    fn obey(&mut self, message: FromHub, engine: &Engine, supervisor: &mut Supervisor) -> Result<(), Broken> {
        match message {
            FromHub::Welcome(welcome) => {
                tracing::info!(hub = %engine.hub, id = welcome.engine, "registered");
                engine.trust.accept(welcome, trust::now());
            }
            FromHub::Wanted { assignments } => {
                supervisor.reconcile(assignments);
                self.knows_wishes = true;
            }
            FromHub::Refused { reason } => return Err(Broken::Refused(reason)),
            FromHub::Renewed { .. } => {}
        }
        Ok(())
    }

    async fn say_farewell(&mut self, supervisor: &Supervisor) -> Result<(), Broken> {
        self.report(supervisor).await?;
        while self.receive().await? != (FromHub::Renewed { renewal: self.renewal }) {}
        Ok(self.socket.close(None).await?)
    }

    async fn report(&mut self, supervisor: &Supervisor) -> Result<(), Broken> {
        self.renewal += 1;
        self.send(&FromEngine::Report { renewal: self.renewal, runs: supervisor.report() }).await
    }

    async fn send(&mut self, message: &FromEngine) -> Result<(), Broken> {
        let text = serde_json::to_string(message).map_err(|error| Broken::Lost(error.to_string()))?;
        let sent = timeout(LEASE, self.socket.send(Message::text(text))).await;
        Ok(sent.map_err(|_| Broken::Lost("the hub stopped reading".into()))??)
    }

    async fn receive(&mut self) -> Result<FromHub, Broken> {
        while let Some(message) = self.socket.next().await {
            if let Message::Text(text) = message? {
                return serde_json::from_str(&text)
                    .map_err(|error| Broken::Lost(format!("unreadable message: {error}")));
            }
        }
        Err(Broken::Lost("the hub closed the link".into()))
    }
}
