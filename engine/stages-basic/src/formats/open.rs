//! The one way in which a stage opens its input, whatever the format.

use std::io;
use std::path::Path;
use std::sync::Arc;

use millrace_formats_binary::{self as binary, Content};
use millrace_record::format::{BadInput, Charset, Chunk, Position, ReadOptions, Reader};
use millrace_record::{Record, Source};

/// A format with its settings.
#[derive(Debug, Clone)]
pub enum Opener {
    Text(Arc<ReadOptions>),
    Binary(Arc<binary::ReadOptions>),
}

impl Opener {
    /// `path` is the file that holds just this content, if there is one. A failure to open is the first item.
    pub fn open(&self, content: impl Content, path: Option<&Path>, source: Arc<Source>) -> Records {
        match self {
            Opener::Text(options) => Records::Text(Box::new(Reader::new(Box::new(content), options.clone(), source))),
            Opener::Binary(options) => Records::Binary(binary::Reader::new(content, path, options.clone(), source)),
        }
    }

    /// Whether a file must be given as it is stored, even if it is gzip or zip: a workbook is a zip, for one.
    pub fn takes_archives_whole(&self) -> bool {
        use binary::ReadLayout::{Binary, Excel, WholeFile};
        matches!(self, Opener::Binary(options) if matches!(options.layout, Excel(_) | Binary { .. } | WholeFile))
    }

    /// The same format for text that has been decoded already.
    pub fn for_utf8(&self) -> Opener {
        match self {
            Opener::Text(options) => {
                Opener::Text(Arc::new(ReadOptions { charset: Charset::Utf8, ..(**options).clone() }))
            }
            Opener::Binary(_) => self.clone(),
        }
    }
}

/// The records of one input.
pub enum Records {
    Text(Box<Reader<Box<dyn Content>>>),
    Binary(binary::Reader),
}

impl Records {
    /// Just after the last record given, good or bad. `bytes` also tells how far reading has come.
    pub fn resume_point(&self) -> Position {
        match self {
            Records::Text(reader) => reader.resume_point(),
            Records::Binary(reader) => reader.resume_point(),
        }
    }

    /// Before the first record: moves to an earlier reader's resume point.
    pub fn resume(&mut self, position: Position) -> io::Result<()> {
        match self {
            Records::Text(reader) => reader.resume(position),
            Records::Binary(reader) => reader.resume(position),
        }
    }

    /// Whole records that any thread can parse, as [`Reader::next_chunk`] gives them. Only text is cut up so.
    pub fn next_chunk(&mut self, lines: usize, bytes: usize) -> Option<Chunk> {
        match self {
            Records::Text(reader) => Reader::next_chunk(reader, lines, bytes),
            Records::Binary(_) => None,
        }
    }
}

impl Iterator for Records {
    type Item = Result<Record, Box<BadInput>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Records::Text(reader) => reader.next(),
            Records::Binary(reader) => reader.next(),
        }
    }
}
