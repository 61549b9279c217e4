//! What a browser may ask of an engine directly, so that records need not pass through the hub.

mod access;
mod authoring;
mod connections;
mod errors;
mod home;
mod libraries;
mod metrics;
mod monitoring;
mod refusal;
mod testing;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode, header};
use axum::routing::{any, delete, get, post};
use millrace_protocol::{API, MAX_DOCUMENT_BYTES};
use tokio_util::sync::CancellationToken;
use tower_http::cors::{AllowOrigin, CorsLayer};

pub use self::refusal::Refusal;
use crate::Engine;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const NOT_A_HUB: &str = "This is a Millrace engine, and it has no such route. Its hub may.";

pub fn router(engine: Arc<Engine>, pages: Router) -> Router {
    let trusting = engine.clone();
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| {
            let origin = origin.as_bytes();
            trusting.trust.is_hub_origin(origin) || trusting.hubs.as_ref().is_some_and(|hubs| hubs.have_origin(origin))
        }))
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE])
        .allow_private_network(true)
        .max_age(Duration::from_secs(600));
    let api = Router::new()
        .route("/catalog", get(authoring::catalog))
        .route("/libraries", get(libraries::list).post(libraries::change))
        .route("/validate", post(authoring::validate))
        .route("/describe", post(authoring::describe))
        .route("/preview", post(authoring::preview))
        .route("/tests/run", post(testing::run))
        .route("/tests/draft", post(testing::draft))
        .route("/connection/test", post(connections::test))
        .route("/connection/contents", post(connections::contents))
        .route("/connection/preview", post(connections::preview))
        .route("/jobs/{job}/errors", post(errors::search))
        .route("/jobs/{job}/replays", get(errors::replays).post(errors::replay))
        .route("/jobs/{job}/replays/stop", post(errors::stop_replay))
        .route("/jobs/{job}/snapshots", get(monitoring::snapshots).post(monitoring::capture_snapshot))
        .route("/jobs/{job}/snapshots/{id}", get(monitoring::snapshot).delete(monitoring::delete_snapshot))
        .route("/jobs/{job}/rules", get(monitoring::rules))
        .route("/jobs/{job}/rules/{rule}/alert", delete(monitoring::acknowledge_alert));
    Router::new()
        .nest(API, api.merge(home::routes(&engine)))
        .route("/metrics", get(metrics::scrape))
        .route("/healthz", get(|| async { "ok" }))
        .route("/api/{*rest}", any(async || Refusal::new(StatusCode::NOT_FOUND, "not_found", NOT_A_HUB)))
        .fallback_service(pages)
        .layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES))
        .layer(cors)
        .with_state(engine)
}

/// Runs work on the engine's files.
pub async fn blocking<R: Send + 'static>(
    engine: &Arc<Engine>,
    work: impl FnOnce(&Arc<Engine>) -> Result<R, Refusal> + Send + 'static,
) -> Result<R, Refusal> {
    let engine = engine.clone();
    tokio::task::spawn_blocking(move || work(&engine)).await.map_err(Refusal::internal)?
}

/// Runs blocking work, which is told to stop when the time is up or the browser has gone.
async fn within<R: Send + 'static>(
    limit: Duration,
    work: impl FnOnce(&CancellationToken) -> R + Send + 'static,
) -> Result<R, Refusal> {
    let stop = CancellationToken::new();
    let _stop_on_return = stop.clone().drop_guard();
    match tokio::time::timeout(limit, tokio::task::spawn_blocking(move || work(&stop))).await {
        Ok(done) => done.map_err(Refusal::internal),
        Err(_) => {
            let message =
                format!("The engine gave up after {} seconds. Check that the source answers.", limit.as_secs());
            Err(Refusal::new(StatusCode::GATEWAY_TIMEOUT, "timeout", message))
        }
    }
}
