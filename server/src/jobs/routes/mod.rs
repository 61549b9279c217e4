//! The job runner over HTTP.

mod actions;
mod draft_runs;
mod jobs;
mod runs;

use crate::http::Routes;

pub fn routes() -> Routes {
    jobs::routes().merge(actions::routes()).merge(runs::routes()).merge(draft_runs::routes())
}
