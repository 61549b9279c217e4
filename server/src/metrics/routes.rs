//! History over HTTP.

use std::collections::BTreeSet;

use axum::extract::State;
use millrace_protocol::{History, HistoryQuery};
use utoipa_axum::routes;

use super::archive::Wanted;
use super::charts::{self, Layout};
use super::series::{HUBS, floor};
use super::tiers::{FINE, Plan};
use crate::access::may;
use crate::error::{Error, Result};
use crate::http::{Json, Path, Query, Routes};
use crate::security::{Caller, Pass};
use crate::{Hub, engines, jobs};

const DEFAULT_SECONDS: u32 = 15 * 60;
/// How long after a step's end every hub is expected to have stored it.
const WRITING_MILLIS: i64 = 500;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(job_history)).routes(routes!(engine_history)).routes(routes!(system_history))
}

/// Charts a job's input, output and errors over a range of time.
#[utoipa::path(get, path = "/jobs/{id}/history", tag = "history", params(HistoryQuery), responses((status = OK, body = History)))]
async fn job_history(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(mut query): Query<HistoryQuery>,
) -> Result<Json<History>> {
    let tx = hub.store.read(&caller.actor).await?;
    let job = jobs::get(&tx, &id).await?;
    if query.part.as_ref().is_some_and(|part| part.parse::<u32>().is_err()) {
        return Err(Error::bad_request("The part of a job is the number of an instance.").at("part"));
    }
    if query.latest_run.take() == Some(true)
        && let Some(run) = jobs::run(&tx, &id, job.run_count).await?
    {
        // Its last report is noted a moment after the transaction that ends it began.
        (query.from, query.to, query.seconds) = (Some(run.started_at), run.ended_at.map(|end| end + FINE.step), None);
    }
    // InfluxDB may be slow, and must not keep a connection to the database from others.
    drop(tx);
    answer(&hub, &caller, &id, charts::JOB, query).await
}

/// Charts an engine's CPU, memory and jobs over a range of time.
#[utoipa::path(get, path = "/engines/{id}/history", tag = "history", params(HistoryQuery), responses((status = OK, body = History)))]
async fn engine_history(
    caller: Caller<may::ReadEngine>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<HistoryQuery>,
) -> Result<Json<History>> {
    engines::get(&hub.store.read(&caller.actor).await?, &id).await?;
    answer(&hub, &caller, &id, charts::ENGINE, query).await
}

/// Charts a hub's own metrics over a range of time, for the system administrator.
#[utoipa::path(get, path = "/system/history", tag = "history", params(HistoryQuery), responses((status = OK, body = History)))]
async fn system_history(
    caller: Caller<may::AdministerSystem>,
    State(hub): State<Hub>,
    Query(mut query): Query<HistoryQuery>,
) -> Result<Json<History>> {
    query.part.get_or_insert_with(|| hub.history.own.name.clone());
    answer(&hub, &caller, HUBS, charts::HUB, query).await
}

async fn answer(
    hub: &Hub,
    caller: &Pass,
    subject: &str,
    layouts: &[Layout],
    query: HistoryQuery,
) -> Result<Json<History>> {
    let (recorder, now) = (&hub.history, hub.history.now());
    let present = floor(now - WRITING_MILLIS, FINE.step);
    let (from, to) = range(&query, now, present)?;
    let plan = Plan::new(recorder.archive.tiers(), from..to, now);

    let mut topics: Vec<_> = layouts.iter().map(|layout| layout.topic).collect();
    topics.dedup();
    let wanted = Wanted { actor: &caller.actor, subject, topics: &topics, plan: &plan };
    let mut rows = recorder.archive.read(hub, &wanted).await?;
    let parts: BTreeSet<_> = rows.iter().map(|row| row.part.clone()).filter(|part| !part.is_empty()).collect();
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_key(|part| part.parse::<u32>().ok());
    rows.retain(|row| query.part.as_ref().is_none_or(|part| *part == row.part));

    Ok(Json(History {
        from: plan.range.start,
        to: plan.range.end,
        step: plan.step,
        // A while longer, for a hub that is late with the last step.
        is_live: query.to.is_none_or(|to| to + 2 * FINE.step > present),
        charts: layouts.iter().map(|layout| layout.draw(&rows, &plan)).collect(),
        part: query.part,
        parts,
        problem: recorder.health.borrow().problem(),
    }))
}

/// Never empty, and never past `present`, which is the end of what has been stored.
fn range(query: &HistoryQuery, now: i64, present: i64) -> Result<(i64, i64)> {
    let refuse = |field, message| Err(Error::bad_request(message).at(field));
    let to = query.to.unwrap_or(present).min(present);
    let from = match (query.from, query.seconds) {
        _ if query.latest_run == Some(true) => return refuse("latest_run", "Only a job has runs."),
        _ if query.to.is_some_and(|to| !(FINE.step..i64::MAX / 2).contains(&to)) => {
            return refuse("to", "The end of the range must be a time after 1970.");
        }
        (Some(_), Some(_)) => return refuse("seconds", "Give the start of the range or its length, but not both."),
        (Some(..0), _) => return refuse("from", "The start of the range must be a time after 1970."),
        (Some(from), _) if query.to.is_some_and(|to| to <= from) => {
            return refuse("to", "The range must end after it starts.");
        }
        (Some(from), _) if from > now + 60_000 => return refuse("from", "The range starts in the future."),
        (Some(from), _) => from,
        (None, Some(0)) => return refuse("seconds", "The range must be at least a second long."),
        (None, seconds) => (to - 1000 * i64::from(seconds.unwrap_or(DEFAULT_SECONDS))).max(0),
    };
    Ok((from.min(to - 1), to))
}
