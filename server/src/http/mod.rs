//! The HTTP surface: every module's routes, behind one guard and described by one OpenAPI document.

mod attachment;
mod download;
mod extract;
mod openapi;
mod origin;
mod socket;
mod trace;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::IntoResponse;
use axum::routing::{any, get};
use millrace_protocol::{API, MAX_DOCUMENT_BYTES};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use attachment::attachment;
pub use extract::{Json, Path, Query, Upload};
pub use origin::origin_of;
pub use socket::{Socket, Sockets, Upgrade};

use crate::error::{Error, Result};
use crate::security::{Audience, Guard};
use crate::{
    Hub, access, alerts, batch, connections, engines, estate, events, jobs, logs, metrics, organization, overview,
    pipelines, provisioning, replays, reports, schedules, secrets, security, sequences, slas, subscriptions, templates,
    topologies,
};

pub type Routes = OpenApiRouter<Hub>;

/// For every request but those that carry a pipeline.
const MAX_BODY_BYTES: usize = 1024 * 1024;
const OPENAPI_PATH: &str = "/api/openapi.json";

pub fn router(hub: &Hub) -> Router {
    let versioned = |routes| Routes::new().nest(API, routes);
    let public = versioned(security::public_routes()).routes(routes!(health));
    let for_engines = versioned(engines::link_routes().merge(secrets::routes()).merge(replays::routes()));
    let for_users = versioned(
        security::routes()
            .merge(pipelines::routes().layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES)))
            .merge(access::routes())
            .merge(connections::routes())
            .merge(jobs::routes())
            .merge(batch::routes())
            .merge(estate::routes())
            .merge(templates::routes())
            .merge(engines::routes())
            .merge(logs::routes())
            .merge(schedules::routes())
            .merge(sequences::routes())
            .merge(topologies::routes())
            .merge(slas::routes())
            .merge(alerts::routes())
            .merge(subscriptions::routes())
            .merge(reports::routes())
            .merge(provisioning::routes())
            .merge(metrics::routes())
            .merge(organization::routes())
            .merge(overview::routes())
            .merge(events::routes()),
    )
    .merge(metrics::scrape_routes());

    let mut guard = Guard::new(hub.clone());
    let mut api = Routes::with_openapi(openapi::preamble());
    for (audience, mut routes) in [
        (Audience::Anyone, public),
        (Audience::Engines, for_engines),
        (Audience::Agents, versioned(provisioning::agent_routes())),
        (Audience::Pods, versioned(provisioning::pod_routes())),
        (Audience::Users, for_users),
    ] {
        for (method, path, operation) in openapi::operations(routes.get_openapi_mut()) {
            openapi::complete(operation, audience);
            guard.admit(method, path, audience);
        }
        api = api.merge(routes);
    }
    guard.admit(Method::GET, OPENAPI_PATH, Audience::Anyone);

    let (router, document) = api.split_for_parts();
    let document = Arc::new(document);
    router
        .route(OPENAPI_PATH, get(async move || Json(&*document).into_response()))
        .route("/api", any(unknown_route))
        .route("/api/", any(unknown_route))
        .route("/api/{*rest}", any(unknown_route))
        .method_not_allowed_fallback(unknown_method)
        .route_layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .route_layer(from_fn_with_state(Arc::new(guard), Guard::check))
        .route_layer(security::sessions::layer(hub))
        .route_layer(from_fn(trace::traced))
        .route_layer(from_fn_with_state(hub.clone(), metrics::count_request))
        .with_state(hub.clone())
}

/// Answers 200 while the hub can reach its database.
#[utoipa::path(get, path = "/healthz", tag = "hub", responses((status = OK, body = String)))]
async fn health(State(hub): State<Hub>) -> Result<&'static str> {
    hub.store.now().await?;
    Ok("ok")
}

async fn unknown_route() -> Error {
    Error::refused(StatusCode::NOT_FOUND, "not_found", format!("There is no such route. {OPENAPI_PATH} lists them."))
}

async fn unknown_method() -> Error {
    let message = format!("This route does not take that method. {OPENAPI_PATH} lists those that it does.");
    Error::refused(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
}
