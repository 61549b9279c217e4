//! Many jobs at once: bulk actions, exports and imports. It has no tables, and changes one job in each transaction.

mod bulk;
mod export;
mod file;
mod import;
mod routes;

use std::collections::HashSet;

use millrace_protocol::{JobSelection, MAX_BULK_JOBS};

pub use bulk::apply;
pub use routes::routes;

use crate::error::{Error, Result};
use crate::jobs;
use crate::store::Tx;

/// The ids that are meant, each once. Those that were given need not exist.
async fn selected(tx: &Tx, selection: &JobSelection) -> Result<Vec<String>> {
    let mut ids = match selection {
        JobSelection::Ids(ids) => ids.clone(),
        JobSelection::Filter(filter) => jobs::matching(tx, filter).await?.into_iter().map(|job| job.id).collect(),
    };
    check_count(ids.len())?;
    let mut seen = HashSet::new();
    ids.retain(|id| seen.insert(id.clone()));
    Ok(ids)
}

fn check_count(jobs: usize) -> Result<()> {
    if jobs > MAX_BULK_JOBS {
        let message = format!("These are {jobs} jobs, and at most {MAX_BULK_JOBS} can be dealt with at a time.");
        return Err(Error::bad_request(message).at("jobs"));
    }
    Ok(())
}

/// What to tell of a failure that concerns one entry of a report.
fn reason(error: Error) -> String {
    match error {
        Error::Refused(_, refusal) => refusal.message,
        Error::Raced => "Others are changing it. Try again.".to_owned(),
        failure => {
            tracing::error!(cause = %failure, "one job of many failed");
            "The hub failed. Its log has the cause.".to_owned()
        }
    }
}
