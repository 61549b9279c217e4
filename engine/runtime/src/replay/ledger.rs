//! Which replays there have been, and which originals each has taken.
//!
//! `ledger/N.json` describes a replay, and its presence makes the replay exist. `ledger/N.families` lists what it took,
//! in the order in which it reads them, so the first `done` of those have been replayed.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use millrace_protocol::{Outcome, Replay, ReplayMark};
use millrace_stage::{Json, StageError};
use serde::{Deserialize, Serialize};

use super::origin::{ORIGINALS_FILE, Place};
use super::run_of;
use crate::store::{self, numbered_files, trouble};

/// An older replay is forgotten once no error record bears its mark.
const REPLAYS_KEPT: usize = 20;

#[derive(Clone)]
pub struct Ledger {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub replay: Replay,
    pub papers: Json,
}

/// By family.
pub type Marks = HashMap<String, ReplayMark>;

impl Ledger {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The state folder of the replays' runs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Waits until nobody else is changing the ledger, and keeps them out until the file is dropped.
    pub fn lock(&self) -> Result<File, StageError> {
        let pages = self.pages();
        let file = fs::create_dir_all(&pages).and_then(|()| File::create(pages.join("lock")));
        file.and_then(|file| file.lock().map(|()| file)).map_err(|error| trouble(&pages, &error))
    }

    /// Oldest first. One that is under way is as of its last checkpoint.
    pub fn entries(&self) -> Result<Vec<Entry>, StageError> {
        let mut entries = Vec::new();
        for (_, path) in numbered_files(&self.pages(), "json")? {
            let Some(bytes) = store::read_if_there(&path)? else { continue };
            let mut entry: Entry = serde_json::from_slice(&bytes).map_err(|error| trouble(&path, &error.into()))?;
            if entry.replay.outcome.is_none() {
                self.catch_up(&mut entry.replay)?;
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    pub fn marks(&self, entries: &[Entry]) -> Result<Marks, StageError> {
        let mut marks = Marks::new();
        for Entry { replay, .. } in entries {
            let listed = store::read_if_there(&self.page(replay.number, "families"))?.unwrap_or_default();
            let held = if replay.outcome.is_none() { replay.chosen } else { replay.done };
            for (index, family) in (0..held).zip(String::from_utf8_lossy(&listed).lines()) {
                let (number, version) = (replay.number, replay.version.clone());
                marks.insert(family.to_owned(), ReplayMark { number, version, is_done: index < replay.done });
            }
        }
        Ok(marks)
    }

    /// `originals` has a line for each of `families`.
    pub fn add(&self, entry: &Entry, families: &[String], originals: &[u8]) -> Result<(), StageError> {
        store::write(&self.folder.join(ORIGINALS_FILE), originals)?;
        store::write(&self.page(entry.replay.number, "families"), families.join("\n").as_bytes())?;
        store::write_json(&self.page(entry.replay.number, "json"), entry)
    }

    pub fn conclude(&self, outcome: Outcome) -> Result<Option<Replay>, StageError> {
        let _lock = self.lock()?;
        let Some(latest) = self.entries()?.pop().filter(|entry| entry.replay.outcome.is_none()) else {
            return Ok(None);
        };
        let entry = Entry { replay: Replay { outcome: Some(outcome), ..latest.replay }, papers: Json::Null };
        store::write_json(&self.page(entry.replay.number, "json"), &entry)?;
        // If it stays, the next replay writes over it.
        let _ = fs::remove_file(self.folder.join(ORIGINALS_FILE));
        Ok(Some(entry.replay))
    }

    /// `in_use` are the numbers of those whose marks are on error records that are still kept.
    pub fn forget_old(&self, entries: &[Entry], in_use: &HashSet<u32>) {
        let old = entries.iter().rev().skip(REPLAYS_KEPT).map(|entry| entry.replay.number);
        for number in old.filter(|number| !in_use.contains(number)) {
            // One that stays does no harm, and is tried again next time.
            let _ = ["families", "json"].into_iter().try_for_each(|kind| fs::remove_file(self.page(number, kind)));
        }
    }

    fn catch_up(&self, replay: &mut Replay) -> Result<(), StageError> {
        let snapshot = store::load(&self.folder)?.snapshot;
        if snapshot.run == run_of(replay.number) {
            let place = snapshot.offset.and_then(|offset| Place::deserialize(offset.value).ok()).unwrap_or_default();
            // At most once, the offset runs ahead of the counts; and a Pipeline Finisher may clear it at the end.
            replay.done = place.records.max(snapshot.counts.records.input);
            replay.records = snapshot.counts.records;
            replay.discarded = snapshot.counts.stages.values().map(|stage| stage.discarded).sum();
        }
        Ok(())
    }

    fn pages(&self) -> PathBuf {
        self.folder.join("ledger")
    }

    fn page(&self, number: u32, kind: &str) -> PathBuf {
        self.pages().join(format!("{number}.{kind}"))
    }
}
