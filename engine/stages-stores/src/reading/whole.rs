//! Whole files. A record can only refer to a file on the engine, so each is kept there until its record is committed.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use millrace_formats_binary::whole::{FILE_INFO, FILE_REF};
use millrace_record::{Header, Map, Record, Source, Value};
use millrace_stage::{Context, StageError};
use tempfile::TempDir;

use super::remote::Remote;
use super::{Fault, Stamp};

/// Reading waits for a commit once this many files or bytes are held.
const MAX_FILES: usize = 200;
const MAX_BYTES: u64 = 1 << 30;
const MAX_NAME_BYTES: usize = 255;

pub struct Downloads {
    folder: PathBuf,
    /// A preview has no folder of its own.
    _scratch: Option<TempDir>,
    /// Each file's number among all that were read, and its size.
    held: Vec<(u64, u64)>,
}

impl Downloads {
    /// Removes what an earlier run left, whose records are either stored or to be read again.
    pub fn new(context: &Context) -> Result<Self, StageError> {
        let scratch = context.is_preview.then(TempDir::new).transpose().map_err(no_room)?;
        let folder = scratch.as_ref().map_or(context.private_dir.as_path(), TempDir::path).join("downloads");
        remove(&folder)?;
        Ok(Self { folder: std::path::absolute(folder).map_err(no_room)?, _scratch: scratch, held: Vec::new() })
    }

    pub fn is_full(&self) -> bool {
        self.held.len() >= MAX_FILES || self.held.iter().map(|(_, size)| size).sum::<u64>() >= MAX_BYTES
    }

    pub fn fetch(&mut self, number: u64, file: &Stamp, mut remote: Remote) -> Result<PathBuf, Fault> {
        let is_plain = |name: &&str| name.len() <= MAX_NAME_BYTES && Path::new(name).file_name() == Some(name.as_ref());
        let name = Some(file.file_name()).filter(is_plain).filter(|name| !name.contains('\0')).unwrap_or("file");
        let folder = self.folder.join(number.to_string());
        let path = folder.join(name);
        let copied = fs::create_dir_all(&folder).and_then(|()| {
            let mut copy = BufWriter::with_capacity(1 << 20, File::create(&path)?);
            io::copy(&mut remote, &mut copy).and_then(|_| copy.flush())
        });
        if let Err(error) = copied {
            remove(&folder).map_err(Fault::Outage)?;
            return Err(remote.check().err().unwrap_or_else(|| Fault::Outage(no_room(error))));
        }
        self.held.push((number, file.size));
        Ok(path)
    }

    /// Removes the copies of the first `count` files.
    pub fn release(&mut self, count: u64) -> Result<(), StageError> {
        let mut released = self.held.extract_if(.., |(number, _)| *number < count);
        released.try_for_each(|(number, _)| remove(&self.folder.join(number.to_string())))
    }
}

pub fn record(path: PathBuf, info: Map, source: Source) -> Record {
    let fields = Map::from_iter([(FILE_REF, Value::FileRef(path.into())), (FILE_INFO, info.into())]);
    Record::with_header(fields.into(), Header::new(Arc::new(source), 0))
}

fn remove(folder: &Path) -> Result<(), StageError> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(no_room(error)),
        _ => Ok(()),
    }
}

fn no_room(error: io::Error) -> StageError {
    StageError::new(
        "disk",
        format!("A whole file cannot be kept on the engine: {error}. Check that its disk has room."),
    )
}
