//! Alerts over HTTP.

use axum::extract::State;
use millrace_protocol::{AcknowledgeAlerts, AcknowledgedAlerts, AlertEntry, AlertQuery, AlertSettings, Page};
use utoipa_axum::routes;

use super::{acknowledging, settings, views};
use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_alerts))
        .routes(routes!(acknowledge_alerts))
        .routes(routes!(acknowledge_alert))
        .routes(routes!(get_alert_settings, set_alert_settings))
}

/// Lists the alerts about things that the caller may read, latest first.
#[utoipa::path(
    get, path = "/alerts", tag = "alerts", params(AlertQuery), responses((status = OK, body = Page<AlertEntry>))
)]
async fn list_alerts(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Query(query): Query<AlertQuery>,
) -> Result<Json<Page<AlertEntry>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Acknowledges an alert, which takes execute permission on what it is about. A rule can then raise another.
#[utoipa::path(post, path = "/alerts/{id}/acknowledge", tag = "alerts", responses((status = OK, body = AlertEntry)))]
async fn acknowledge_alert(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<AlertEntry>> {
    hub.store.write(&caller.actor, async |tx| acknowledging::one(tx, &id).await).await.map(Json)
}

/// Acknowledges those of several open alerts that the caller may.
#[utoipa::path(post, path = "/alerts/acknowledge", tag = "alerts", responses((status = OK, body = AcknowledgedAlerts)))]
async fn acknowledge_alerts(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Json(which): Json<AcknowledgeAlerts>,
) -> Result<Json<AcknowledgedAlerts>> {
    hub.store.write(&caller.actor, async |tx| acknowledging::many(tx, &which).await).await.map(Json)
}

/// Gives the limits of the built-in alerts.
#[utoipa::path(get, path = "/alerts/settings", tag = "alerts", responses((status = OK, body = AlertSettings)))]
async fn get_alert_settings(caller: Caller<may::Enter>, State(hub): State<Hub>) -> Result<Json<AlertSettings>> {
    settings::get(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Replaces the limits of the built-in alerts.
#[utoipa::path(put, path = "/alerts/settings", tag = "alerts", responses((status = OK, body = AlertSettings)))]
async fn set_alert_settings(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Json(new): Json<AlertSettings>,
) -> Result<Json<AlertSettings>> {
    hub.store.write(&caller.actor, async |tx| settings::set(tx, new).await).await.map(Json)
}
