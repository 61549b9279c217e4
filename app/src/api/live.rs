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

const SUBJECTS: [Subject; 6] =
    [Subject::Pipeline, Subject::Job, Subject::Engine, Subject::Token, Subject::User, Subject::Organization];
/// Changes that arrive this close together cause one refresh.
const BURST: Duration = Duration::from_millis(150);
const RECONNECT_DELAY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Live {
    changes: [(Subject, Trigger); SUBJECTS.len()],
    /// For views that care about one thing alone, by its id.
    watchers: StoredValue<Vec<(String, Trigger)>>,
    interrupted: RwSignal<bool>,
}

impl Live {
    /// Listens, and reconnects, for as long as the calling component is mounted.
    pub fn provide() -> Self {
        let live = Self {
            changes: SUBJECTS.map(|subject| (subject, Trigger::new())),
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

    /// Whether the connection is down, so that what is on screen may be out of date.
    pub fn is_interrupted(self) -> bool {
        self.interrupted.get()
    }

    /// Has every view of this kind of thing read again, without waiting to hear from the hub.
    pub fn refresh(self, subject: Subject) {
        self.changes.iter().filter(|(own, _)| *own == subject).for_each(|(_, trigger)| trigger.notify());
    }

    pub fn refresh_all(self) {
        SUBJECTS.into_iter().for_each(|subject| self.refresh(subject));
        self.refresh_watchers(|_| true);
    }

    fn refresh_watchers(self, is_changed: impl Fn(&str) -> bool) {
        let watchers = self.watchers.get_value();
        watchers.iter().filter(|(id, _)| is_changed(id)).for_each(|(_, trigger)| trigger.notify());
    }

    async fn listen(self) -> Option<()> {
        let origin = window().location().origin().ok()?.replacen("http", "ws", 1);
        let mut socket = WebSocket::open(&format!("{origin}{}", api_path(&["live"]))).ok()?;
        poll_fn(|context| socket.poll_ready_unpin(context)).await.ok()?;
        matches!(socket.state(), State::Open).then_some(())?;
        self.interrupted.set(false);
        // Anything may have changed while nobody was listening.
        self.refresh_all();

        let mut bursts = socket.ready_chunks(1024);
        loop {
            for message in bursts.next().await? {
                if let Message::Text(text) = message.ok()?
                    && let Ok(change) = serde_json::from_str::<Change>(&text)
                {
                    self.refresh(change.subject);
                    self.refresh_watchers(|id| id == change.id);
                }
            }
            sleep(BURST).await;
        }
    }
}
