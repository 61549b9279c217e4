//! The origins' events, with Data Collector's fields.

use millrace_record::{Map, Record, Value};
use millrace_stage::Context;
use serde::{Deserialize, Serialize};

const NEW_FILE: &str = "new-file";
const FINISHED_FILE: &str = "finished-file";
const NO_MORE_DATA: &str = "no-more-data";
pub const TYPES: &[&str] = &[NEW_FILE, FINISHED_FILE, NO_MORE_DATA];

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    records: i64,
    errors: i64,
}

/// What has been read since the store last ran dry.
#[derive(Default)]
pub struct Spell {
    tally: Tally,
    files: i64,
}

impl Tally {
    pub fn count(&mut self, is_record: bool) {
        *(if is_record { &mut self.records } else { &mut self.errors }) += 1;
    }

    fn after(self, first: (&str, Value)) -> Map {
        Map::from_iter([first, ("record-count", self.records.into()), ("error-count", self.errors.into())])
    }
}

impl Spell {
    pub fn add(&mut self, file: Tally) {
        self.files += 1;
        self.tally.records += file.records;
        self.tally.errors += file.errors;
    }
}

pub fn new_file(context: &Context, path: &str) -> Record {
    context.event(NEW_FILE, 1, Map::from_iter([("filepath", Value::from(path))]))
}

pub fn finished_file(context: &Context, path: &str, tally: Tally) -> Record {
    context.event(FINISHED_FILE, 2, tally.after(("filepath", path.into())))
}

pub fn no_more_data(context: &Context, spell: &Spell) -> Record {
    context.event(NO_MORE_DATA, 2, spell.tally.after(("file-count", spell.files.into())))
}
