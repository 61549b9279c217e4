//! Directory's events, with Data Collector's fields.

use std::path::Path;

use millrace_record::{Map, Record, Value};
use millrace_stage::{Context, Output};
use serde::{Deserialize, Serialize};

pub const NEW_FILE: &str = "new-file";
pub const FINISHED_FILE: &str = "finished-file";
pub const NO_MORE_DATA: &str = "no-more-data";

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub records: i64,
    pub errors: i64,
}

impl Tally {
    pub fn count(&mut self, is_record: bool) {
        *(if is_record { &mut self.records } else { &mut self.errors }) += 1;
    }

    fn with(self, (name, value): (&str, Value)) -> Map {
        [(name, value), ("record-count", self.records.into()), ("error-count", self.errors.into())]
            .into_iter()
            .collect()
    }
}

/// What has been read since the folder last ran dry.
#[derive(Default)]
pub struct Spell {
    pub tally: Tally,
    pub files: i64,
}

fn file_path(path: &Path) -> (&'static str, Value) {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    ("filepath", absolute.to_string_lossy().as_ref().into())
}

pub fn new_file(context: &Context, path: &Path) -> Record {
    context.event(NEW_FILE, 1, [file_path(path)].into_iter().collect::<Map>())
}

pub fn finished_file(context: &Context, path: &Path, tally: Tally) -> Record {
    context.event(FINISHED_FILE, 2, tally.with(file_path(path)))
}

pub fn no_more_data(context: &Context, spell: &Spell) -> Record {
    context.event(NO_MORE_DATA, 2, spell.tally.with(("file-count", spell.files.into())))
}

pub fn ends_a_file(output: &Output) -> bool {
    output
        .events
        .last()
        .is_some_and(|event| event.header.attribute("sdc.event.type").is_some_and(|it| it == FINISHED_FILE))
}
