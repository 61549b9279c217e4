//! The window on disk: a file that only grows, and a mark in the checkpoint that tells which part of it counts.
//!
//! A file that is mostly forgotten entries is succeeded by a new one, and deleted once that is in a stored checkpoint.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use millrace_stage::{Json, MAX_PARCEL_BYTES, Prepared, StageError, json};
use serde::{Deserialize, Serialize};

use super::window::Entry;

const ENTRY_BYTES: u64 = 24;
const EXTENSION: &str = "window";
/// Spares a small window a new file at each checkpoint.
const SLACK_ENTRIES: u64 = 4096;

/// The window is the entries `start..end` of the file.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Mark {
    /// Random, so that no other engine and no run before a reset has a file of this name. Exact as a double.
    file: u64,
    start: u64,
    end: u64,
}

pub struct Log {
    folder: PathBuf,
    mark: Option<Mark>,
    may_have_stale_files: bool,
}

impl Log {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, mark: None, may_have_stale_files: true }
    }

    /// The window as of a checkpoint, if it is on this engine. It only reads: the next append cuts off what a crash left
    /// past the mark.
    pub fn restore(&mut self, state: Option<&Json>) -> Result<Option<Vec<Entry>>, StageError> {
        self.mark = None;
        let Some(mark) = state.and_then(|state| Mark::deserialize(state).ok()) else { return Ok(None) };
        let path = self.path(mark);
        match read(&path, mark) {
            Ok(entries) => {
                self.mark = Some(mark);
                Ok(Some(entries))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(fault("read", &path, &error, "Delete it to go on with an empty window")),
        }
    }

    /// The last `unsaved` of the entries are not in the file yet.
    pub fn prepare(&mut self, entries: &VecDeque<Entry>, unsaved: usize) -> Prepared {
        if entries.is_empty() && self.mark.is_none() {
            return Prepared::default();
        }
        let live = entries.len() as u64;
        let (file, kept, to_write) = match self.mark {
            Some(mark) if mark.end + unsaved as u64 <= 2 * live + SLACK_ENTRIES => (mark.file, mark.end, unsaved),
            _ => (fastrand::u64(..1 << 53), 0, entries.len()),
        };
        let end = kept + to_write as u64;
        let mark = Mark { file, start: end - live, end };
        self.mark = Some(mark);
        self.may_have_stale_files |= kept == 0;

        let bytes = encode_last(entries, to_write);
        let (folder, path) = (self.folder.clone(), self.path(mark));
        let flush = move || append(&folder, &path, kept, &bytes).map_err(|error| cannot_write(&path, &error));
        Prepared { state: json!(mark), flush: (to_write > 0).then(|| Box::new(flush) as _) }
    }

    pub fn commit(&mut self) -> Result<(), StageError> {
        if std::mem::take(&mut self.may_have_stale_files) {
            let current = self.mark.map(|mark| self.path(mark));
            for path in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
                if path.extension().is_some_and(|end| end == EXTENSION) && Some(&path) != current.as_ref() {
                    fs::remove_file(&path).map_err(|error| cannot_write(&path, &error))?;
                }
            }
        }
        Ok(())
    }

    fn path(&self, mark: Mark) -> PathBuf {
        self.folder.join(format!("{:x}.{EXTENSION}", mark.file))
    }
}

fn read(path: &Path, mark: Mark) -> io::Result<Vec<Entry>> {
    let mut file = io::BufReader::new(File::open(path)?);
    file.seek(SeekFrom::Start(mark.start.saturating_mul(ENTRY_BYTES)))?;
    (mark.start..mark.end).map(|_| read_entry(&mut file)).collect()
}

fn read_entry(input: &mut impl Read) -> io::Result<Entry> {
    let (mut print, mut time) = ([0; 16], [0; 8]);
    input.read_exact(&mut print)?;
    input.read_exact(&mut time)?;
    Ok(Entry { print, seen_at: i64::from_le_bytes(time) })
}

fn encode_last(entries: &VecDeque<Entry>, count: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(count * ENTRY_BYTES as usize);
    for entry in entries.range(entries.len().saturating_sub(count)..) {
        bytes.extend(entry.print);
        bytes.extend(entry.seen_at.to_le_bytes());
    }
    bytes
}

/// As many of the newest as a courier takes.
pub fn to_parcel(entries: &VecDeque<Entry>) -> Vec<u8> {
    encode_last(entries, MAX_PARCEL_BYTES / ENTRY_BYTES as usize)
}

pub fn from_parcel(mut bytes: &[u8]) -> Vec<Entry> {
    std::iter::from_fn(|| read_entry(&mut bytes).ok()).collect()
}

fn append(folder: &Path, path: &Path, kept: u64, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = File::options().append(true).create(kept == 0).open(path)?;
    file.set_len(kept * ENTRY_BYTES)?;
    file.write_all(bytes)?;
    file.sync_data()?;
    if kept == 0 {
        // A new file is durable only once its folder is, and that folder may be new too.
        folder.ancestors().take(2).try_for_each(|folder| File::open(folder)?.sync_all())?;
    }
    Ok(())
}

fn cannot_write(path: &Path, error: &io::Error) -> StageError {
    fault("write", path, error, "Check the folder's permissions and free space")
}

fn fault(verb: &str, path: &Path, error: &io::Error, remedy: &str) -> StageError {
    StageError::new("DEDUP_04", format!("Cannot {verb} the window's file {}: {error}. {remedy}.", path.display()))
}
