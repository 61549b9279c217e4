//! A pipeline on its way into or out of a file.

use crate::{Issue, Pipeline};

#[derive(Debug, Clone, PartialEq)]
pub struct Portable {
    pub pipeline: Pipeline,
    pub labels: Vec<String>,
    /// Found when a file is read. Writing one does not use it.
    pub secrets_needed: Vec<Issue>,
}

impl From<Pipeline> for Portable {
    fn from(pipeline: Pipeline) -> Self {
        Self { pipeline, labels: Vec::new(), secrets_needed: Vec::new() }
    }
}
