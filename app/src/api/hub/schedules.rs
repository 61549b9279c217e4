//! The scheduler's routes.

use futures_util::{FutureExt, TryFutureExt};
use gloo_net::http::Method;
use millrace_protocol::*;

use super::{asking, get, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &ScheduleQuery) -> Call<Page<Schedule>> {
    asking(&["schedules"], query).call()
}

/// Those that would start the job, alone or in a sequence.
pub fn running_for_job(job: &str) -> Call<Vec<Named>> {
    let (status, starts) = (Some(ScheduleStatus::Running), Some(job.to_owned()));
    let page = list(&ScheduleQuery { status, starts, limit: Some(u32::MAX), ..ScheduleQuery::default() });
    page.map_ok(|page| page.items.into_iter().map(|Schedule { id, name, .. }| Named { id, name }).collect())
        .boxed_local()
}

/// Without an `id`, it creates one.
pub fn save(id: Option<&str>, schedule: &NewSchedule) -> Call<Schedule> {
    id.map_or_else(|| post(&["schedules"]), |id| Request::hub(Method::PUT, &["schedules", id])).json(schedule).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["schedules", id])
}

pub fn pause(id: &str) -> Call<Schedule> {
    post(&["schedules", id, "pause"]).call()
}

pub fn resume(id: &str) -> Call<Schedule> {
    post(&["schedules", id, "resume"]).call()
}

pub fn triggers(query: &TriggerQuery) -> Call<Page<ScheduleTrigger>> {
    asking(&["schedules", "triggers"], query).call()
}

pub fn forecast(timing: &Timing) -> Call<Forecast> {
    post(&["schedules", "forecast"]).json(timing).call()
}

pub fn time_zones() -> Call<Vec<String>> {
    get(&["schedules", "time-zones"]).call()
}
