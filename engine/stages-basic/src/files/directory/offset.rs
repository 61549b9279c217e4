//! How far Directory has read. Its size does not grow with the number of files.

use std::fs::Metadata;
use std::time::{SystemTime, UNIX_EPOCH};

use millrace_stage::{Json, StageError};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// In the last file that was opened.
    pub place: Option<Place>,
    /// Only in timestamp order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
    /// Waiting for the commit after which they can be moved or deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub finished: Vec<Finished>,
}

impl Offset {
    pub fn from_json(json: &Json) -> Result<Self, StageError> {
        let damaged = |error| format!("The saved offset cannot be understood: {error}. Reset the origin.");
        Self::deserialize(json).map_err(|error| StageError::new("SPOOLDIR_34", damaged(error)))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    pub file: Stamp,
    /// A checksum of the file's start, which tells a file that has grown from another of the same name.
    pub head: u32,
    pub bytes: u64,
    pub lines: u64,
    pub is_done: bool,
}

impl Place {
    pub fn start(file: Stamp, head: u32) -> Self {
        Self { file, head, bytes: 0, lines: 0, is_done: false }
    }
}

/// A file as it was when it was opened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Its path within the folder.
    pub name: String,
    pub size: u64,
    pub modified: Nanos,
}

impl Stamp {
    pub fn new(name: &str, metadata: &Metadata) -> Self {
        Self { name: name.to_owned(), size: metadata.len(), modified: metadata.modified().map_or(0, nanos) }
    }
}

/// The files that arrived after one time and until another, which are read in the order of their modification.
///
/// A file that is moved or copied in can keep an old modification time, so that alone cannot say what is new.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Round {
    pub after: Option<Nanos>,
    pub until: Nanos,
    /// The modification time under which the last file was listed.
    pub reached: Nanos,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    pub file: Stamp,
    pub is_unreadable: bool,
}

/// Since the epoch.
pub type Nanos = i64;

pub fn nanos(time: SystemTime) -> Nanos {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| Nanos::try_from(since.as_nanos()).unwrap_or(Nanos::MAX))
}

/// When the file was last written, renamed or otherwise changed, by the file system's own clock.
#[cfg(unix)]
pub fn arrival(metadata: &Metadata) -> Nanos {
    use std::os::unix::fs::MetadataExt;
    metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
}

#[cfg(not(unix))]
pub fn arrival(metadata: &Metadata) -> Nanos {
    metadata.created().map_or(0, nanos).max(metadata.modified().map_or(0, nanos))
}
