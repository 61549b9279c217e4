//! Where reading resumes.

use std::str::FromStr;

use millrace_stage::{Json, Upload};
use serde::{Deserialize, Serialize};

use super::gtids::Gtids;
use crate::snapshot::Progress;

const USAGE: &str = "Write it as FILE:POSITION, as in binlog.000042:157, or as GTIDs, as in UUID:1-57 or 0-1-57.";
/// Each file starts with four bytes that are no event.
pub const FIRST_POSITION: u32 = 4;

/// Always between two transactions.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Offset {
    /// Where they are known, they count and the file does not, since they also hold on a replica that has taken over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gtids: Option<Gtids>,
    pub file: String,
    pub position: u32,
    /// The id of the server that has the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transaction: Option<Partial>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Progress>,
}

/// The next transaction, by its GTID or its place, and how many of its rows have been read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Partial {
    pub id: String,
    /// The number of the event that has the last of them, and how many of that event's there are.
    pub rows: (u64, u64),
}

impl Offset {
    pub fn of_upload(upload: Upload) -> Result<Self, String> {
        let offset = match upload {
            Upload::Own(offset) => {
                Self::deserialize(offset).map_err(|error| format!("This is not an offset: {error}."))?
            }
            Upload::StreamSets(offsets) => offsets.get(Upload::POLL_KEY).ok_or(USAGE)?.parse()?,
        };
        let is_placed = offset.gtids.is_some() || !offset.file.is_empty() && offset.position >= FIRST_POSITION;
        is_placed.then_some(offset).ok_or_else(|| "An offset has `gtids`, or `file` and `position`.".to_owned())
    }

    pub fn rank(&self) -> u64 {
        rank(&self.file, self.position)
    }
}

/// It rises through one server's log.
pub fn rank(file: &str, position: u32) -> u64 {
    let number = file.rsplit_once('.').and_then(|(_, number)| number.parse::<u32>().ok()).unwrap_or(0);
    (u64::from(number) << 32) | u64::from(position)
}

impl FromStr for Offset {
    type Err = &'static str;

    /// As Data Collector writes one. A transaction that it had read in part is read whole.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let wrapped = serde_json::from_str::<Json>(text).ok();
        let text = wrapped.as_ref().and_then(|offset| offset["gtidSet"].as_str()).unwrap_or(text).trim();
        if let Some((file, position)) = text.split_once(':').filter(|(file, _)| file.contains('.')) {
            let position = position.parse().ok().filter(|position| *position >= FIRST_POSITION).ok_or(USAGE)?;
            return Ok(Self { file: file.to_owned(), position, ..Self::default() });
        }
        let gtids = text.parse().ok().filter(|_| !text.is_empty()).ok_or(USAGE)?;
        Ok(Self { gtids: Some(gtids), ..Self::default() })
    }
}
