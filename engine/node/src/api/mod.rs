//! What a browser may ask of an engine directly, so that records need not pass through the hub.

mod access;
mod authoring;
mod connections;
mod errors;
mod libraries;
mod metrics;
mod monitoring;
mod refusal;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode, header};
use axum::routing::{delete, get, post};
use millrace_protocol::{API, MAX_DOCUMENT_BYTES};
use tokio_util::sync::CancellationToken;
use tower_http::cors::{AllowOrigin, CorsLayer};

use self::refusal::Refusal;
use crate::Engine;

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub fn router(engine: Arc<Engine>) -> Router {
    let trusting = engine.clone();
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| {
            trusting.trust.is_hub_origin(origin.as_bytes()) || trusting.hubs.have_origin(origin.as_bytes())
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
        .nest(API, api)
        .route("/metrics", get(metrics::scrape))
        .route("/healthz", get(|| async { "ok" }))
        .fallback(|| async {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "not_found",
                "This is a Millrace engine. Its API is under /api/v1, and its pages are on its hub.",
            )
        })
        .layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES))
        .layer(cors)
        .with_state(engine)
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
