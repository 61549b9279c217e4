//! Data that a view reads from a server.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// The latest answer to a request. Unlike a resource, it keeps its value when a later request fails, so a hiccup of
/// the network does not blank the page.
pub struct Remote<T: 'static> {
    pub value: RwSignal<Option<T>>,
    /// Why the latest request failed, if it did.
    pub error: RwSignal<Option<Error>>,
    reload: Trigger,
    progress: StoredValue<Progress>,
}

/// The numbers of the latest request that was sent and of the latest that was answered.
#[derive(Clone, Copy, Default)]
struct Progress {
    sent: u64,
    answered: u64,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

impl<T: Send + Sync + 'static> Remote<T> {
    /// Sends the request now, and again when a signal that `request` reads changes.
    pub fn new<F: Future<Output = Result<T>> + 'static>(request: impl Fn() -> F + 'static) -> Self {
        let remote = Self {
            value: RwSignal::new(None),
            error: RwSignal::new(None),
            reload: Trigger::new(),
            progress: StoredValue::default(),
        };
        Effect::new(move || {
            remote.reload.track();
            let number = remote.progress.get_value().sent + 1;
            remote.progress.write_value().sent = number;
            let answer = request();
            spawn_local(async move { remote.receive(number, answer.await) });
        });
        remote
    }

    pub fn reload(self) {
        self.reload.notify();
    }

    /// Reloads each second for as long as `wanted` holds and the tab is in view.
    pub fn poll_while(self, wanted: impl Fn() -> bool + 'static) {
        let tick = move || {
            let idle = self.progress.try_get_value().is_some_and(|progress| progress.answered == progress.sent);
            if idle && !document().hidden() && untrack(&wanted) {
                self.reload();
            }
        };
        if let Ok(timer) = set_interval_with_handle(tick, POLL_INTERVAL) {
            on_cleanup(move || timer.clear());
        }
    }

    /// Reads the value, if it has arrived.
    pub fn with<R>(self, read: impl FnOnce(&T) -> R) -> Option<R> {
        self.value.with(|value| value.as_ref().map(read))
    }

    pub fn message(self) -> Signal<Option<String>> {
        Signal::derive(move || self.error.read().as_ref().map(Error::to_string))
    }

    /// Drops an answer that was overtaken, or whose view is gone.
    fn receive(self, number: u64, answer: Result<T>) {
        if self.progress.try_get_value().is_none_or(|progress| progress.answered > number) {
            return;
        }
        self.progress.write_value().answered = number;
        self.error.set(answer.map(|value| self.value.set(Some(value))).err());
    }
}
