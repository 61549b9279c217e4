//! How a pipeline is previewed. This browser remembers it for each pipeline.
//!
//! Whether to write to destinations is no part of it, so that it cannot outlast the run that it was chosen for.

use leptos::prelude::window;
use millrace_protocol::{DEFAULT_PREVIEW_MILLIS, DEFAULT_PREVIEW_RECORDS};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Origin,
    TestOrigin,
    /// One of those taken in the pipeline's test runs.
    Snapshot {
        id: String,
        name: String,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub source: Source,
    pub records: u32,
    pub time_limit_millis: u32,
}

impl Configuration {
    pub fn recall(pipeline_id: &str) -> Self {
        let stored = || window().local_storage().ok()??.get_item(&key(pipeline_id)).ok()?;
        stored().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or(Self {
            source: Source::Origin,
            records: DEFAULT_PREVIEW_RECORDS,
            time_limit_millis: DEFAULT_PREVIEW_MILLIS,
        })
    }

    /// Where storage is forbidden, it holds until the page is left.
    pub fn remember(&self, pipeline_id: &str) -> Option<()> {
        window().local_storage().ok()??.set_item(&key(pipeline_id), &serde_json::to_string(self).ok()?).ok()
    }
}

fn key(pipeline_id: &str) -> String {
    format!("preview {pipeline_id}")
}
