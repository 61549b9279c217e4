//! Data Collector's own record format: JSON that keeps types, attributes and the details of an error.

mod read;
mod write;

pub use read::Records;
use serde::{Deserialize, Serialize};
pub use write::write;

/// The first byte of a file.
const MARK: u8 = 0xA1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredHeader {
    stage_creator: Option<String>,
    source_id: Option<String>,
    stages_path: Option<String>,
    tracking_id: Option<String>,
    error_data_collector_id: Option<String>,
    error_pipeline_name: Option<String>,
    error_stage: Option<String>,
    error_stage_label: Option<String>,
    error_code: Option<String>,
    error_message: Option<String>,
    error_timestamp: i64,
    error_job_id: Option<String>,
    error_job_name: Option<String>,
    values: serde_json::Map<String, serde_json::Value>,
}
