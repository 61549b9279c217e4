//! How far an incremental query has been read.

use millrace_stage::Upload;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::postgres::Row;

/// Past this many rows of one value, a restart reads the rest again.
const MAX_SEEN: usize = 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// The last value of the offset column all of whose rows have been read.
    pub after: Option<String>,
    /// Digests of the rows of the next value that have been read. A database may give those in any order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<String>,
}

impl Offset {
    pub fn of_upload(upload: Upload) -> Result<Self, String> {
        match upload {
            Upload::Own(offset) => Self::deserialize(offset)
                .map_err(|_| r#"Write it as {"after": "VALUE"}, with the offset column's value as text."#.to_owned()),
            Upload::StreamSets(offsets) => match offsets.get(Upload::POLL_KEY) {
                Some(after) => Ok(Self { after: Some((*after).to_owned()), seen: Vec::new() }),
                None => Err("It is not the offset of a JDBC Query origin.".to_owned()),
            },
        }
    }

    pub fn advance(&mut self, value: &str) {
        *self = Self { after: Some(value.to_owned()), seen: Vec::new() };
    }

    /// For a row that is not the last of its value, or that has none.
    pub fn note(&mut self, row: &Row) {
        if self.seen.len() < MAX_SEEN {
            self.seen.push(digest(row));
        }
    }
}

pub fn digest(row: &Row) -> String {
    let mut hasher = Sha256::new();
    for text in row.texts() {
        hasher.update(text.map_or(u64::MAX, |text| text.len() as u64).to_be_bytes());
        hasher.update(text.unwrap_or_default());
    }
    hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
