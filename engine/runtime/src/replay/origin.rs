//! The origin of a replay, in place of the pipeline's own.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use millrace_protocol::RecordView;
use millrace_stage::{Json, Origin, Output, StageError, Supply, json};
use serde::{Deserialize, Serialize};

use crate::store::trouble;
use crate::view::Restorer;

/// In the replays' state folder. It has an [`Original`] on each line.
pub const ORIGINALS_FILE: &str = "originals.jsonl";

#[derive(Serialize, Deserialize)]
pub struct Original {
    pub record: RecordView,
    pub written_to: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Place {
    pub records: u64,
    bytes: u64,
}

pub struct ReplayOrigin {
    path: PathBuf,
    place: Place,
}

impl ReplayOrigin {
    pub fn new(state_dir: &Path) -> Self {
        Self { path: state_dir.join(ORIGINALS_FILE), place: Place::default() }
    }

    fn fill(&mut self, output: &mut Output) -> io::Result<Supply> {
        let (mut file, mut line) = (BufReader::new(File::open(&self.path)?), String::new());
        file.seek(SeekFrom::Start(self.place.bytes))?;
        while !file.fill_buf()?.is_empty() {
            if output.is_full() {
                return Ok(Supply::More);
            }
            line.clear();
            file.read_line(&mut line)?;
            // The causes may quote the record.
            let damaged = || io::Error::other(format!("line {} is damaged", self.place.records + 1));
            let Original { record, written_to } = serde_json::from_str(&line).map_err(|_| damaged())?;
            // Each gets a source of its own, since two runs may have read the same place in the same file.
            output.emit(Restorer::written_to(written_to).record(record).map_err(|_| damaged())?);
            self.place = Place { records: self.place.records + 1, bytes: self.place.bytes + line.len() as u64 };
        }
        Ok(Supply::Finished)
    }
}

impl Origin for ReplayOrigin {
    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let place = offset.map(Place::deserialize).transpose().map_err(|error| trouble(&self.path, &error.into()))?;
        self.place = place.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        self.fill(output).map_err(|error| trouble(&self.path, &error))
    }

    fn offset(&self) -> Json {
        json!(self.place)
    }
}
