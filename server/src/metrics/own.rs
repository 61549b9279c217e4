//! The hub's measurements of itself.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use millrace_telemetry::{Labels, Meter};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;

use super::series::{HUB_DATABASE, HUB_JOBS, HUB_LINKS, HUB_PROCESS, HUB_QUEUE, HUB_REQUESTS, HUBS, Topic};
use crate::error::Result;
use crate::store::Actor;
use crate::{Hub, jobs, security};

const SLOW: Duration = Duration::from_secs(1);
/// A database that took longer than this to tell the time has not told it well.
const PROMPT: Duration = Duration::from_millis(50);
const SECONDS: [f64; 10] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0];
const METHODS: [Method; 5] = [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::DELETE];

pub struct Own {
    pub name: String,
    pub meter: Meter,
    pub reports: Counter,
    pub requests: Family<Labels, Counter>,
    pub request_seconds: Family<Labels, Histogram>,
    pub database_seconds: Histogram,
    /// The fields of [`HUB_REQUESTS`], since the last sample.
    recent_requests: [AtomicU64; 4],
    sampled_reports: AtomicU64,
}

impl Own {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            meter: Meter::new(),
            reports: Counter::default(),
            requests: Family::default(),
            request_seconds: Family::new_with_constructor(|| Histogram::new(SECONDS)),
            database_seconds: Histogram::new(SECONDS),
            recent_requests: Default::default(),
            sampled_reports: AtomicU64::default(),
        }
    }
}

pub async fn count_request(State(hub): State<Hub>, request: Request, next: Next) -> Response {
    // Nothing that a caller chooses freely may become a label, or there would be no end of them.
    let route = ("route", request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str).to_owned());
    let method = if METHODS.contains(request.method()) { request.method().as_str() } else { "other" }.to_owned();
    let began = Instant::now();
    let response = next.run(request).await;

    let (own, took, status) = (&hub.history.own, began.elapsed(), response.status());
    own.request_seconds.get_or_create(&vec![route.clone()]).observe(took.as_secs_f64());
    own.requests.get_or_create(&vec![route, ("method", method), ("status", status.as_str().to_owned())]).inc();
    let added = [1, status.is_server_error().into(), (took >= SLOW).into(), took.as_micros() as u64];
    for (sum, added) in own.recent_requests.iter().zip(added) {
        sum.fetch_add(added, Ordering::Relaxed);
    }
    response
}

/// Needs no database, and so goes on while that is away.
pub fn sample_process(hub: &Hub) {
    let own = &hub.history.own;
    let (vitals, reports) = (own.meter.read(), own.reports.get());
    note(hub, &HUB_PROCESS, &[vitals.cpu_percent.into(), vitals.memory_bytes as f64]);
    note(hub, &HUB_REQUESTS, &own.recent_requests.each_ref().map(|sum| sum.swap(0, Ordering::Relaxed) as f64));
    let stored = reports - own.sampled_reports.swap(reports, Ordering::Relaxed);
    note(hub, &HUB_LINKS, &[stored as f64, hub.history.linked_engines() as f64]);
}

/// Times the database, and counts the jobs of all organizations.
pub async fn sample_database(hub: &Hub) -> Result<()> {
    let began = Instant::now();
    let (now, took) = (hub.store.now().await?, began.elapsed());
    if took < PROMPT {
        hub.history.set_clock(now);
    }
    hub.history.own.database_seconds.observe(took.as_secs_f64());
    note(hub, &HUB_DATABASE, &[took.as_secs_f64() * 1000.0]);

    let mut counts = [0.0; 7];
    for organization in security::organizations::ids(&hub.store).await? {
        let tx = hub.store.read(&Actor::system(&organization)).await?;
        let (tally, queued) = (jobs::tally(&tx).await?, jobs::queue_length(&tx).await?);
        let by_status = [tally.active, tally.activating, tally.deactivating, tally.inactive, tally.inactive_error];
        let own = by_status.into_iter().chain([queued, tally.attention]);
        counts.iter_mut().zip(own).for_each(|(sum, count)| *sum += count as f64);
    }
    let (by_status, queue) = counts.split_at(HUB_JOBS.fields.len());
    note(hub, &HUB_JOBS, by_status);
    note(hub, &HUB_QUEUE, queue);
    Ok(())
}

fn note(hub: &Hub, topic: &'static Topic, values: &[f64]) {
    hub.history.note(topic, &hub.founder.organization, HUBS, &hub.history.own.name, values);
}
