//! How far an incremental read has come: the greatest value, and the documents that were read at or just below it.

use std::collections::BTreeSet;

use millrace_stage::{Json, Upload, json};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

/// The most documents that a stored offset names. After a restart, any others within the look-back come again.
const MAX_STORED: usize = 2000;
/// The most that a run keeps in mind. Beyond that the oldest are given up, and the look-back with them.
const MAX_REMEMBERED: usize = 5_000_000;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Offset {
    /// In place of the initial offset, and written as that is.
    pub start: Option<String>,
    /// The least value that can still be read, as the cluster gives it in a hit's `sort`.
    pub floor: Json,
    /// The first value that was read, while the look-back reaches behind it, and so perhaps behind the initial offset.
    pub first: Option<i64>,
    /// Each with its value, if that is a whole number, and a hash of its index and ID.
    seen: BTreeSet<(i64, String)>,
}

impl Offset {
    pub fn from_json(json: &Json) -> Result<Self, String> {
        Self::deserialize(json).map_err(|error| format!("The offset cannot be read: {error}."))
    }

    pub fn to_json(&self) -> Json {
        let seen: Vec<_> = self.seen.iter().rev().take(MAX_STORED).collect();
        json!({"start": self.start, "floor": self.floor, "first": self.first, "seen": seen})
    }

    pub fn of_upload(upload: Upload) -> Result<Self, String> {
        let slices = match upload {
            Upload::Own(own) => return Self::from_json(own),
            Upload::StreamSets(slices) => slices,
        };
        let [slice] = slices.into_values().collect::<Vec<_>>()[..] else {
            return Err("It must be that of one slice. Put the least of their values in Initial offset.".to_owned());
        };
        let slice: Json = serde_json::from_str(slice).unwrap_or_default();
        let start = slice["timeOffset"].as_str().ok_or("It is not that of an incremental Elasticsearch origin.")?;
        Ok(Self { start: Some(start.to_owned()), ..Self::default() })
    }

    /// Takes the hits of a search in their order, and tells which are new.
    pub fn admit(&mut self, value: &Json, index: &str, id: &str, look_back: i64) -> bool {
        let hash = digest(&SHA256, format!("{index}/{id}").as_bytes());
        let hash = format!("{:x}", u64::from_le_bytes(*hash.as_ref().first_chunk().expect("it has 32 bytes")));
        let Some(value) = value.as_i64() else {
            if self.floor != *value {
                (self.floor, self.seen) = (value.clone(), BTreeSet::new());
            }
            return self.seen.insert((0, hash));
        };
        // A field with several values is found by any, and sorted by its least.
        if self.floor.as_i64().is_some_and(|floor| value < floor) || !self.seen.insert((value, hash)) {
            return false;
        }
        let mut floor = value.saturating_sub(look_back).max(self.floor.as_i64().unwrap_or(i64::MIN));
        if self.seen.len() > MAX_REMEMBERED {
            floor = self.seen.first().map_or(floor, |(oldest, _)| floor.max(value.min(oldest.saturating_add(1))));
        }
        while self.seen.first().is_some_and(|(oldest, _)| *oldest < floor) {
            self.seen.pop_first();
        }
        self.first = if self.floor.is_null() { Some(value) } else { self.first }.filter(|first| floor < *first);
        self.floor = floor.into();
        true
    }
}
