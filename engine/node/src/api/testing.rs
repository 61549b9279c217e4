//! Running a pipeline's tests, and drafting one. Neither redeems a secret or a connection.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use millrace_model::Pipeline;
use millrace_model::testing::PipelineTest;
use millrace_protocol::{DraftTest, DraftedTest, RunTests, TestResult};
use millrace_runtime::{Launch, inline_test_file};

use super::access::{Author, Holder};
use super::{Refusal, within};
use crate::Engine;

/// A browser waits a minute.
const TIME_LIMIT: Duration = Duration::from_secs(55);

pub async fn run(
    Author(holder): Author,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<RunTests>, JsonRejection>,
) -> Result<Json<Vec<TestResult>>, Refusal> {
    let RunTests { document, name } = request?.0;
    let launch = launch(&engine, &holder, document)?;
    let mut tests = launch.pipeline.tests.clone();
    tests.retain(|test| name.as_ref().is_none_or(|name| *name == test.name));
    if tests.is_empty() {
        return Err(Refusal::bad_request("name", "The pipeline has no such test."));
    }
    let results = within(TIME_LIMIT, move |stop| {
        let result = |mut test: PipelineTest| {
            // The engine's folder of pipelines is its own administrator's, and not that of a hub's users.
            let inlined = if holder.is_local { inline_test_file(&mut test, &engine.home.folder.path) } else { Ok(()) };
            match inlined {
                Ok(()) => engine.driver().test(&launch, &test, stop),
                Err(fault) => TestResult { name: test.name, problems: vec![fault.into()], millis: 0 },
            }
        };
        tests.into_iter().take_while(|_| !stop.is_cancelled()).map(result).collect()
    });
    results.await.map(Json)
}

pub async fn draft(
    Author(holder): Author,
    State(engine): State<Arc<Engine>>,
    request: Result<Json<DraftTest>, JsonRejection>,
) -> Result<Json<DraftedTest>, Refusal> {
    holder.require_records()?;
    let DraftTest { document, preview } = request?.0;
    let launch = launch(&engine, &holder, document)?;
    let drafted = within(TIME_LIMIT, move |stop| engine.driver().draft_test(&launch, &preview, stop)).await?;
    drafted.map(Json).map_err(|reason| Refusal::bad_request("preview", reason))
}

fn launch(engine: &Engine, holder: &Holder, document: Pipeline) -> Result<Launch, Refusal> {
    holder.require_execute()?;
    match document.excess() {
        Some(excess) => Err(Refusal::bad_request("document", excess)),
        None => Ok(Launch { hides_records: !holder.claims.may_see_records, ..engine.launch(document, holder.facts()) }),
    }
}
