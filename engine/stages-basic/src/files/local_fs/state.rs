//! What a checkpoint says about the files of one run, and how to bring them back to it.
//!
//! A run numbers its files, and their names carry the run and the number. So a few numbers describe any amount of files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use millrace_stage::StageError;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::cannot_write;
use super::finish::{Finish, Published};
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
    /// Where the files are, for another engine that shares the disk. Empty if records decide that.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub folders: BTreeSet<PathBuf>,
}

impl State {
    pub fn before_any_file(run: &str) -> Self {
        Self { run: run.to_owned(), ..Self::default() }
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
                published.extend(self.recover_file(*number, path).map_err(|error| cannot_write(path, error))?);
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
        let mark = format!("-{}-", self.run);
        let number = |path: &Path| unmarked_name(path)?.split_once(&mark)?.1.split('.').next()?.parse().ok();
        let numbered = |path: PathBuf| Some((number(&path)?, path));
        entries.filter_map(|entry| entry.map(|entry| numbered(entry.path())).transpose()).collect()
    }

    fn recover_file(&self, number: u64, path: &Path) -> io::Result<Option<Published>> {
        if number >= self.next {
            return fs::remove_file(path).map(|()| None);
        }
        if let Some(&length) = self.open.get(&number)
            && !self.finish.is_converted(path)?
        {
            let mut file = OpenOptions::new().append(true).open(path)?;
            if file.metadata()?.len() < length {
                return Err(io::Error::other("it has lost records that were checkpointed, and must be moved away"));
            }
            file.set_len(length)?;
            file.write_all(&self.ending)?;
            file.sync_data()?;
        }
        self.finish.publish(path, &self.run).map(Some)
    }
}

fn unmarked_name(temporary: &Path) -> Option<&str> {
    temporary.file_name()?.to_str()?.strip_prefix(TEMPORARY_PREFIX)
}

/// Makes a file or a folder durable. One that a consumer has already taken away needs nothing.
pub fn sync(path: &Path) -> Result<(), StageError> {
    match File::open(path).and_then(|file| file.sync_all()) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(cannot_write(path, error)),
        _ => Ok(()),
    }
}
