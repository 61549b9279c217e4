//! The routes of the engine's Home, for its administrator. Those that the designer calls are named as the hub's are.

mod account;
mod itself;
mod live;
mod pipelines;
mod publishing;
mod runs;

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Json, Query, State};
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post, put};

use super::Refusal;
use crate::Engine;

type This = State<Arc<Engine>>;
type Body<T> = Result<Json<T>, JsonRejection>;
type Asked<T> = Result<Query<T>, QueryRejection>;
type Answer<T> = Result<Json<T>, Refusal>;

pub fn routes(engine: &Arc<Engine>) -> Router<Arc<Engine>> {
    let guarded = Router::new()
        .route("/session", get(account::user).delete(account::sign_out))
        .route("/session/password", put(account::change_password))
        .route("/live", get(live::follow))
        .route("/home", get(itself::home))
        .route("/engines", get(itself::engines))
        .route("/engines/{id}/tickets", post(itself::ticket))
        .route("/organization/settings", get(itself::settings))
        .route("/system-engine/catalog", get(itself::catalog))
        .route("/samples", get(itself::samples))
        .route("/home/pipelines", get(pipelines::list))
        .route("/home/pipelines/{id}", get(pipelines::entry))
        .route("/pipelines", post(pipelines::create))
        .route("/pipelines/import", post(pipelines::import))
        .route("/pipelines/export", post(pipelines::export))
        .route("/pipelines/{id}", get(pipelines::detail).delete(pipelines::delete))
        .route("/pipelines/{id}/duplicate", post(pipelines::duplicate))
        .route("/pipelines/{id}/draft", put(pipelines::save).post(publishing::get_version).delete(publishing::revert))
        .route("/pipelines/{id}/versions", get(publishing::versions).post(publishing::publish))
        .route("/pipelines/{id}/versions/{version}", get(publishing::version))
        .route("/home/pipelines/{id}/history", post(publishing::refresh))
        .route("/home/hub-user", put(publishing::sign_in).delete(publishing::sign_out))
        .route("/home/published", get(publishing::repository))
        .route("/home/published/{id}/download", post(publishing::download))
        .route("/pipelines/{id}/draft-run", get(runs::job).post(runs::start))
        .route("/jobs/{job}/{action}", post(runs::act))
        .route("/jobs/{job}/metrics", get(runs::metrics))
        .route("/jobs/{job}/document", get(runs::document))
        .route("/jobs/{job}/history", get(runs::history))
        .route("/jobs/{job}/queries", get(runs::queries))
        .route("/jobs/{job}/runs", get(runs::list))
        .route("/jobs/{job}/runs/{run}", get(runs::summary))
        .route_layer(from_fn_with_state(engine.clone(), account::guard));
    Router::new()
        .route("/setup", get(account::setup_status).post(account::set_up))
        .route("/session", post(account::sign_in))
        .merge(guarded)
}
