//! Error records, as numbered files of JSON lines. They are checkpointed like a destination, and the oldest are dropped.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use millrace_protocol::{ErrorView, StoredError};
use millrace_record::{Record, Value};
use millrace_stage::{Checkpointed, Json, Prepared, StageError, json};
use serde::{Deserialize, Serialize};

use super::{sync_folder, trouble};
use crate::batch::Failed;
use crate::view;

/// The folder, inside a state folder, that holds the error records.
pub const ERRORS_FOLDER: &str = "errors";
const SEGMENT_BYTES: u64 = 8 * 1024 * 1024;
const SEGMENTS_KEPT: u64 = 8;

pub struct ErrorLog {
    dir: PathBuf,
    /// Whether to keep the whole files that error records refer to.
    pub keeps_files: bool,
    end: Mark,
    prepared: Mark,
    file: Option<File>,
    unsynced: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Mark {
    segment: u64,
    length: u64,
}

impl ErrorLog {
    pub fn new(state_dir: &Path) -> Self {
        let dir = state_dir.join(ERRORS_FOLDER);
        Self {
            dir,
            keeps_files: false,
            end: Mark::default(),
            prepared: Mark::default(),
            file: None,
            unsynced: Vec::new(),
        }
    }

    pub fn append<'a>(&mut self, errors: impl Iterator<Item = (&'a str, &'a Failed)>) -> Result<(), StageError> {
        let at = jiff::Timestamp::now().as_millisecond();
        let mut lines = Vec::new();
        for (stage, failed) in errors {
            let (error, original) = (view::error(&failed.rejected), failed.original.as_ref().map(view::record));
            let error = self.keep_files(&failed.rejected.record, error).map_err(|error| trouble(&self.dir, &error))?;
            let stored = StoredError { at, stage: stage.to_owned(), error, original };
            serde_json::to_writer(&mut lines, &stored).map_err(|error| trouble(&self.dir, &error.into()))?;
            lines.push(b'\n');
        }
        if lines.is_empty() { Ok(()) } else { self.write(&lines).map_err(|error| trouble(&self.dir, &error)) }
    }

    /// Links or copies them into a folder that is never tidied, and says so in the error.
    fn keep_files(&self, record: &Record, mut error: ErrorView) -> io::Result<ErrorView> {
        let fields = record.value.as_map().filter(|_| self.keeps_files).into_iter().flat_map(|fields| fields.values());
        for value in fields {
            let Value::FileRef(file) = value else { continue };
            let Some(name) = file.file_name().filter(|_| file.exists()) else { continue };
            let folder = self.dir.join("files").join(jiff::Timestamp::now().as_nanosecond().to_string());
            let kept = folder.join(name);
            fs::create_dir_all(&folder)?;
            fs::hard_link(file, &kept)
                .or_else(|_| fs::copy(file, &kept).and_then(|_| File::open(&kept)?.sync_all()))?;
            folder.ancestors().take(3).try_for_each(sync_folder)?;
            error.message = format!("{} The file is kept as {}.", error.message, kept.display());
        }
        Ok(error)
    }

    fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        if self.end.length >= SEGMENT_BYTES {
            (self.end, self.file) = (Mark { segment: self.end.segment + 1, length: 0 }, None);
        }
        let path = self.dir.join(format!("{:08}.jsonl", self.end.segment));
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                fs::create_dir_all(&self.dir)?;
                self.file.insert(OpenOptions::new().create(true).append(true).open(&path)?)
            }
        };
        file.write_all(lines)?;
        self.end.length += lines.len() as u64;
        if self.unsynced.last() != Some(&path) {
            self.unsynced.push(path);
        }
        Ok(())
    }

    fn cut_back(&mut self, mark: Mark) -> io::Result<()> {
        self.end = Mark { length: 0, ..mark };
        for (segment, path) in segments(&self.dir)? {
            if segment > mark.segment {
                fs::remove_file(path)?;
            } else if segment == mark.segment {
                self.end.length = mark.length.min(fs::metadata(&path)?.len());
                OpenOptions::new().write(true).open(path)?.set_len(self.end.length)?;
            }
        }
        Ok(())
    }

    fn drop_oldest(&self) -> io::Result<()> {
        let is_old = |(segment, _): &(u64, PathBuf)| segment + SEGMENTS_KEPT <= self.prepared.segment;
        segments(&self.dir)?.into_iter().filter(is_old).try_for_each(|(_, path)| {
            tracing::warn!("dropping the oldest error records; to keep all, send `pipeline.errors` to a destination");
            fs::remove_file(path)
        })
    }
}

impl Checkpointed for ErrorLog {
    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        let mark = state.and_then(|state| Mark::deserialize(state).ok()).unwrap_or_default();
        self.cut_back(mark).map_err(|error| trouble(&self.dir, &error))
    }

    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        self.prepared = self.end;
        let (dir, unsynced) = (self.dir.clone(), std::mem::take(&mut self.unsynced));
        let sync =
            |dir: &Path, path: &Path| OpenOptions::new().write(true).open(path)?.sync_data().and(sync_folder(dir));
        let flush =
            move || unsynced.iter().try_for_each(|path| sync(&dir, path).map_err(|error| trouble(path, &error)));
        Ok(Prepared { state: json!(self.prepared), flush: Some(Box::new(flush)) })
    }

    fn commit(&mut self) -> Result<(), StageError> {
        if self.prepared.segment < SEGMENTS_KEPT {
            Ok(())
        } else {
            self.drop_oldest().map_err(|error| trouble(&self.dir, &error))
        }
    }
}

/// Oldest first.
fn segments(dir: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let entries = match fs::read_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other?.map(|entry| entry.map(|entry| entry.path())).collect::<io::Result<Vec<_>>>()?,
    };
    let numbered = |path: PathBuf| Some((path.file_stem()?.to_str()?.parse().ok()?, path));
    let mut segments: Vec<_> = entries.into_iter().filter_map(numbered).collect();
    segments.sort_unstable();
    Ok(segments)
}

/// Up to `limit` of a state folder's error records, newest first. A run may be writing there.
pub fn recent_errors(state_dir: &Path, limit: usize) -> io::Result<Vec<StoredError>> {
    let mut found = Vec::new();
    for (_, path) in segments(&state_dir.join(ERRORS_FOLDER))?.into_iter().rev() {
        if found.len() == limit {
            break;
        }
        let bytes = fs::read(path)?;
        // The last line may be half written.
        let errors =
            bytes.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<StoredError>(line).ok());
        found.extend(errors.take(limit - found.len()));
    }
    Ok(found)
}
