//! The scheduler over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{Forecast, NewSchedule, Page, Schedule, ScheduleQuery, ScheduleTrigger, Timing, TriggerQuery};
use utoipa_axum::routes;

use super::{commands, timetable, views};
use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_schedules, create_schedule))
        .routes(routes!(get_schedule, edit_schedule, delete_schedule))
        .routes(routes!(pause_schedule))
        .routes(routes!(resume_schedule))
        .routes(routes!(list_triggers))
        .routes(routes!(forecast_timing))
        .routes(routes!(list_time_zones))
}

/// Lists schedules by their next firing.
#[utoipa::path(
    get, path = "/schedules", tag = "schedules", params(ScheduleQuery),
    responses((status = OK, body = Page<Schedule>))
)]
async fn list_schedules(
    caller: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Query(query): Query<ScheduleQuery>,
) -> Result<Json<Page<Schedule>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a running schedule, which acts as the caller.
#[utoipa::path(post, path = "/schedules", tag = "schedules", responses((status = OK, body = Schedule)))]
async fn create_schedule(
    caller: Caller<may::OperateSchedules>,
    State(hub): State<Hub>,
    Json(new): Json<NewSchedule>,
) -> Result<Json<Schedule>> {
    hub.store.write(&caller.actor, async |tx| commands::create(tx, &new).await).await.map(Json)
}

/// Gives a schedule with its next firing and its last trigger.
#[utoipa::path(get, path = "/schedules/{id}", tag = "schedules", responses((status = OK, body = Schedule)))]
async fn get_schedule(
    caller: Caller<may::ReadSchedule>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Schedule>> {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces all that can be edited. A new timing counts from now, and it acts as the caller from then on.
#[utoipa::path(put, path = "/schedules/{id}", tag = "schedules", responses((status = OK, body = Schedule)))]
async fn edit_schedule(
    caller: Caller<may::WriteSchedule>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewSchedule>,
) -> Result<Json<Schedule>> {
    hub.store.write(&caller.actor, async |tx| commands::edit(tx, &id, &new).await).await.map(Json)
}

/// Deletes a schedule with its history. What it has started runs on.
#[utoipa::path(delete, path = "/schedules/{id}", tag = "schedules", responses((status = NO_CONTENT)))]
async fn delete_schedule(
    caller: Caller<may::WriteSchedule>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Keeps a schedule from firing. What it has started runs on.
#[utoipa::path(post, path = "/schedules/{id}/pause", tag = "schedules", responses((status = OK, body = Schedule)))]
async fn pause_schedule(
    caller: Caller<may::ExecuteSchedule>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Schedule>> {
    hub.store.write(&caller.actor, async |tx| commands::set_paused(tx, &id, true).await).await.map(Json)
}

/// Lets a schedule fire again. Its policy says what becomes of the triggers that it missed.
#[utoipa::path(post, path = "/schedules/{id}/resume", tag = "schedules", responses((status = OK, body = Schedule)))]
async fn resume_schedule(
    caller: Caller<may::ExecuteSchedule>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Schedule>> {
    hub.store.write(&caller.actor, async |tx| commands::set_paused(tx, &id, false).await).await.map(Json)
}

/// Lists past triggers with what came of each, newest first.
#[utoipa::path(
    get, path = "/schedules/triggers", tag = "schedules", params(TriggerQuery),
    responses((status = OK, body = Page<ScheduleTrigger>))
)]
async fn list_triggers(
    caller: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Query(query): Query<TriggerQuery>,
) -> Result<Json<Page<ScheduleTrigger>>> {
    views::triggers(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Gives a timing in plain words with its next five firings, or what is wrong with it. Nothing is stored.
#[utoipa::path(post, path = "/schedules/forecast", tag = "schedules", responses((status = OK, body = Forecast)))]
async fn forecast_timing(
    _: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Json(timing): Json<Timing>,
) -> Result<Json<Forecast>> {
    views::forecast(&timing, hub.store.now().await?).map(Json)
}

/// Lists the time zones that the hub knows.
#[utoipa::path(get, path = "/schedules/time-zones", tag = "schedules", responses((status = OK, body = Vec<String>)))]
async fn list_time_zones(_: Caller<may::ViewJobs>) -> Json<Vec<String>> {
    Json(timetable::zone_names())
}
