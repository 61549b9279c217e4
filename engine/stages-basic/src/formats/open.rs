//! The one way in which a stage opens its input, whatever the format.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use millrace_record::format::{BadInput, Chunk, Position, ReadOptions, Reader};
use millrace_record::{Record, Source};

/// Bytes to read. Content that cannot seek to its end, such as gzip, is copied aside for the formats that need to.
pub trait Content: Read + Seek + Send + 'static {}

impl<T: Read + Seek + Send + 'static> Content for T {}

/// A format with its settings.
#[derive(Debug, Clone)]
pub enum Opener {
    Text(Arc<ReadOptions>),
}

impl Opener {
    /// `path` is the file that holds just this content, if there is one. A failure to open is the first item.
    pub fn open(&self, content: impl Content, _path: Option<&Path>, source: Arc<Source>) -> Records {
        match self {
            Opener::Text(options) => Records::Text(Box::new(Reader::new(Box::new(content), options.clone(), source))),
        }
    }

    /// Whether a file must be given as it is stored, even if it is gzip or zip: a workbook is a zip, for one.
    pub fn takes_archives_whole(&self) -> bool {
        false
    }
}

/// The records of one input.
pub enum Records {
    Text(Box<Reader<Box<dyn Content>>>),
}

impl Records {
    /// Just after the last record given, good or bad. `bytes` also tells how far reading has come.
    pub fn resume_point(&self) -> Position {
        match self {
            Records::Text(reader) => reader.resume_point(),
        }
    }

    /// Before the first record: moves to an earlier reader's resume point.
    pub fn resume(&mut self, position: Position) -> io::Result<()> {
        match self {
            Records::Text(reader) => reader.resume(position),
        }
    }

    /// Whole records that any thread can parse, as [`Reader::next_chunk`] gives them. Only text is cut up so.
    pub fn next_chunk(&mut self, lines: usize, bytes: usize) -> Option<Chunk> {
        match self {
            Records::Text(reader) => reader.next_chunk(lines, bytes),
        }
    }
}

impl Iterator for Records {
    type Item = Result<Record, Box<BadInput>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Records::Text(reader) => reader.next(),
        }
    }
}
