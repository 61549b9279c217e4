//! Sequences: steps of jobs, each waiting for the one before.

mod controls;
mod form;
mod list;
mod page;
mod progress;
mod runs;

pub use list::SequencesPage;
pub use page::SequencePage;

pub fn sequence_path(id: &str) -> String {
    format!("/sequences/{id}")
}
