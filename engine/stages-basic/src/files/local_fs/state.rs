//! What a checkpoint says about the files of one run, and how to bring them back to it.
//!
//! A run numbers its files, and their names carry the run and the number. So a few numbers describe any amount of files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use millrace_stage::StageError;
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use walkdir::WalkDir;

use super::cannot_write;
use super::finish::{Finish, Published, Temporary};
use crate::files::TEMPORARY_PREFIX;

/// Names the files of one run.
pub struct Naming {
    pub run: String,
    start: String,
    extension: String,
}

impl Naming {
    pub fn new(prefix: &str, epoch: i64, suffix: &str) -> Self {
        let run = Uuid::now_v7().simple().to_string();
        let separator = if prefix.is_empty() { "" } else { "_" };
        let extension = if suffix.is_empty() { String::new() } else { format!(".{suffix}") };
        Self { start: format!("{TEMPORARY_PREFIX}{prefix}{separator}{epoch}-{run}-"), run, extension }
    }

    pub fn temporary_name(&self, number: u64) -> String {
        format!("{}{number:06}{}", self.start, self.extension)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub run: String,
    /// The files from this number on are not covered.
    pub next: u64,
    /// The length of each open file, by number. The other covered files are complete.
    pub open: BTreeMap<u64, u64>,
    /// What closes a file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ending: Vec<u8>,
    #[serde(default)]
    pub finish: Finish,
    #[serde(flatten)]
    pub whereabouts: Whereabouts,
}

/// Where a successor that shares the disk finds the files.
///
/// A job that cannot fail over does not tell. Its source is acknowledged ahead of the hub's checkpoint, so only its own
/// engine knows how much of a file to keep.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Whereabouts {
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub folders: BTreeSet<PathBuf>,
    /// What holds them all, if records name the folders, which a checkpoint may then not list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<PathBuf>,
}

impl State {
    pub fn before_any_file(run: &str) -> Self {
        Self { run: run.to_owned(), ..Self::default() }
    }

    /// [`Self::recover`], for a run on another engine.
    pub fn take_over(&self) -> Result<Vec<Published>, StageError> {
        let entries = self.whereabouts.root.iter().flat_map(WalkDir::new).flatten();
        let found = entries.filter(|entry| self.number_of(entry.path()).is_some());
        let folders = found.filter_map(|file| Some(file.path().parent()?.to_owned()));
        self.recover(&folders.chain(self.whereabouts.folders.iter().cloned()).collect())
    }

    /// Closes the run's temporary files as they were at the checkpoint, and removes those that came later.
    /// It can be repeated, and never touches a file that has its final name.
    pub fn recover(&self, folders: &BTreeSet<PathBuf>) -> Result<Vec<Published>, StageError> {
        let mut published = Vec::new();
        for folder in folders {
            let mut files = self.temporary_files(folder).map_err(|error| cannot_write(folder, error))?;
            // Of two copies with one name, the later must win.
            files.sort();
            for (number, path) in &files {
                match self.recover_file(*number, path) {
                    // The run's own engine and its successor may both be at it.
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    recovered => published.extend(recovered.map_err(|error| cannot_write(path, error))?),
                }
            }
            if !files.is_empty() {
                sync(folder)?;
            }
        }
        Ok(published)
    }

    fn temporary_files(&self, folder: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
        let entries = match folder.read_dir() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(vec![]),
            entries => entries?,
        };
        let numbered = |path: PathBuf| Some((self.number_of(&path)?, path));
        entries.filter_map(|entry| entry.map(|entry| numbered(entry.path())).transpose()).collect()
    }

    /// If it is one of this run's temporary files.
    fn number_of(&self, path: &Path) -> Option<u64> {
        let after_run = Temporary::of(path)?.name.split_once(&self.run)?.1;
        after_run.strip_prefix('-')?.split('.').next()?.parse().ok()
    }

    fn recover_file(&self, number: u64, path: &Path) -> io::Result<Option<Published>> {
        let Temporary { name, cut_at } = Temporary::of(path).ok_or(ErrorKind::InvalidFilename)?;
        let Some(length) = cut_at.or(self.open.get(&number).copied()) else {
            let is_covered = number < self.next;
            return if is_covered {
                self.finish.publish(path, &self.run).map(Some)
            } else {
                fs::remove_file(path).map(|()| None)
            };
        };
        // The new name locks out a writer that still lives, and binds whoever else comes to close it to this length.
        let claimed = path.with_file_name(Temporary::claimed_name(name, length));
        fs::rename(path, &claimed)?;
        if !self.finish.is_converted(&claimed)? {
            let mut file = OpenOptions::new().write(true).open(&claimed)?;
            if file.metadata()?.len() < length {
                return Err(io::Error::other("it has lost records that were checkpointed, and must be moved away"));
            }
            file.seek(SeekFrom::Start(length))?;
            file.write_all(&self.ending)?;
            file.set_len(length + self.ending.len() as u64)?;
            file.sync_data()?;
        }
        self.finish.publish(&claimed, &self.run).map(Some)
    }
}

/// Makes a file or a folder durable. One that a consumer has already taken away needs nothing.
pub fn sync(path: &Path) -> Result<(), StageError> {
    match File::open(path).and_then(|file| file.sync_all()) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(cannot_write(path, error)),
        _ => Ok(()),
    }
}
