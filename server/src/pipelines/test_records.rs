//! The records in a pipeline's tests, which are the only ones that a hub stores.

use std::collections::HashSet;

use axum::http::StatusCode;
use millrace_model::Pipeline;
use millrace_model::testing::PipelineTest;
use millrace_protocol::ticket::PREVIEW_OFF;

use crate::error::{Error, Result};
use crate::organization;
use crate::store::Tx;

/// While preview is off, a draft can keep, rename and lose its tests, but they cannot gain a record.
pub(super) async fn check_gained(tx: &Tx, before: &Pipeline, after: &Pipeline) -> Result<()> {
    if before.tests == after.tests || organization::settings(tx).await?.preview.include(after.engine) {
        return Ok(());
    }
    let stored: HashSet<_> = before.tests.iter().flat_map(PipelineTest::data).collect();
    let Some(test) = after.tests.iter().find(|test| !test.data().iter().all(|data| stored.contains(data))) else {
        return Ok(());
    };
    let message = format!(
        "Your organization has turned data preview off, so the hub takes no new records in a test. Undo the change to \
         the test “{}”, or delete it.",
        test.name
    );
    Err(Error::refused(StatusCode::FORBIDDEN, PREVIEW_OFF, message).at("document.tests"))
}
