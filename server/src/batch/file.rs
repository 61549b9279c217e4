//! The layout of an export of jobs.

use millrace_model::Parameters;
use millrace_protocol::{InstanceOffset, JobSettings};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, Result};

pub const LAYOUT: u64 = 1;

const ZIP: &str = "it is a zip, and Millrace exports jobs as one JSON file. Control Hub's exports of jobs cannot be \
                   read, because their layout is not published: import the pipelines, and create the jobs here";
const PIPELINE: &str = "it holds a pipeline and no job. Import it as a pipeline";

/// An import reads each job by itself, so that a faulty one stops no other.
#[derive(Serialize, Deserialize)]
pub struct JobsFile<J> {
    /// Marks the file, and gives the version of its layout.
    pub millrace_jobs: u64,
    pub jobs: Vec<J>,
    /// Oldest first.
    pub versions: Vec<FiledVersion>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FiledJob {
    pub name: String,
    /// The id of one of the file's versions.
    pub version: String,
    #[serde(default)]
    pub parameters: Parameters,
    #[serde(default)]
    pub settings: JobSettings,
    #[serde(default)]
    pub offsets: Vec<InstanceOffset>,
}

/// Its ids and its number are those of the hub that wrote it.
#[derive(Serialize, Deserialize)]
pub struct FiledVersion {
    pub id: String,
    pub pipeline: String,
    pub name: String,
    pub number: String,
    /// What an export of that version alone holds.
    pub export: Value,
}

pub fn open(bytes: &[u8]) -> Result<JobsFile<Value>> {
    let unreadable = |reason: &str| Error::bad_request(format!("The file cannot be imported: {reason}."));
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.starts_with(b"PK") {
        return Err(unreadable(ZIP));
    }
    if bytes.trim_ascii().is_empty() {
        return Err(unreadable("it is empty"));
    }
    let json: Value = serde_json::from_slice(bytes).map_err(|cause| match cause.is_eof() {
        true => unreadable("it is cut short"),
        false => unreadable(&format!("it is not JSON ({cause})")),
    })?;
    match json["millrace_jobs"].as_u64() {
        Some(LAYOUT) => {}
        Some(newer) if newer > LAYOUT => return Err(unreadable("a newer Millrace wrote it. Upgrade this hub")),
        _ if ["millrace_export", "pipelineConfig", "stages"].iter().any(|key| json.get(key).is_some()) => {
            return Err(unreadable(PIPELINE));
        }
        _ => return Err(unreadable("it is not an export of jobs from Millrace")),
    }
    let file: JobsFile<Value> = read(&json).map_err(|fault| unreadable(&fault))?;
    if file.jobs.is_empty() {
        return Err(unreadable("it holds no job"));
    }
    super::check_count(file.jobs.len())?;
    Ok(file)
}

/// The error says where the fault is.
pub fn read<T: DeserializeOwned>(json: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(json).map_err(|fault| fault.to_string())
}
