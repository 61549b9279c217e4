//! A job's counts as they change: pushed over a socket, or asked for while there is none.

use std::time::Duration;

use futures_util::StreamExt;
use gloo_net::websocket::Message;
use gloo_timers::future::sleep;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use millrace_protocol::{Counts, JobMetrics, Pace};

use crate::api::{self, Remote};

const RECONNECT_DELAY: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    Opening,
    Pushed,
    Polled,
    Lost,
}

#[derive(Clone, Copy)]
pub struct Feed {
    pub metrics: RwSignal<JobMetrics>,
    pace: RwSignal<Pace>,
    /// Never `Lost`, which is for `polled` to say.
    socket: RwSignal<Contact>,
    polled: Remote<JobMetrics>,
}

impl Feed {
    /// Follows the job for as long as the calling component is mounted.
    pub fn of(job: String) -> Self {
        let id = job.clone();
        let polled = Remote::new(move || api::jobs::metrics(&id));
        let feed = Self {
            metrics: RwSignal::default(),
            pace: RwSignal::default(),
            socket: RwSignal::new(Contact::Opening),
            polled,
        };
        polled.poll_while(move || feed.socket.get() != Contact::Pushed);
        // An answer may be older than what the socket has brought meanwhile.
        Effect::new(move |_| {
            polled
                .value
                .get()
                .filter(|_| feed.socket.get_untracked() != Contact::Pushed)
                .map(|metrics| feed.take(metrics))
        });
        spawn_local_scoped_with_cancellation(async move {
            loop {
                if polled.error.read_untracked().is_none() {
                    feed.listen(&job).await;
                }
                feed.socket.set(Contact::Polled);
                sleep(RECONNECT_DELAY).await;
            }
        });
        feed
    }

    pub fn contact(self) -> Contact {
        match self.socket.get() {
            Contact::Polled if self.polled.error.read().is_some() => Contact::Lost,
            contact => contact,
        }
    }

    /// As [`Pace::rate`], and none while the counts are out of date.
    pub fn rate(self, instances: &[u32], count: &dyn Fn(&Counts) -> u64) -> Option<f64> {
        self.pace.read().rate(instances, count).filter(|_| self.contact() != Contact::Lost)
    }

    async fn listen(self, job: &str) -> Option<()> {
        let mut socket = api::open_socket(&["jobs", job, "live"])?;
        loop {
            if let Message::Text(text) = socket.next().await?.ok()? {
                self.take(serde_json::from_str(&text).ok()?);
                self.socket.set(Contact::Pushed);
            }
        }
    }

    fn take(self, metrics: JobMetrics) {
        self.pace.write().note(&metrics);
        self.metrics.set(metrics);
    }
}
