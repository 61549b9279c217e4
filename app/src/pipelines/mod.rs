//! The pipeline repository: its lists, and what is done to pipelines and fragments as wholes. Editing is the
//! designer's job.

mod duplicate;
mod export;
mod import;
mod labels;
mod list;
mod new;
mod overview;
mod report;
mod row;
mod sample_viewer;
mod samples;
mod tasks;
mod trash;

pub use duplicate::DuplicateDialog;
pub use export::ExportDialog;
pub use import::ImportDialog;
pub use list::{FragmentsPage, PipelinesPage};
use millrace_model::{EngineType, PipelineKind};
use millrace_protocol::Named;
pub use new::NewDialog;
pub use samples::SamplesPage;
pub use trash::TrashPage;

use crate::engines::ENGINE_TYPES;
use crate::kit::format;

/// Where pipelines, or fragments, are listed.
pub fn list_path(kind: PipelineKind) -> &'static str {
    match kind {
        PipelineKind::Pipeline => "/pipelines",
        PipelineKind::Fragment => "/fragments",
    }
}

/// Where a pipeline or a fragment opens in the designer.
pub fn path_of(kind: PipelineKind, id: &str) -> String {
    format!("{}/{id}", list_path(kind))
}

pub fn pipeline_path(id: &str) -> String {
    path_of(PipelineKind::Pipeline, id)
}

/// `“Orders”`, or `3 pipelines`.
pub fn subject(items: &[Named], noun: &str) -> String {
    match items {
        [only] => format!("“{}”", only.name),
        _ => format::plural(items.len(), noun),
    }
}

/// For a [`crate::page::FilterSelect`].
fn options(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|&(value, label)| (value.to_owned(), label.to_owned())).collect()
}

fn engine_type_options() -> Vec<(String, String)> {
    options(&ENGINE_TYPES.map(|(name, engine_type, _)| (name, engine_type.label())))
}

fn engine_type_named(name: Option<String>) -> Option<EngineType> {
    ENGINE_TYPES.into_iter().find(|(own, ..)| Some(*own) == name.as_deref()).map(|(_, engine_type, _)| engine_type)
}
