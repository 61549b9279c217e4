//! Testing, browsing and previewing connections. A failure is answered with 422 and a verdict on the connection's form.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use millrace_model::connection::ConnectionValues;
use millrace_model::{Issue, Verdict};
use millrace_protocol::{Contents, DEFAULT_PREVIEW_MILLIS, Preview, PreviewContent, Reached, Tried};
use millrace_runtime::{Launch, PreviewError, PreviewOptions};

use super::access::{Connector, Holder};
use super::refusal::Refusal;
use super::{TIME_LIMIT, within};
use crate::{Engine, secrets};

pub async fn test(
    Connector(holder): Connector,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<Tried>, JsonRejection>,
) -> Result<Json<Reached>, Refusal> {
    let launch = launch(&engine, &holder, request?.0).await?;
    let reached = within(TIME_LIMIT, move |stop| engine.driver().test_connection(&launch, stop)).await?;
    reached.map(Json).map_err(Refusal::of_connection)
}

pub async fn contents(
    Connector(holder): Connector,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<Tried>, JsonRejection>,
) -> Result<Json<Contents>, Refusal> {
    let launch = launch(&engine, &holder, request?.0).await?;
    let contents = within(TIME_LIMIT, move |stop| engine.driver().connection_contents(&launch, stop)).await?;
    contents.map(Json).map_err(Refusal::of_connection)
}

pub async fn preview(
    Connector(holder): Connector,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<PreviewContent>, JsonRejection>,
) -> Result<Json<Preview>, Refusal> {
    holder.require_records()?;
    let PreviewContent { connection, item } = request?.0;
    let reader = engine.driver().connection_reader(&values(&engine, &holder, connection).await?, &item);
    let launch = engine.launch(reader.map_err(Refusal::of_connection)?, holder.facts());
    let time_limit = Some(Duration::from_millis(DEFAULT_PREVIEW_MILLIS.into()));
    let options = PreviewOptions { time_limit, ..PreviewOptions::default() };
    match within(TIME_LIMIT, move |stop| engine.driver().preview(&launch, &options, stop)).await? {
        Err(PreviewError::Invalid(verdict)) => Err(Refusal::of_connection(verdict)),
        preview => Ok(Json(preview?)),
    }
}

async fn launch(engine: &Engine, holder: &Holder, tried: Tried) -> Result<Launch, Refusal> {
    Ok(engine.launch(values(engine, holder, tried).await?.as_document(), holder.facts()))
}

/// With its secrets in place.
async fn values(engine: &Engine, holder: &Holder, tried: Tried) -> Result<ConnectionValues, Refusal> {
    let values = match tried {
        Tried::Saved(id) => {
            let refused = |issue: Issue| Verdict { issues: vec![issue], ..Verdict::default() };
            secrets::fetch_connection(engine, &id, &holder.claimant()).await.map_err(refused)
        }
        Tried::Unsaved(values) => {
            holder.require_execute()?;
            let (mut document, used) = (values.as_document(), values.as_document());
            let redeemed = secrets::redeem_secrets(engine, &mut document, &used, &holder.claimant()).await;
            redeemed.map(|()| ConnectionValues::from_document(document))
        }
    };
    values.map_err(Refusal::of_connection)
}
