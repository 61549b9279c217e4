//! The pipeline store: listing, creating and importing. Editing is the designer's job.

mod import;
mod list;
mod new;
mod report;

pub use list::PipelinesPage;

/// Where a pipeline opens in the designer.
pub fn pipeline_path(id: &str) -> String {
    format!("/pipelines/{id}")
}
