//! One job's snapshots and rules.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use millrace_model::RuleKind;
use millrace_protocol::{Alert, NewSnapshot, RuleStatus, Snapshot, SnapshotInfo};
use millrace_runtime::{Watch, WatchError};

use super::access::Monitor;
use super::refusal::Refusal;
use super::{TIME_LIMIT, within};
use crate::Engine;

pub async fn capture_snapshot(
    monitor: Monitor,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<NewSnapshot>, JsonRejection>,
) -> Result<(StatusCode, Json<SnapshotInfo>), Refusal> {
    monitor.holder.require_execute()?;
    monitor.holder.require_records()?;
    let (request, user) = (request?.0, monitor.holder.claims.user_name.clone());
    let info = ask(engine, monitor, move |watch| watch.snapshots.request(&request, &user)).await?;
    Ok((StatusCode::CREATED, Json(info)))
}

pub async fn snapshots(
    monitor: Monitor,
    State(engine): State<Arc<Engine>>,
) -> Result<Json<Vec<SnapshotInfo>>, Refusal> {
    ask(engine, monitor, |watch| Ok(watch.snapshots.list())).await.map(Json)
}

pub async fn snapshot(
    monitor: Monitor,
    State(engine): State<Arc<Engine>>,
    Path((_, id)): Path<(String, String)>,
) -> Result<Json<Snapshot>, Refusal> {
    monitor.holder.require_records()?;
    ask(engine, monitor, move |watch| watch.snapshots.get(&id)).await.map(Json)
}

pub async fn delete_snapshot(
    monitor: Monitor,
    State(engine): State<Arc<Engine>>,
    Path((_, id)): Path<(String, String)>,
) -> Result<StatusCode, Refusal> {
    monitor.holder.require_execute()?;
    ask(engine, monitor, move |watch| watch.snapshots.delete(&id)).await.map(|()| StatusCode::NO_CONTENT)
}

pub async fn rules(monitor: Monitor, State(engine): State<Arc<Engine>>) -> Result<Json<Vec<RuleStatus>>, Refusal> {
    let may_see_records = monitor.holder.claims.may_see_records;
    let statuses = ask(engine, monitor, |watch| watch.rules.statuses()).await?;
    Ok(Json(if may_see_records { statuses } else { statuses.into_iter().map(without_records).collect() }))
}

pub async fn acknowledge_alert(
    monitor: Monitor,
    State(engine): State<Arc<Engine>>,
    Path((_, rule)): Path<(String, String)>,
) -> Result<StatusCode, Refusal> {
    monitor.holder.require_execute()?;
    ask(engine, monitor, move |watch| watch.rules.acknowledge(&rule)).await.map(|()| StatusCode::NO_CONTENT)
}

/// A data or drift rule's failure and alert can quote a record too.
fn without_records(status: RuleStatus) -> RuleStatus {
    if status.kind == RuleKind::Metric {
        return status;
    }
    let alert = status.alert.map(|alert| Alert { text: alert.summary.clone(), ..alert });
    RuleStatus { samples: Vec::new(), failure: None, alert, ..status }
}

async fn ask<R: Send + 'static>(
    engine: Arc<Engine>,
    monitor: Monitor,
    question: impl FnOnce(&Watch) -> Result<R, WatchError> + Send + 'static,
) -> Result<R, Refusal> {
    Ok(within(TIME_LIMIT, move |_| question(&engine.driver().watch(&monitor.state_dir))).await??)
}
