//! How far Directory has read. Its size does not grow with the number of files.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Component, Path};

use millrace_stage::{Json, StageError};
use serde::{Deserialize, Serialize};
use serde_with::{As, Same};

use super::events::Tally;
use super::streamsets::Inherited;
use crate::files::disk::{Digits, Nanos, modified};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// In the last file that was opened.
    pub place: Option<Place>,
    /// Only in timestamp order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<Round>,
    /// The sum of the identities of the files that have been read, in timestamp order.
    #[serde(default, skip_serializing_if = "is_default", with = "As::<Digits>")]
    pub known: u64,
    #[serde(default, skip_serializing_if = "is_default", with = "As::<Option<BTreeMap<Same, Digits>>>")]
    pub folders: Folders,
    /// Waiting for the commit after which they can be moved or deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub finished: Vec<Finished>,
    /// The files of an uploaded StreamSets offset, which come before all others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<Inherited>,
}

/// The subfolders that hold files, each with the time at which its files count as having arrived at the earliest.
/// `None` if there are too many to list.
pub type Folders = Option<BTreeMap<String, Nanos>>;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Offset {
    pub fn from_json(json: &Json) -> Result<Self, StageError> {
        let damaged = |error| format!("The saved offset cannot be understood: {error}. Reset the origin.");
        Self::deserialize(json).map_err(|error| StageError::new("SPOOLDIR_34", damaged(error)))
    }

    /// Data Collector may give a file's whole path, which only the engine can judge.
    pub fn name_outside_folder(&self) -> Option<&String> {
        let climbs = |name: &&String| Path::new(name).components().any(|part| part == Component::ParentDir);
        let stamps = self.place.iter().map(|place| &place.file).chain(self.finished.iter().map(|done| &done.file));
        let own = stamps.map(|stamp| &stamp.name).find(|name| climbs(name) || Path::new(name).has_root());
        own.or_else(|| self.inherited.iter().map(|file| &file.name).find(climbs))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    pub file: Stamp,
    /// A checksum of the file's start, which tells a file that has grown from another of the same name.
    pub head: u32,
    /// Where to look for the member of an archive that `bytes` and `lines` count in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub member: u64,
    pub bytes: u64,
    pub lines: u64,
    pub is_done: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unreadable: bool,
    /// Only kept for events.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tally: Tally,
}

impl Place {
    pub fn start(file: Stamp, head: u32) -> Self {
        Self {
            file,
            head,
            member: 0,
            bytes: 0,
            lines: 0,
            is_done: false,
            is_unreadable: false,
            tally: Tally::default(),
        }
    }
}

/// A file as it was when it was opened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Its path within the folder.
    pub name: String,
    pub size: u64,
    #[serde(with = "As::<Digits>")]
    pub modified: Nanos,
}

impl Stamp {
    pub fn new(name: &str, metadata: &Metadata) -> Self {
        Self { name: name.to_owned(), size: metadata.len(), modified: modified(metadata) }
    }
}

/// The files that arrived after one time and until another, which are read in the order of their modification.
///
/// A file that is moved or copied in can keep an old modification time, so that alone cannot say what is new.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Round {
    #[serde(with = "As::<Option<Digits>>")]
    pub after: Option<Nanos>,
    #[serde(with = "As::<Digits>")]
    pub until: Nanos,
    /// The modification time under which the last file was listed.
    #[serde(with = "As::<Digits>")]
    pub reached: Nanos,
}

impl Round {
    /// Whether this round or an earlier one has dealt with the file.
    pub fn covers(self, arrival: Nanos, file: &Stamp, last_name: Option<&str>) -> bool {
        let is_reached = (file.modified, Some(file.name.as_str())) <= (self.reached, last_name);
        Some(arrival) <= self.after || (arrival <= self.until && is_reached)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    pub file: Stamp,
    pub is_unreadable: bool,
}

/// When the file was last written, renamed or otherwise changed, by the file system's own clock.
#[cfg(unix)]
pub fn arrival(metadata: &Metadata) -> Nanos {
    use std::os::unix::fs::MetadataExt;
    metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec())
}

#[cfg(not(unix))]
pub fn arrival(metadata: &Metadata) -> Nanos {
    metadata.created().map_or(0, crate::files::disk::nanos).max(modified(metadata))
}
