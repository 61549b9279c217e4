//! What an origin needs of the system that holds its files.

use std::ops::Range;

use bytes::Bytes;
use millrace_connect::Abandoned;
use millrace_record::{Attributes, Map};
use millrace_stage::{SettingError, StageError};
use millrace_stages_basic::formats::BadInputCodes;
use serde::{Deserialize, Serialize};

use super::{Finished, Listing, Mark};

/// Its methods block. A stop ends all of them but `tidy`.
pub trait Store: Send + Sync + 'static {
    fn codes(&self) -> Codes;

    fn check(&self) -> Result<(), SettingError>;

    /// Whether the settings choose a file of this name. No other is touched, whatever an offset says.
    fn selects(&self, name: &str) -> bool;

    /// Offers each selected file to the listing.
    fn list(&self, listing: &mut Listing) -> Result<(), Fault>;

    /// Where a first run begins, if not at the beginning.
    fn first(&self) -> Result<Option<Stamp>, Fault> {
        Ok(None)
    }

    /// What events call the file.
    fn path(&self, name: &str) -> String;

    fn describe(&self, file: &Stamp) -> Result<Description, Fault>;

    /// Some of the bytes of just this version of the file.
    fn fetch(&self, file: &Stamp, range: Range<u64>) -> Result<Bytes, Fault>;

    fn has_to_tidy(&self, finished: &Finished) -> bool;

    /// Moves, copies or deletes a file, unless it has changed or that has been done.
    fn tidy(&self, finished: &Finished) -> Result<(), StageError>;
}

/// Data Collector's error codes.
#[derive(Clone, Copy)]
pub struct Codes {
    pub unreadable: &'static str,
    pub too_long: &'static str,
}

/// One version of a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub name: String,
    /// In milliseconds.
    pub modified: i64,
    pub size: u64,
    /// Stands for the content, where the store has such a thing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tag: String,
}

impl Stamp {
    pub fn mark(&self) -> Mark {
        Mark { modified: self.modified, name: self.name.clone() }
    }

    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

/// What a file's records say of it.
#[derive(Default)]
pub struct Description {
    pub attributes: Attributes,
    /// The attribute for a record's place in the file.
    pub position_attribute: Option<&'static str>,
    /// The `/fileInfo` of a whole file.
    pub info: Map,
}

#[derive(Debug, Clone)]
pub enum Fault {
    Abandoned,
    /// The file has been replaced or removed since it was listed.
    Changed,
    /// This one file cannot be read, for this reason.
    Unreadable(String),
    /// It is no fault of the file, so the run fails and nothing is passed over.
    Outage(StageError),
}

impl From<Abandoned> for Fault {
    fn from(Abandoned: Abandoned) -> Self {
        Self::Abandoned
    }
}

impl Codes {
    pub fn of_bad_input(self) -> BadInputCodes {
        BadInputCodes::OfFiles { too_long: self.too_long, unreadable: self.unreadable }
    }
}
