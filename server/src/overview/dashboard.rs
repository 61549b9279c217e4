//! The home page's figures, in one answer.

use axum::extract::State;
use millrace_protocol::{
    Dashboard, Engine, EngineTally, JobQuery, JobSort, Named, Schedule, ScheduleQuery, ScheduleStatus, Standing,
    Upcoming,
};

use super::concerns;
use crate::access::may;
use crate::error::Result;
use crate::http::Json;
use crate::security::Caller;
use crate::store::Tx;
use crate::{Hub, engines, jobs, schedules};

const RED_JOBS: u32 = 6;
const UPCOMING: u32 = 5;

/// Says what needs attention, and how the jobs, engines and schedules stand.
#[utoipa::path(get, path = "/dashboard", tag = "overview", responses((status = OK, body = Dashboard)))]
pub async fn get_dashboard(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<Dashboard>> {
    let tx = &hub.store.read(&caller.actor).await?;
    let fleet = engines::list(tx).await?;
    let ended_first = JobQuery { sort: Some(JobSort::Status), descending: Some(true), ..JobQuery::default() };
    Ok(Json(Dashboard {
        red_jobs: jobs::list(tx, &JobQuery { attention: Some(true), limit: Some(RED_JOBS), ..ended_first }).await?,
        engine_concerns: concerns::of_engines(&fleet),
        queue: concerns::of_queue(tx).await?,
        schedule_concerns: concerns::of_schedules(tx).await?,
        sequence_concerns: concerns::of_sequences(tx).await?,
        alert_concerns: concerns::of_alerts(tx).await?,
        jobs: jobs::tally(tx).await?,
        engines: tally(&fleet),
        upcoming: upcoming(tx).await?,
    }))
}

fn tally(fleet: &[Engine]) -> EngineTally {
    let count = |standing| fleet.iter().filter(|engine| engine.standing() == standing).count() as u64;
    EngineTally {
        offline: count(Standing::Offline),
        draining: count(Standing::Draining),
        full: count(Standing::Full),
        available: count(Standing::Available),
    }
}

async fn upcoming(tx: &Tx) -> Result<Vec<Upcoming>> {
    let query =
        ScheduleQuery { status: Some(ScheduleStatus::Running), limit: Some(UPCOMING), ..ScheduleQuery::default() };
    let upcoming = |Schedule { id, name, action, target, next, .. }| {
        Some(Upcoming {
            schedule: Named { id, name },
            action: format!("{} “{}”", action.verb(), target.name),
            at: next?.at,
        })
    };
    Ok(schedules::list(tx, &query).await?.items.into_iter().filter_map(upcoming).collect())
}
