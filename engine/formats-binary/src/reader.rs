//! Reads records in any of this crate's formats, and keeps the place by counting them.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_record::format::{BadInput, Damage, Position};
use millrace_record::{Header, Map, Record, RecordError, Source};

use crate::bounds::{MIB, contained, text};
use crate::{avro, excel, parquet, sdc_json, whole};

/// The most that is copied aside for a format that must be read out of order.
const MAX_COPY_MIB: u64 = 2048;
pub(crate) const PARSER_ERROR: &str = "DATA_PARSER_02";

/// Bytes to read. Content that cannot seek to its end, such as gzip, is copied aside for the formats that need to.
pub trait Content: Read + Seek + Send + 'static {}

impl<T: Read + Seek + Send + 'static> Content for T {}

#[derive(Debug, Clone)]
pub struct ReadOptions {
    pub layout: ReadLayout,
    /// That of the dates and times of day which are stored without one.
    pub zone: TimeZone,
}

#[derive(Debug, Clone)]
pub enum ReadLayout {
    Avro(avro::ReadAvro),
    Parquet,
    Excel(excel::ReadExcel),
    SdcJson,
    Binary { max_bytes: usize },
    WholeFile,
}

impl ReadLayout {
    fn name(&self) -> &'static str {
        match self {
            Self::Avro(_) => "Avro",
            Self::Parquet => "Parquet",
            Self::Excel(_) => "an Excel workbook",
            Self::SdcJson => "SDC JSON",
            Self::Binary { .. } => "binary",
            Self::WholeFile => "a whole file",
        }
    }
}

pub(crate) type Item = Result<Record, Box<BadInput>>;

/// One input in one format. An `Err` ends it, with a clause that says why.
pub(crate) trait Decoder: Send {
    /// `number` counts the items from 0.
    fn next(&mut self, number: u64) -> Result<Option<Item>, String>;

    /// Roughly how many of the input's bytes are done with.
    fn progress(&self) -> u64 {
        0
    }

    /// Before the first item: passes over up to `count` of them without decoding them, and tells how many.
    fn leap(&mut self, _count: u64) -> Result<u64, String> {
        Ok(0)
    }
}

/// The decoder of a format whose whole input is one item.
impl Decoder for Option<Item> {
    fn next(&mut self, _: u64) -> Result<Option<Item>, String> {
        Ok(self.take())
    }
}

pub(crate) fn bad(record: Record, damage: Damage, code: &'static str, message: String) -> Item {
    Err(Box::new(BadInput { record, error: RecordError::new(code, message), damage }))
}

enum State {
    Unopened(Box<dyn Content>, Option<PathBuf>),
    Open(Box<dyn Decoder>),
    Finished,
}

/// An iterator over the records of one input.
pub struct Reader {
    state: State,
    options: Arc<ReadOptions>,
    source: Arc<Source>,
    position: Position,
}

impl Reader {
    /// `path` is the file that holds just this content, if there is one. A failure to open is the first item.
    pub fn new(content: impl Content, path: Option<&Path>, options: Arc<ReadOptions>, source: Arc<Source>) -> Self {
        let state = State::Unopened(Box::new(content), path.map(Path::to_owned));
        Self { state, options, source, position: Position::default() }
    }

    /// Its `lines` are the items given so far, and its `bytes` only tell roughly how far reading has come.
    pub fn resume_point(&self) -> Position {
        self.position
    }

    /// Before the first record: moves to an earlier reader's resume point.
    pub fn resume(&mut self, position: Position) -> io::Result<()> {
        if position.lines == 0 {
            return Ok(());
        }
        let passed = self.with_decoder(|decoder| {
            for number in decoder.leap(position.lines)?..position.lines {
                let _ = decoder.next(number)?.ok_or("it has fewer records than were read before")?;
            }
            Ok(())
        });
        self.position = position;
        passed.map(drop).map_err(|cause| io::Error::other(self.explain(&cause)))
    }

    /// After an error there is no decoder any more.
    fn with_decoder<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Decoder) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        contained(|| {
            let mut decoder = match std::mem::replace(&mut self.state, State::Finished) {
                State::Unopened(content, path) => self.open(content, path.as_deref())?,
                State::Open(decoder) => decoder,
                State::Finished => return Ok(None),
            };
            let outcome = work(&mut *decoder)?;
            self.state = State::Open(decoder);
            Ok(Some(outcome))
        })
    }

    fn open(&self, content: Box<dyn Content>, path: Option<&Path>) -> Result<Box<dyn Decoder>, String> {
        let (source, zone) = (self.source.clone(), self.options.zone.clone());
        Ok(match &self.options.layout {
            ReadLayout::Avro(layout) => Box::new(avro::Records::open(content, layout.clone(), zone, source)?),
            ReadLayout::Parquet => Box::new(parquet::Rows::open(seekable(content)?, zone, source)?),
            ReadLayout::Excel(layout) => Box::new(excel::Rows::open(seekable(content)?, layout.clone(), zone, source)?),
            ReadLayout::SdcJson => Box::new(sdc_json::Records::new(content, source)),
            ReadLayout::Binary { max_bytes } => Box::new(Some(whole::read_bytes(content, *max_bytes, source)?)),
            ReadLayout::WholeFile => Box::new(Some(Ok(whole::refer_to(path, source)?))),
        })
    }

    fn explain(&self, cause: &str) -> String {
        let place = match self.position.lines {
            0 => String::new(),
            count => format!(" after record {count}"),
        };
        format!("This cannot be read as {}{place}: {}.", self.options.layout.name(), cause.trim_end_matches('.'))
    }
}

impl Iterator for Reader {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        let number = self.position.lines;
        match self.with_decoder(|decoder| Ok((decoder.next(number)?, decoder.progress()))) {
            Ok(Some((Some(item), progress))) => {
                self.position = Position { bytes: progress.max(1), lines: number + 1 };
                Some(item)
            }
            Ok(_) => {
                self.state = State::Finished;
                None
            }
            Err(cause) => {
                let fields: Map = [("source", self.source.name.as_str().into())].into_iter().collect();
                let record = Record::with_header(fields.into(), Header::new(self.source.clone(), number));
                Some(bad(record, Damage::Unreadable, PARSER_ERROR, self.explain(&cause)))
            }
        }
    }
}

fn seekable(mut content: Box<dyn Content>) -> Result<Box<dyn Content>, String> {
    if content.seek(SeekFrom::End(0)).is_err() {
        let (mut copy, most) = (tempfile::tempfile().map_err(text)?, MAX_COPY_MIB * MIB as u64);
        if io::copy(&mut content.take(most + 1), &mut copy).map_err(text)? > most {
            return Err(format!("it unpacks to more than {MAX_COPY_MIB} MiB. Unpack it first"));
        }
        content = Box::new(copy);
    }
    content.rewind().map_err(text)?;
    Ok(content)
}
