//! Pulling, planning and applying over HTTP.

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use millrace_protocol::estate::{ApplyEstate, EstateAction, EstatePlan, EstateWish, PLAN_OUTDATED, PulledEstate};
use millrace_protocol::{MAX_DOCUMENT_BYTES, Subject};
use utoipa_axum::routes;

use super::{applying, pull};
use crate::access::may;
use crate::error::{Error, Result};
use crate::http::{Json, Routes};
use crate::security::Caller;
use crate::store::Tx;
use crate::{Hub, events};

pub fn routes() -> Routes {
    let routes = Routes::new().routes(routes!(pull_estate)).routes(routes!(plan_estate)).routes(routes!(apply_estate));
    routes.layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES))
}

/// Gives the pipelines, fragments, jobs, templates and schedules that the caller may read, by name and with no secret.
#[utoipa::path(get, path = "/estate", tag = "estate", responses((status = OK, body = PulledEstate)))]
async fn pull_estate(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<PulledEstate>> {
    pull::pull(&hub.store.read(&caller.actor).await?, &hub).await.map(Json)
}

/// Tells what it would take for the hub to match an estate, and changes nothing.
#[utoipa::path(post, path = "/estate/plan", tag = "estate", responses((status = OK, body = EstatePlan)))]
async fn plan_estate(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Json(wish): Json<EstateWish>,
) -> Result<Json<EstatePlan>> {
    hub.store.rehearse(&caller.actor, async |tx| applying::carry_out(tx, &hub, &wish).await).await.map(Json)
}

/// Carries out a plan, all of it or none. Each step takes the role and the permission that it takes elsewhere.
#[utoipa::path(post, path = "/estate/apply", tag = "estate", responses((status = OK, body = EstatePlan)))]
async fn apply_estate(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Json(request): Json<ApplyEstate>,
) -> Result<Json<EstatePlan>> {
    hub.store.write(&caller.actor, async |tx| apply(tx, &hub, &request).await).await.map(Json)
}

async fn apply(tx: &Tx, hub: &Hub, ApplyEstate { wish, fingerprint }: &ApplyEstate) -> Result<EstatePlan> {
    let plan = applying::carry_out(tx, hub, wish).await?;
    if plan.fingerprint != *fingerprint {
        let message = "The hub or the files have changed since the plan was made, so nothing was applied. Plan again.";
        return Err(Error::refused(StatusCode::CONFLICT, PLAN_OUTDATED, message));
    }
    if let Some(step) = plan.steps.iter().find(|step| step.action == EstateAction::Refused) {
        return Err(Error::conflict(format!("The plan refuses the {}, so nothing was applied.", step.key)));
    }
    let [created, changed, deleted] =
        [EstateAction::Create, EstateAction::Change, EstateAction::Delete].map(|action| plan.count(action));
    if created + changed + deleted > 0 {
        let detail = format!("{created} created, {changed} changed, {deleted} deleted. {}", wish.message);
        let (subject, id) = (Subject::Organization, tx.organization());
        events::append_detailed(tx, subject, &id, "A folder", "applied", detail.trim_end()).await?;
    }
    Ok(plan)
}
