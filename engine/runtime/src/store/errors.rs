//! Error records, as numbered files of JSON lines. They are checkpointed like a destination, and the oldest are dropped.

use std::cmp::Ordering;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use millrace_protocol::{ErrorView, Obstacle, StoredError};
use millrace_record::{Record, Value};
use millrace_stage::{Checkpointed, Json, Log, Prepared, StageError, json};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::digest::Digest;
use super::{load, numbered_files, read_if_there, sync_folder, trouble};
use crate::batch::{Batch, Failed};
use crate::lineage::Lineage;
use crate::plan::Node;
use crate::{Facts, RunOptions, now, view};

/// The folder, inside a state folder, that holds the error records.
pub const ERRORS_FOLDER: &str = "errors";
const SEGMENT_BYTES: u64 = 8 * 1024 * 1024;
const SEGMENTS_KEPT: u64 = 8;
const EXTENSION: &str = "jsonl";
const DROPPING: &str = "Dropping the oldest error records. To keep all, send `pipeline.errors` to a destination.";

pub struct ErrorLog {
    dir: PathBuf,
    /// Whether to keep the whole files that error records refer to.
    pub keeps_files: bool,
    run: String,
    version: String,
    log: Log,
    digest: Digest,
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
        Self {
            dir: state_dir.join(ERRORS_FOLDER),
            keeps_files: false,
            run: String::new(),
            version: String::new(),
            log: Log::default(),
            digest: Digest::new(Log::default()),
            end: Mark::default(),
            prepared: Mark::default(),
            file: None,
            unsynced: Vec::new(),
        }
    }

    pub fn attribute_to(&mut self, options: &RunOptions, facts: &Facts) {
        (self.run, self.version) = (options.run.clone(), facts.pipeline_version.clone());
        (self.log, self.digest) = (options.log.clone(), Digest::new(options.log.clone()));
    }

    /// Adds the errors of a batch that has passed every stage.
    pub fn append(&mut self, nodes: &[Node], batch: &mut Batch) -> Result<(), StageError> {
        let lineages = batch.lineages(nodes);
        let stages = batch.errors.iter().map(|failed| (nodes[failed.node].id.as_str(), failed));
        self.add(stages.zip(lineages))
    }

    /// Adds the record that stopped the pipeline.
    pub fn append_culprit(&mut self, stage: &str, failed: &Failed) -> Result<(), StageError> {
        let lineage = Lineage { obstacle: Some(Obstacle::ReadAgain), ..Lineage::default() };
        self.add([((stage, failed), lineage)].into_iter())
    }

    fn add<'a>(&mut self, errors: impl Iterator<Item = ((&'a str, &'a Failed), Lineage)>) -> Result<(), StageError> {
        let (at, mut ids, mut lines) = (now(), Vec::new(), Vec::new());
        for ((stage, failed), Lineage { first, written_to, partly_written_to, obstacle }) in errors {
            let error = self.keep_files(&failed.rejected.record, view::error(&failed.rejected));
            let id = Uuid::now_v7().simple().to_string();
            ids.push(id.clone());
            let stored = StoredError {
                id,
                family: ids[first].clone(),
                at,
                stage: stage.to_owned(),
                run: self.run.clone(),
                version: self.version.clone(),
                error: error.map_err(|error| trouble(&self.dir, &error))?,
                original: failed.original.as_ref().map(view::record),
                written_to,
                partly_written_to,
                obstacle,
                replay: None,
            };
            serde_json::to_writer(&mut lines, &stored).map_err(|error| trouble(&self.dir, &error.into()))?;
            lines.push(b'\n');
            self.digest.count(stage, failed.rejected.error.code);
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
        let path = self.dir.join(format!("{:08}.{EXTENSION}", self.end.segment));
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

    fn cut_back(&mut self, mark: Mark, segments: Vec<(u64, PathBuf)>) -> io::Result<()> {
        self.end = Mark { length: 0, ..mark };
        for (segment, path) in segments {
            if segment > mark.segment {
                fs::remove_file(path)?;
            } else if segment == mark.segment {
                self.end.length = mark.length.min(fs::metadata(&path)?.len());
                OpenOptions::new().write(true).open(path)?.set_len(self.end.length)?;
            }
        }
        Ok(())
    }

    fn drop_oldest(&self) -> Result<(), StageError> {
        let is_old = |(segment, _): &(u64, PathBuf)| segment + SEGMENTS_KEPT <= self.prepared.segment;
        numbered_files(&self.dir, EXTENSION)?.into_iter().filter(is_old).try_for_each(|(_, path)| {
            tracing::warn!("{DROPPING}");
            self.log.warn(DROPPING);
            fs::remove_file(&path).map_err(|error| trouble(&path, &error))
        })
    }
}

impl Checkpointed for ErrorLog {
    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        let mark = state.and_then(|state| Mark::deserialize(state).ok()).unwrap_or_default();
        self.cut_back(mark, numbered_files(&self.dir, EXTENSION)?).map_err(|error| trouble(&self.dir, &error))
    }

    fn prepare(&mut self, closing: bool) -> Result<Prepared, StageError> {
        self.digest.tell(Instant::now(), closing);
        self.prepared = self.end;
        let (dir, unsynced) = (self.dir.clone(), std::mem::take(&mut self.unsynced));
        let sync =
            |dir: &Path, path: &Path| OpenOptions::new().write(true).open(path)?.sync_data().and(sync_folder(dir));
        let flush =
            move || unsynced.iter().try_for_each(|path| sync(&dir, path).map_err(|error| trouble(path, &error)));
        Ok(Prepared { state: json!(self.prepared), flush: Some(Box::new(flush)) })
    }

    fn commit(&mut self) -> Result<(), StageError> {
        if self.prepared.segment < SEGMENTS_KEPT { Ok(()) } else { self.drop_oldest() }
    }

    fn wake_at(&self) -> Option<Instant> {
        self.digest.due_at()
    }
}

/// Visits the lines of a state folder's error records as far as its last checkpoint, oldest first. A run may be writing.
pub fn each_stored_line(state_dir: &Path, visit: &mut impl FnMut(&str)) -> Result<(), StageError> {
    let end = Mark::deserialize(load(state_dir)?.error_log).unwrap_or_default();
    for (segment, path) in numbered_files(&state_dir.join(ERRORS_FOLDER), EXTENSION)? {
        let length = match segment.cmp(&end.segment) {
            Ordering::Less => usize::MAX,
            Ordering::Equal => usize::try_from(end.length).unwrap_or(usize::MAX),
            Ordering::Greater => break,
        };
        // The oldest may just have been dropped.
        let mut bytes = read_if_there(&path)?.unwrap_or_default();
        bytes.truncate(length);
        String::from_utf8_lossy(&bytes).lines().for_each(&mut *visit);
    }
    Ok(())
}
