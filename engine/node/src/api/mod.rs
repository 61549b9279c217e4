//! What a browser may ask of an engine directly, so that records need not pass through the hub.

mod access;
mod refusal;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{Method, StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router};
use millrace_model::{Catalog, Pipeline, Verdict};
use millrace_protocol::link::Principal;
use millrace_protocol::ticket::Grant;
use millrace_protocol::{
    API, DEFAULT_PREVIEW_RECORDS, MAX_DOCUMENT_BYTES, MAX_PREVIEW_RECORDS, Preview, PreviewRequest, StoredError,
    ValidateRequest,
};
use millrace_runtime::{Facts, Launch};
use tokio_util::sync::CancellationToken;
use tower_http::cors::{AllowOrigin, CorsLayer};

use self::access::{Author, Holder};
use self::refusal::Refusal;
use crate::{Engine, secrets, trust};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const ERRORS_SHOWN: usize = 100;

pub fn router(engine: Arc<Engine>) -> Router {
    let trusting = engine.clone();
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| trusting.trust.is_hub_origin(origin.as_bytes())))
        .allow_methods([Method::GET, Method::POST])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE])
        .allow_private_network(true)
        .max_age(Duration::from_secs(600));
    let api = Router::new()
        .route("/catalog", get(catalog))
        .route("/validate", post(validate))
        .route("/preview", post(preview))
        .route("/jobs/{id}/errors", get(job_errors));
    Router::new()
        .nest(API, api)
        .route("/healthz", get(|| async { "ok" }))
        .fallback(|| async {
            Refusal::new(StatusCode::NOT_FOUND, "not_found", "This is a Millrace engine. Open its hub instead.")
        })
        .layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES))
        .layer(cors)
        .with_state(engine)
}

async fn catalog(_: Author, State(engine): State<Arc<Engine>>) -> Json<Catalog> {
    Json(engine.driver.catalog().clone())
}

async fn validate(
    author: Author,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<ValidateRequest>, JsonRejection>,
) -> Result<Json<Verdict>, Refusal> {
    match launch(&engine, author, request?.0.document).await {
        Ok(launch) => within_time_limit(move |_| engine.driver.validate_explicitly(&launch)).await.map(Json),
        Err(verdict) => Ok(Json(verdict)),
    }
}

async fn preview(
    author: Author,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<PreviewRequest>, JsonRejection>,
) -> Result<Json<Preview>, Refusal> {
    let PreviewRequest { document, records } = request?.0;
    let records = records.unwrap_or(DEFAULT_PREVIEW_RECORDS);
    if !(1..=MAX_PREVIEW_RECORDS).contains(&records) {
        let message = format!("A preview reads from 1 to {MAX_PREVIEW_RECORDS} records.");
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "bad_request", message).at_field("records"));
    }
    let launch = launch(&engine, author, document).await?;
    Ok(Json(within_time_limit(move |stop| engine.driver.preview(&launch, records as usize, stop)).await??))
}

async fn job_errors(
    holder: Holder,
    State(engine): State<Arc<Engine>>,
    Path(job): Path<String>,
) -> Result<Json<Vec<StoredError>>, Refusal> {
    let state_dir = engine.data_dir.job(&job);
    holder.require(&Grant::Monitor { job })?;
    let errors = within_time_limit(move |_| engine.driver.recent_errors(&state_dir, ERRORS_SHOWN)).await?;
    errors.map(Json).map_err(Refusal::internal)
}

async fn launch(engine: &Engine, Author(holder): Author, mut pipeline: Pipeline) -> Result<Launch, Verdict> {
    secrets::redeem(engine, &mut pipeline, &Principal::Ticket(holder.ticket)).await?;
    let facts = Facts {
        engine_id: holder.claims.engine,
        pipeline_id: "preview".to_owned(),
        user: holder.claims.user_name,
        start_time: trust::now(),
        resources_dir: Some(engine.resources_dir.clone()),
        ..Facts::default()
    };
    Ok(Launch { pipeline, facts, base_dir: engine.data_dir.files() })
}

/// Runs blocking work, which is told to stop when the time is up or the browser has gone.
async fn within_time_limit<R: Send + 'static>(
    work: impl FnOnce(&CancellationToken) -> R + Send + 'static,
) -> Result<R, Refusal> {
    let stop = CancellationToken::new();
    let _stop_on_return = stop.clone().drop_guard();
    match tokio::time::timeout(TIME_LIMIT, tokio::task::spawn_blocking(move || work(&stop))).await {
        Ok(done) => done.map_err(Refusal::internal),
        Err(_) => {
            let message =
                format!("The engine gave up after {} seconds. Check that the source answers.", TIME_LIMIT.as_secs());
            Err(Refusal::new(StatusCode::GATEWAY_TIMEOUT, "timeout", message))
        }
    }
}
