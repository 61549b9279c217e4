//! The hubs that an engine may use, which share one database.

use std::sync::atomic::{AtomicUsize, Ordering};

use url::Url;

use crate::Registration;

pub struct Hubs {
    urls: Vec<Url>,
    turn: AtomicUsize,
    /// The engine's own.
    pub token: String,
}

impl Hubs {
    /// Starts at any of them, so that a fleet spreads over all.
    pub fn new(Registration { hubs: urls, token }: Registration) -> Option<Self> {
        let first = fastrand::choice(0..urls.len())?;
        Some(Self { urls, turn: first.into(), token })
    }

    pub fn count(&self) -> usize {
        self.urls.len()
    }

    /// The one that the link is open to, or is trying.
    pub fn current(&self) -> &Url {
        &self.urls[self.turn.load(Ordering::Relaxed) % self.urls.len()]
    }

    pub fn move_on(&self) {
        self.turn.fetch_add(1, Ordering::Relaxed);
    }

    /// A route of the current hub's API. A hub may be served under a path.
    pub fn route(&self, path: &str) -> String {
        format!("{}{}{path}", self.current().as_str().trim_end_matches('/'), millrace_protocol::API)
    }

    pub fn have(&self, url: &str) -> bool {
        self.urls.iter().any(|own| own.as_str() == url)
    }

    /// Whether a page of this origin comes from one of several hubs. The linked one speaks only for itself.
    pub fn have_origin(&self, origin: &[u8]) -> bool {
        self.urls.len() > 1 && self.urls.iter().any(|url| url.origin().ascii_serialization().as_bytes() == origin)
    }
}
