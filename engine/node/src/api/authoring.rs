//! Definitions, explicit validation, columns and preview. The engine keeps nothing of them.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use millrace_model::{Catalog, Description, Issue, Pipeline, Previewed, Verdict, codes};
use millrace_protocol::ticket::Grant;
use millrace_protocol::{
    DEFAULT_PREVIEW_MILLIS, DEFAULT_PREVIEW_RECORDS, MAX_PREVIEW_MILLIS, MAX_PREVIEW_RECORDS, Preview, PreviewRequest,
    ValidateRequest,
};
use millrace_runtime::{Launch, PreviewOptions};

use super::access::{Author, Holder};
use super::refusal::Refusal;
use super::{TIME_LIMIT, within};
use crate::{Engine, secrets};

pub async fn catalog(holder: Holder, State(engine): State<Arc<Engine>>) -> Result<Json<Catalog>, Refusal> {
    holder.require(|grant| matches!(grant, Grant::Author | Grant::Connect))?;
    Ok(Json(engine.driver().catalog().clone()))
}

pub async fn validate(
    author: Author,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<ValidateRequest>, JsonRejection>,
) -> Result<Json<Verdict>, Refusal> {
    author.0.require_execute()?;
    let document = request?.0.document;
    let used = |document: &Pipeline| document.expanded(engine.driver().catalog());
    match launch(&engine, author, document, used).await {
        Ok(launch) => within(TIME_LIMIT, move |_| engine.driver().validate_explicitly(&launch)).await.map(Json),
        Err(verdict) => Ok(Json(verdict)),
    }
}

pub async fn describe(
    author: Author,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<ValidateRequest>, JsonRejection>,
) -> Result<Json<Description>, Refusal> {
    author.0.require_execute()?;
    let used = |document: &Pipeline| document.expanded(engine.driver().catalog());
    let launch = match launch(&engine, author, request?.0.document, used).await {
        Ok(launch) => launch,
        Err(Verdict { issues, .. }) => return Ok(Json(Description { issues, ..Description::default() })),
    };
    let described = within(TIME_LIMIT, move |stop| engine.driver().describe(&launch, stop)).await?;
    let message = "Only a set-based pipeline has columns, and only an engine of its type knows them.";
    described.map(Json).ok_or_else(|| Refusal::bad_request("document", message))
}

pub async fn preview(
    author: Author,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<PreviewRequest>, JsonRejection>,
) -> Result<Json<Preview>, Refusal> {
    author.0.require_execute()?;
    author.0.require_records()?;
    let PreviewRequest { document, records, time_limit_millis, test_origin, given, write } = request?.0;
    let (records, millis) =
        (records.unwrap_or(DEFAULT_PREVIEW_RECORDS), time_limit_millis.unwrap_or(DEFAULT_PREVIEW_MILLIS));
    if !(1..=MAX_PREVIEW_RECORDS).contains(&records) {
        return Err(Refusal::bad_request(
            "records",
            format!("A preview reads from 1 to {MAX_PREVIEW_RECORDS} records."),
        ));
    }
    if !(1..=MAX_PREVIEW_MILLIS).contains(&millis) {
        let message = format!("A preview's time limit is from 1 to {MAX_PREVIEW_MILLIS} milliseconds.");
        return Err(Refusal::bad_request("time_limit_millis", message));
    }
    let used = |document: &Pipeline| {
        let mut used = Previewed::of(document, engine.driver().catalog(), test_origin).pipeline;
        used.stages.iter_mut().filter(|stage| given.contains_key(&stage.id)).for_each(|stage| stage.settings.clear());
        used
    };
    let launch = launch(&engine, author, document, used).await?;
    let limit = Duration::from_millis(millis.into());
    let options = PreviewOptions { records: records as usize, time_limit: Some(limit), test_origin, given, write };
    // Only a stage that cannot be interrupted keeps a preview from answering at its own limit.
    Ok(Json(within(limit + TIME_LIMIT, move |stop| engine.driver().preview(&launch, &options, stop)).await??))
}

/// `used` gives what will be built of `pipeline`.
async fn launch(
    engine: &Engine,
    Author(holder): Author,
    mut pipeline: Pipeline,
    used: impl FnOnce(&Pipeline) -> Pipeline,
) -> Result<Launch, Verdict> {
    if let Some(excess) = pipeline.excess() {
        return Err(Verdict { issues: vec![Issue::new(codes::BAD_VALUE, excess)], ..Verdict::default() });
    }
    let used = used(&pipeline);
    secrets::redeem(engine, &mut pipeline, used, &holder.claimant()).await?;
    Ok(Launch { hides_records: !holder.claims.may_see_records, ..engine.launch(pipeline, holder.facts()) })
}
