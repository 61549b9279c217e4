//! This engine's own note of where a run put its files, so that the next run can tidy up after a crash.
//!
//! It holds what a checkpoint may not: folders that are named after the values of records.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use millrace_stage::StageError;
use serde::{Deserialize, Serialize};

use super::cannot_write;
use super::finish::Published;
use super::state::{State, sync};

/// The journal is rewritten when it has grown by this much.
const GROWTH_BYTES: usize = 256 * 1024;

/// A line of the journal.
#[derive(Serialize, Deserialize)]
enum Entry {
    /// The run of the state that this run started from.
    Began(Option<String>),
    /// Noted before a file is created in it.
    Folder(PathBuf),
    Prepared(State),
    /// The first checkpoint of this run has been stored.
    Committed,
}

pub struct Journal {
    path: PathBuf,
    folders: BTreeSet<PathBuf>,
    prepared: State,
    has_committed: bool,
    growth: usize,
}

impl Journal {
    pub fn new(private_dir: &Path, run: &str) -> Self {
        let (path, prepared) = (private_dir.join("files.journal"), State::before_any_file(run));
        Self { path, folders: BTreeSet::new(), prepared, has_committed: false, growth: 0 }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Settles the files of this engine's last run and of the restored one, and starts the journal afresh.
    pub fn begin(&mut self, restored: Option<&State>) -> Result<Vec<Published>, StageError> {
        let restored_run = restored.map(|state| state.run.clone());
        let (mut folders, mut last, mut is_undone) = (BTreeSet::new(), None, false);
        for entry in self.entries().map_err(|error| cannot_write(&self.path, error))? {
            match entry {
                Entry::Began(from) => is_undone = from == restored_run,
                Entry::Folder(folder) => drop(folders.insert(folder)),
                Entry::Prepared(state) => last = Some(state),
                Entry::Committed => is_undone = false,
            }
        }
        let elsewhere = restored.filter(|restored| last.as_ref().is_none_or(|last| last.run != restored.run));
        let mut published = match (last, restored) {
            (Some(last), Some(restored)) if restored.run == last.run => restored.recover(&folders)?,
            (Some(last), _) if is_undone => State::before_any_file(&last.run).recover(&folders)?,
            // The job has run elsewhere since, or was reset. What was checkpointed here may exist nowhere else.
            (Some(last), _) => last.recover(&folders)?,
            (None, _) => Vec::new(),
        };
        published.extend(elsewhere.map_or(Ok(Vec::new()), State::take_over)?);
        self.rewrite(Entry::Began(restored_run)).map(|()| published)
    }

    pub fn note_folder(&mut self, folder: &Path) -> Result<(), StageError> {
        if self.folders.insert(folder.to_owned()) { self.append(&Entry::Folder(folder.to_owned())) } else { Ok(()) }
    }

    /// Tells whether the state is news.
    pub fn note_prepared(&mut self, state: &State) -> Result<bool, StageError> {
        if *state == self.prepared {
            return Ok(false);
        }
        self.prepared = state.clone();
        self.append(&Entry::Prepared(state.clone())).map(|()| true)
    }

    /// `live` are the folders that still have a temporary file.
    pub fn note_committed(&mut self, live: BTreeSet<PathBuf>) -> Result<(), StageError> {
        if self.growth > GROWTH_BYTES {
            self.folders = live;
            self.rewrite(Entry::Committed)?;
        } else if !self.has_committed {
            self.append(&Entry::Committed)?;
        }
        self.has_committed = true;
        Ok(())
    }

    /// A crash can tear the last line, whose action then never began.
    fn entries(&self) -> io::Result<Vec<Entry>> {
        match fs::read(&self.path) {
            Ok(bytes) => Ok(serde_json::Deserializer::from_slice(&bytes).into_iter().map_while(Result::ok).collect()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    fn append(&mut self, entry: &Entry) -> Result<(), StageError> {
        let append =
            |line: Vec<u8>| OpenOptions::new().append(true).open(&self.path)?.write_all(&line).map(|()| line.len());
        self.growth += line(entry).and_then(append).map_err(|error| cannot_write(&self.path, error))?;
        Ok(())
    }

    fn rewrite(&mut self, status: Entry) -> Result<(), StageError> {
        let folders = self.folders.iter().cloned().map(Entry::Folder);
        let entries = [status, Entry::Prepared(self.prepared.clone())].into_iter().chain(folders);
        let (draft, failed) = (self.path.with_extension("new"), |error| cannot_write(&self.path, error));
        let lines = entries.map(|entry| line(&entry)).collect::<io::Result<Vec<_>>>().map_err(failed)?;
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).and_then(|()| fs::write(&draft, lines.concat())).map_err(failed)?;
        sync(&draft)?;
        fs::rename(&draft, &self.path).map_err(failed)?;
        self.growth = 0;
        sync(folder)
    }
}

fn line(entry: &Entry) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    Ok(line)
}
