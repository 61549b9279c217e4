//! The pipeline store over HTTP.

mod files;
mod pipelines;
mod samples;
mod trash;
mod versions;

use crate::http::Routes;

pub fn routes() -> Routes {
    pipelines::routes().merge(versions::routes()).merge(files::routes()).merge(samples::routes()).merge(trash::routes())
}
