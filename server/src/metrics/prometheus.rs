//! The hub's `/metrics`: the caller's organization and, for the system administrator, the hub itself.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use millrace_protocol::{Engine, Job, JobQuery, Presence};
use millrace_telemetry::{Labels, Scrape};
use serde::Serialize;
use utoipa_axum::routes;

use super::Recorder;
use crate::access::may;
use crate::error::Result;
use crate::http::Routes;
use crate::security::Caller;
use crate::store::Tx;
use crate::{Hub, engines, jobs};

const MAX_PROBLEMS: u32 = 500;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(scrape))
}

/// Gives Prometheus the organization's jobs and engines and, with the system administrator's token, this hub's own metrics.
#[utoipa::path(get, path = "/metrics", tag = "history", responses((status = OK, body = String, content_type = "application/openmetrics-text")))]
async fn scrape(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<impl IntoResponse> {
    let recorder = caller.rights.is_system_administrator.then_some(&*hub.history);
    let mut scrape = Scrape::new(recorder.map(|recorder| recorder.own.meter.read()));
    if let Some(recorder) = recorder {
        add_hub(&mut scrape, recorder);
    }
    let tx = hub.store.read(&caller.actor).await?;
    add_jobs(&mut scrape, &tx).await?;
    add_engines(&mut scrape, &engines::list(&tx).await?);
    Ok(([(header::CONTENT_TYPE, Scrape::CONTENT_TYPE)], scrape.into_text()))
}

fn add_hub(scrape: &mut Scrape, recorder: &Recorder) {
    let (own, health) = (&recorder.own, recorder.health.borrow().clone());
    scrape.add("hub_requests", "Requests to the API", own.requests.clone());
    scrape.add("hub_request_seconds", "How long the API took to answer", own.request_seconds.clone());
    scrape.add("hub_reports", "Engines' reports that this hub stored", own.reports.clone());
    scrape.add("hub_database_seconds", "A round trip to the database", own.database_seconds.clone());
    scrape.gauge("hub_linked_engines", "Engines that report to this hub", recorder.linked_engines() as f64);
    scrape.gauge("hub_history_failing", "1 while history cannot be stored", health.fault.is_some().into());
    scrape.gauge("hub_history_waiting", "Measurements that wait to be stored", health.waiting as f64);
    scrape.counters("hub_history_dropped", "Measurements that were given up", [(Labels::new(), health.dropped as f64)]);
}

async fn add_jobs(scrape: &mut Scrape, tx: &Tx) -> Result<()> {
    let tally = jobs::tally(tx).await?;
    let by_status = [
        ("inactive", tally.inactive),
        ("inactive_error", tally.inactive_error),
        ("activating", tally.activating),
        ("active", tally.active),
        ("deactivating", tally.deactivating),
    ];
    let by_status = by_status.map(|(status, jobs)| (vec![("status", status.to_owned())], jobs as f64));
    scrape.gauges("jobs", "Jobs by status", by_status);
    scrape.gauge("jobs_with_problem", "Jobs that need attention", tally.attention as f64);
    scrape.gauge("queued_instances", "Instances that wait for an engine", jobs::queue_length(tx).await? as f64);

    let troubled = JobQuery { attention: Some(true), limit: Some(MAX_PROBLEMS), ..JobQuery::default() };
    let problem = |job: Job| {
        let problem = job.problem?;
        let labels = vec![("job_id", job.id), ("job_name", job.name), ("kind", word(problem.kind))];
        Some((labels, problem.since as f64 / 1000.0))
    };
    let problems = jobs::list(tx, &troubled).await?.items.into_iter().filter_map(problem);
    scrape.gauges("job_problem_since_seconds", "When a job's problem began", problems);
    Ok(())
}

fn add_engines(scrape: &mut Scrape, fleet: &[Engine]) {
    let labels = |engine: &Engine| vec![("engine_id", engine.id.clone()), ("engine_name", engine.profile.name.clone())];
    let by_presence = [Presence::Online, Presence::Away, Presence::Lost].map(|presence| {
        (vec![("presence", word(presence))], fleet.iter().filter(|engine| engine.presence == presence).count() as f64)
    });
    scrape.gauges("engines", "Engines by presence", by_presence);
    let each = |read: fn(&Engine) -> f64| fleet.iter().map(move |engine| (labels(engine), read(engine)));
    scrape.gauges("engine_online", "1 while it is in touch", each(|engine| engine.is_online().into()));
    scrape.gauges("engine_jobs", "The instances that it holds", each(|engine| engine.active_jobs.into()));
    let online = fleet.iter().filter(|engine| engine.is_online());
    let vitals: Vec<_> = online.filter_map(|engine| Some((labels(engine), engine.vitals?))).collect();
    scrape.vitals("engine", &vitals);
}

/// A variant's name in the API.
fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|word| Some(word.as_str()?.to_owned())).unwrap_or_default()
}
