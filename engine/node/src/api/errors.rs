//! One job's error records, and their replays.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use millrace_protocol::{ErrorPage, ErrorSearch, NewReplay, Replay, ReplayOrder, ReplayTicket};
use millrace_runtime::ErrorStore;

use super::access::{Holder, Monitor, Replayer};
use super::refusal::Refusal;
use super::{TIME_LIMIT, within};
use crate::Engine;
use crate::replays::{self, Papers};

const HUB_TIMEOUT: Duration = Duration::from_secs(20);

pub async fn search(
    monitor: Monitor,
    search: Result<Json<ErrorSearch>, JsonRejection>,
) -> Result<Json<ErrorPage>, Refusal> {
    monitor.holder.require_records()?;
    let search = search?.0;
    Ok(Json(within(TIME_LIMIT, move |_| ErrorStore::of(&monitor.state_dir).search(&search)).await??))
}

pub async fn replays(monitor: Monitor) -> Result<Json<Vec<Replay>>, Refusal> {
    Ok(Json(within(TIME_LIMIT, move |_| ErrorStore::of(&monitor.state_dir).replays()).await??))
}

pub async fn replay(
    Replayer { holder: Holder { ticket, claims, .. }, job }: Replayer,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<NewReplay>, JsonRejection>,
) -> Result<(StatusCode, Json<Replay>), Refusal> {
    let request = request?.0;
    let papers = Papers { order: order_for(&engine, &ticket).await?, ticket };
    // Taking the records and starting the run are one piece of work, which goes on if the browser has gone.
    let replay =
        within(TIME_LIMIT, move |_| replays::begin(&engine, &job, &request, claims.user_name, &papers)).await??;
    Ok((StatusCode::CREATED, Json(replay)))
}

pub async fn stop_replay(replayer: Replayer, State(engine): State<Arc<Engine>>) -> StatusCode {
    engine.replays.stop(&replayer.job).await;
    StatusCode::NO_CONTENT
}

/// The document comes from the hub, so a ticket cannot make the engine run anything but the version that it names.
async fn order_for(engine: &Engine, ticket: &str) -> Result<ReplayOrder, Refusal> {
    let no_answer = |error: reqwest::Error| {
        let message = format!("The engine could not get the version from the hub: {}.", error.without_url());
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
    };
    let hubs = engine.hubs.as_ref().ok_or_else(|| Refusal::not_found("hub"))?;
    let post = engine.http.post(hubs.route("/replay-order")).bearer_auth(&hubs.token).timeout(HUB_TIMEOUT);
    let response = post.json(&ReplayTicket { ticket: ticket.to_owned() }).send().await.map_err(no_answer)?;
    match response.status() {
        StatusCode::OK => response.json().await.map_err(no_answer),
        status => Err(Refusal::relayed(status, response.json().await.map_err(no_answer)?)),
    }
}
