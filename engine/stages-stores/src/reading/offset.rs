//! Which files have been read.

use std::collections::BTreeSet;

use flate2::Crc;
use millrace_stage::{Json, StageError, Upload, json};
use serde::{Deserialize, Serialize};

use super::events::Tally;
use super::{Order, Stamp};

/// Bounds the offset, and with it the look-back.
const MAX_RECENT: usize = 500;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Offset {
    /// Everything up to here is done with.
    pub after: Option<Mark>,
    /// The files beyond `after` that are done with too, each with a checksum of its version. While they are listed
    /// singly, one that turns up between them is not passed over.
    recent: BTreeSet<(Mark, u32)>,
    /// The file that is being read.
    pub place: Option<Place>,
    /// Those that are to be moved or deleted once this offset is committed.
    pub finished: Vec<Finished>,
    /// How many files are done with.
    pub files: u64,
}

/// Sorts as files do in the order of time.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark {
    pub modified: i64,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub file: Stamp,
    /// Whether `new-file` has told of it.
    pub is_begun: bool,
    /// Where in an archive to look for the member that is being read.
    pub member: u64,
    pub bytes: u64,
    pub lines: u64,
    pub tally: Tally,
    pub is_unreadable: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    pub file: Stamp,
    pub is_unreadable: bool,
}

impl Place {
    pub fn start(file: Stamp) -> Self {
        Self { file, is_begun: false, member: 0, bytes: 0, lines: 0, tally: Tally::default(), is_unreadable: false }
    }
}

impl Order {
    /// Sorts as files do in this order.
    pub fn rank(self, mark: Mark) -> Mark {
        if self == Order::Timestamp { mark } else { Mark { modified: 0, ..mark } }
    }
}

impl Offset {
    pub fn from_json(json: &Json) -> Result<Self, StageError> {
        let message = |error| format!("The offset cannot be read: {error}. Reset the origin.");
        Self::deserialize(json).map_err(|error| StageError::new("bad_offset", message(error)))
    }

    /// `split` reads one of Data Collector's offsets as a file and a position in it.
    pub fn accept(upload: Upload, order: Order, split: fn(&str) -> Option<(Mark, &str)>) -> Result<Json, String> {
        let theirs = match upload {
            Upload::Own(own) => return Self::from_json(own).map(|own| json!(own)).map_err(|error| error.message),
            Upload::StreamSets(theirs) => theirs,
        };
        let mut marks = Vec::new();
        for text in theirs.into_values() {
            match split(text).ok_or_else(|| format!("`{text}` is not an offset of this origin."))? {
                (mark, _) if mark.name.is_empty() => {}
                (mark, "-1") => marks.push(mark),
                (Mark { name, .. }, _) => {
                    let remedy = "Let Data Collector finish it, or change its position to -1 to pass it over.";
                    return Err(format!("Reading stopped inside {name}, where Millrace cannot follow. {remedy}"));
                }
            }
        }
        Ok(json!(Self { after: marks.into_iter().max_by_key(|mark| order.rank(mark.clone())), ..Self::default() }))
    }

    pub fn covers(&self, file: &Stamp, order: Order) -> bool {
        let is_behind = |after: &Mark| match order {
            Order::Timestamp => (file.modified, &file.name) <= (after.modified, &after.name),
            Order::Lexicographical => file.name <= after.name,
        };
        self.after.as_ref().is_some_and(is_behind) || self.recent.contains(&version(file))
    }

    pub fn pass(&mut self, file: &Stamp, order: Order, look_back_millis: i64) {
        self.files += 1;
        if order == Order::Lexicographical {
            self.after = Some(file.mark());
            return;
        }
        self.recent.insert(version(file));
        let horizon = self.recent.last().map_or(0, |(newest, _)| newest.modified.saturating_sub(look_back_millis));
        while self.recent.len() > MAX_RECENT || self.recent.first().is_some_and(|(old, _)| old.modified < horizon) {
            self.after = self.after.take().max(self.recent.pop_first().map(|(mark, _)| mark));
        }
    }
}

/// Times may be in whole seconds, so a file can change and keep its own.
fn version(file: &Stamp) -> (Mark, u32) {
    let mut crc = Crc::new();
    crc.update(&file.size.to_le_bytes());
    crc.update(file.tag.as_bytes());
    (file.mark(), crc.sum())
}
