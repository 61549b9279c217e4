//! The destination's part of a checkpoint.

use millrace_stage::{Json, StageError};
use serde::{Deserialize, Serialize};

use crate::s3::location::Location;

#[derive(Serialize, Deserialize)]
pub struct State {
    /// Stays the same from run to run, and tells this stage's copies from those of others.
    pub lineage: String,
    pub staging: Option<Location>,
    /// The id and the length of each.
    pub journals: Vec<(String, u64)>,
}

impl State {
    pub fn from_json(json: &Json) -> Result<Self, StageError> {
        // They become the names of files.
        let is_id = |id: &str| !id.is_empty() && id.chars().all(|letter| letter.is_ascii_hexdigit() || letter == '-');
        let is_sound = |state: &Self| is_id(&state.lineage) && state.journals.iter().all(|(id, _)| is_id(id));
        let unfit = || StageError::new("bad_state", "The checkpoint does not fit this destination. Reset the origin.");
        Self::deserialize(json).ok().filter(is_sound).ok_or_else(unfit)
    }
}

pub fn journal_id(epoch: i64) -> String {
    format!("{epoch}-{}", unique_id())
}

pub fn epoch_of(journal_id: &str) -> Option<i64> {
    journal_id.split_once('-')?.0.parse().ok()
}

/// Short, because it is part of each object's name.
pub fn unique_id() -> String {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    format!("{:016x}", high ^ low)
}
