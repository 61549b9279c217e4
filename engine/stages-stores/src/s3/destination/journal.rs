//! The content of several objects in one file that only grows, so that its length is all that a checkpoint needs.
//!
//! The file is a run of frames. Each has an object's number, a count of records and a length, and then that many bytes.
//! An object's first frame is its [`Label`].

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use millrace_formats_binary::parquet;
use millrace_stages_basic::packing::Compression;
use serde::{Deserialize, Serialize};

use super::route::Route;
use crate::s3::upload::read;

const FRAME_HEAD_BYTES: u64 = 24;

pub struct Journal {
    pub id: String,
    pub path: PathBuf,
    pub length: u64,
    /// How much of it the last checkpoint that was stored covers.
    pub durable: u64,
    objects: u64,
}

/// All that it takes to finish an object, even if the format's settings have changed since.
#[derive(Serialize, Deserialize)]
pub struct Label {
    pub route: Route,
    pub name: String,
    pub ending: Vec<u8>,
    pub parquet: Option<parquet::Codec>,
    #[serde(with = "CompressionName")]
    pub compression: Compression,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Compression", rename_all = "snake_case")]
enum CompressionName {
    None,
    Gzip,
    Zstd,
}

/// An object as a journal holds it.
pub struct Entry {
    pub label: Label,
    pub records: u64,
    pieces: Vec<Range<u64>>,
}

impl Journal {
    /// Its file is made by the first frame.
    pub fn new(folder: &Path, id: String) -> Self {
        Self { path: folder.join(&id), id, length: 0, durable: 0, objects: 0 }
    }

    /// Gives the object's number.
    pub fn begin(&mut self, label: &Label) -> io::Result<u64> {
        self.append(self.objects, 0, &serde_json::to_vec(label)?)?;
        self.objects += 1;
        Ok(self.objects - 1)
    }

    pub fn append(&mut self, object: u64, records: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = File::options().append(true).create(self.length == 0).open(&self.path)?;
        file.write_all([object, records, bytes.len() as u64].map(u64::to_le_bytes).as_flattened())?;
        file.write_all(bytes)?;
        self.length += FRAME_HEAD_BYTES + bytes.len() as u64;
        Ok(())
    }

    pub fn entries(&self, file: &File) -> io::Result<Vec<Entry>> {
        let (mut entries, mut at) = (Vec::<Entry>::new(), 0);
        let damaged = || io::Error::new(ErrorKind::InvalidData, "it is damaged");
        while at < self.length {
            let head = read(file, at..at + FRAME_HEAD_BYTES)?;
            let [object, records, length] = [0, 1, 2].map(|number| u64::from_le_bytes(head.as_chunks().0[number]));
            let start = at + FRAME_HEAD_BYTES;
            at = start.checked_add(length).filter(|end| *end <= self.length).ok_or_else(damaged)?;
            if object == entries.len() as u64 {
                let label = serde_json::from_slice(&read(file, start..at)?).map_err(|_| damaged())?;
                entries.push(Entry { label, records: 0, pieces: Vec::new() });
            } else {
                let entry = entries.get_mut(object as usize).ok_or_else(damaged)?;
                entry.records += records;
                entry.pieces.push(start..at);
            }
        }
        Ok(entries)
    }
}

impl Entry {
    /// The object's content, in a nameless file in this folder.
    pub fn assemble(&self, journal: &File, folder: &Path) -> io::Result<File> {
        let mut file = tempfile::tempfile_in(folder)?;
        let pour = |into: &mut dyn Write| {
            self.pieces.iter().try_for_each(|piece| into.write_all(&read(journal, piece.clone())?))?;
            into.write_all(&self.label.ending)
        };
        match self.label.compression {
            Compression::None => pour(&mut file)?,
            Compression::Gzip => {
                let mut encoder = GzEncoder::new(&file, flate2::Compression::default());
                pour(&mut encoder).and_then(|()| encoder.try_finish())?;
            }
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(&file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                pour(&mut encoder).and_then(|()| encoder.do_finish())?;
            }
        }
        let Some(codec) = self.label.parquet else { return Ok(file) };
        let converted = tempfile::tempfile_in(folder)?;
        file.rewind()?;
        parquet::convert(BufReader::new(file), BufWriter::new(&converted), codec)?;
        Ok(converted)
    }
}
