//! A route for each action.

use axum::extract::State;
use millrace_protocol::{Job, JobAction};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::jobs::act;
use crate::security::{Caller, Pass};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(start_job))
        .routes(routes!(stop_job))
        .routes(routes!(force_stop_job))
        .routes(routes!(reset_origin))
        .routes(routes!(acknowledge_job))
        .routes(routes!(synchronize_job))
        .routes(routes!(balance_job))
        .routes(routes!(upgrade_job))
}

/// Starts a run, which waits for engines if need be. A job that is already started is left as it is.
#[utoipa::path(post, path = "/jobs/{id}/start", tag = "jobs", responses((status = OK, body = Job)))]
async fn start_job(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::Start).await
}

/// Asks the job to stop, and forces it after its `stop_seconds`. It is inactive once its engines say so.
#[utoipa::path(post, path = "/jobs/{id}/stop", tag = "jobs", responses((status = OK, body = Job)))]
async fn stop_job(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::Stop).await
}

/// Ends the job at once, giving up its work since the last checkpoint.
#[utoipa::path(post, path = "/jobs/{id}/force-stop", tag = "jobs", responses((status = OK, body = Job)))]
async fn force_stop_job(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::ForceStop).await
}

/// Makes an inactive job's next run read from the beginning.
#[utoipa::path(post, path = "/jobs/{id}/reset-origin", tag = "jobs", responses((status = OK, body = Job)))]
async fn reset_origin(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::ResetOrigin).await
}

/// Clears the error with which an inactive job's last run ended.
#[utoipa::path(post, path = "/jobs/{id}/acknowledge", tag = "jobs", responses((status = OK, body = Job)))]
async fn acknowledge_job(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::Acknowledge).await
}

/// Moves instances off engines that no longer match, and starts failed ones again.
#[utoipa::path(post, path = "/jobs/{id}/synchronize", tag = "jobs", responses((status = OK, body = Job)))]
async fn synchronize_job(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::Synchronize).await
}

/// Moves the instances of a failover job to engines with less to do.
#[utoipa::path(post, path = "/jobs/{id}/balance", tag = "jobs", responses((status = OK, body = Job)))]
async fn balance_job(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::Balance).await
}

/// Moves a job to its pipeline's current version.
#[utoipa::path(post, path = "/jobs/{id}/upgrade", tag = "jobs", responses((status = OK, body = Job)))]
async fn upgrade_job(
    caller: Caller<may::WriteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Job>> {
    perform(&caller, &hub, &id, JobAction::Upgrade).await
}

async fn perform(caller: &Pass, hub: &Hub, id: &str, action: JobAction) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| act(tx, hub, id, action).await).await.map(Json)
}
