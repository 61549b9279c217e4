//! The engine's `/metrics`, for Prometheus. It needs no hub, so it goes on answering while that is away.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use millrace_protocol::link::RunState;
use millrace_protocol::{Counts, StageCounts, Totals};
use millrace_telemetry::{Labels, Scrape};
use ring::digest::{SHA256, digest};

use super::refusal::Refusal;
use crate::Engine;

pub async fn scrape(State(engine): State<Arc<Engine>>, headers: HeaderMap) -> Result<impl IntoResponse, Refusal> {
    admit(engine.metrics_token.as_deref(), &headers)?;
    let (mut states, mut counts) = (Vec::new(), Vec::new());
    for run in engine.runs.all() {
        // Prometheus keeps the labels `job` and `instance` for itself.
        let labels = vec![
            ("job_id", run.job.clone()),
            ("job_name", run.job_name.clone()),
            ("job_instance", run.instance.to_string()),
        ];
        states.push((with(&labels, "state", state_name(&run.state())), 1.0));
        counts.push((labels, run.counts()));
    }
    let mut scrape = Scrape::new(Some(engine.vitals.read()));
    scrape.gauge("runs", "The instances of jobs that it holds", states.len() as f64);
    scrape.gauges("run_state", "1 for the state that an instance is in", states);
    add_counts(&mut scrape, &counts);
    Ok(([(header::CONTENT_TYPE, Scrape::CONTENT_TYPE)], scrape.into_text()))
}

fn admit(token: Option<&str>, headers: &HeaderMap) -> Result<(), Refusal> {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    let message = match (token, given) {
        // Comparing digests takes a time that tells nothing of the token.
        (Some(token), Some(given)) if digest(&SHA256, token.as_bytes()).as_ref() == digest(&SHA256, given).as_ref() => {
            return Ok(());
        }
        (Some(_), _) => "Send the engine's metrics token as `Authorization: Bearer TOKEN`.",
        (None, _) => "This engine's metrics are closed. Start it with --metrics-token to open them.",
    };
    Err(Refusal::new(StatusCode::UNAUTHORIZED, "unauthorized", message))
}

fn add_counts(scrape: &mut Scrape, runs: &[(Labels, Counts)]) {
    let records = runs.iter().flat_map(|(labels, counts)| {
        let Totals { input, output, error } = counts.records;
        by_kind(labels, &[("input", input), ("output", output), ("error", error)])
    });
    scrape.counters("records", "Records of an instance in its run", records);

    let stages = runs.iter().flat_map(|(labels, counts)| {
        counts.stages.iter().map(move |(stage, counts)| (with(labels, "stage", stage), counts))
    });
    let records = stages.clone().flat_map(|(labels, &StageCounts { input, output, error, discarded, .. })| {
        by_kind(&labels, &[("input", input), ("output", output), ("error", error), ("discarded", discarded)])
    });
    scrape.counters("stage_records", "Records of a stage in its run", records);
    let busy = stages.map(|(labels, counts)| (labels, counts.busy_nanos as f64 / 1e9));
    scrape.counters("stage_busy_seconds", "The time that a stage has worked in its run", busy);
}

fn by_kind(labels: &Labels, counts: &[(&str, u64)]) -> Vec<(Labels, f64)> {
    counts.iter().map(|&(kind, count)| (with(labels, "kind", kind), count as f64)).collect()
}

fn with(labels: &Labels, name: &'static str, value: &str) -> Labels {
    labels.iter().cloned().chain([(name, value.to_owned())]).collect()
}

fn state_name(state: &RunState) -> &'static str {
    match state {
        RunState::Starting => "starting",
        RunState::Running => "running",
        RunState::Retrying { .. } => "retrying",
        RunState::Ended { .. } => "ended",
    }
}
