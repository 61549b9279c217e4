//! The hub's live updates, as signals.

use std::time::Duration;

use futures_util::future::poll_fn;
use futures_util::{SinkExt, StreamExt};
use gloo_net::websocket::futures::WebSocket;
use gloo_net::websocket::{Message, State};
use gloo_timers::future::sleep;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use millrace_protocol::{Change, Subject};

use super::http::api_path;
use crate::kit::now_ms;

/// Changes that arrive this close together cause one refresh.
const BURST: Duration = Duration::from_millis(150);
/// While a large fleet keeps sending more changes than this in a burst, views refresh only once in a `FLOOD`.
const FLOOD_CHANGES: usize = 20;
const FLOOD: Duration = Duration::from_secs(1);
const RECONNECT_DELAY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Live {
    changes: [(Subject, Trigger); Subject::ALL.len()],
    /// For views that care about one thing alone, by its id.
    watchers: StoredValue<Vec<(String, Trigger)>>,
    interrupted: RwSignal<bool>,
}

impl Live {
    /// Listens, and reconnects, for as long as the calling component is mounted.
    pub fn provide() -> Self {
        let live = Self {
            changes: Subject::ALL.map(|subject| (subject, Trigger::new())),
            watchers: StoredValue::default(),
            interrupted: RwSignal::new(false),
        };
        provide_context(live);
        spawn_local_scoped_with_cancellation(async move {
            loop {
                live.listen().await;
                live.interrupted.set(true);
                sleep(RECONNECT_DELAY).await;
                // A socket does not say why it was refused. This request finds out if the session has ended.
                let _ = super::session::user().await;
            }
        });
        live
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// Runs the calling effect again whenever something of this kind changes.
    pub fn track(self, subject: Subject) {
        self.changes.iter().filter(|(own, _)| *own == subject).for_each(|(_, trigger)| trigger.track());
    }

    /// Fires whenever the thing with this id changes, for as long as the calling component is mounted.
    pub fn about(self, id: String) -> Trigger {
        let trigger = Trigger::new();
        self.watchers.update_value(|watchers| {
            watchers.retain(|(_, trigger)| !trigger.is_disposed());
            watchers.push((id, trigger));
        });
        trigger
    }

    /// For [`Remote::poll_while`](super::Remote::poll_while), where reading at every change would cost too much. It
    /// says whether a thing of these kinds has changed, or this long has passed, since it last said so.
    pub fn staleness(self, subjects: &'static [Subject], millis: i64) -> impl Fn() -> bool + 'static {
        let due_at = StoredValue::new(now_ms() + millis);
        let track = move || subjects.iter().for_each(|subject| self.track(*subject));
        Effect::watch(track, move |_, _, _| due_at.set_value(0), false);
        move || (now_ms() >= due_at.get_value()).then(|| due_at.set_value(now_ms() + millis)).is_some()
    }

    /// Whether the connection is down, so that what is on screen may be out of date.
    pub fn is_interrupted(self) -> bool {
        self.interrupted.get()
    }

    /// Has every view of this kind of thing read again, without waiting to hear from the hub.
    pub fn refresh(self, subject: Subject) {
        self.changes.iter().filter(|(own, _)| *own == subject).for_each(|(_, trigger)| trigger.notify());
    }

    /// The same, and also the views that watch the thing with this id.
    pub fn refresh_one(self, subject: Subject, id: &str) {
        self.refresh(subject);
        self.refresh_watchers(|own| own == id);
    }

    pub fn refresh_all(self) {
        Subject::ALL.into_iter().for_each(|subject| self.refresh(subject));
        self.refresh_watchers(|_| true);
    }

    fn refresh_watchers(self, is_changed: impl Fn(&str) -> bool) {
        let watchers = self.watchers.try_get_value().unwrap_or_default();
        watchers.iter().filter(|(id, _)| is_changed(id)).for_each(|(_, trigger)| trigger.notify());
    }

    async fn listen(self) -> Option<()> {
        let mut socket = open_socket(&["live"])?;
        poll_fn(|context| socket.poll_ready_unpin(context)).await.ok()?;
        matches!(socket.state(), State::Open).then_some(())?;
        self.interrupted.set(false);
        // Anything may have changed while nobody was listening.
        self.refresh_all();

        let mut bursts = socket.ready_chunks(1 << 14);
        loop {
            let burst = bursts.next().await?;
            let pause = if burst.len() > FLOOD_CHANGES { FLOOD } else { BURST };
            for message in burst {
                if let Message::Text(text) = message.ok()?
                    && let Ok(change) = serde_json::from_str::<Change>(&text)
                {
                    match change.subject {
                        // What the user may read can have changed with it.
                        Subject::Group | Subject::User if !change.action.starts_with("sign") => self.refresh_all(),
                        subject => self.refresh_one(subject, &change.id),
                    }
                }
            }
            sleep(pause).await;
        }
    }
}

/// Begins to open a socket to one of the hub's routes.
pub fn open_socket(path: &[&str]) -> Option<WebSocket> {
    let origin = window().location().origin().ok()?.replacen("http", "ws", 1);
    WebSocket::open(&format!("{origin}{}", api_path(path))).ok()
}
