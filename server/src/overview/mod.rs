//! What operators watch: the dashboard, the engine list and a job's live counts. It has no tables, and only reads.

mod concerns;
mod dashboard;
mod engine_search;
mod live_job;

use utoipa_axum::routes;

use crate::http::Routes;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(dashboard::get_dashboard))
        .routes(routes!(engine_search::search_engines))
        .routes(routes!(live_job::follow_job))
}
