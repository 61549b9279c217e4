//! Reads records from bytes. Each format's parser looks at a slice; this feeds it and keeps the place.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Read, Seek};
use std::sync::Arc;

use compact_str::CompactString;
use memchr::{memchr_iter, memrchr};

use super::charset::{as_western, character_count};
use super::log::{LogParser, ReadLog};
use super::window::{Position, Window};
use super::xml::{ReadXml, XmlParser};
use super::{Charset, JsonLayout, ReadDelimited, ReadText, delimited, json};
use crate::{Header, Map, Record, RecordError, Source, Value};

const MIB: usize = 1024 * 1024;
/// How much of an unreadable remainder its error record quotes.
const EXCERPT: usize = 4096;
const DETECTED_CHARSET: &str = "detected.charset";
const PARSER_ERROR: &str = "DATA_PARSER_02";

#[derive(Debug, Clone)]
pub struct ReadOptions {
    pub layout: ReadLayout,
    /// A byte-order mark overrides it.
    pub charset: Charset,
    /// In characters.
    pub max_record_length: usize,
    /// Bends data as Data Collector does: replaces bad bytes, cuts long lines of text short, and takes any header.
    pub lenient: bool,
}

#[derive(Debug, Clone)]
pub enum ReadLayout {
    Delimited(ReadDelimited),
    Json(JsonLayout),
    Log(ReadLog),
    Text(ReadText),
    Xml(ReadXml),
}

/// Input that made no record.
#[derive(Debug, Clone, PartialEq)]
pub struct BadInput {
    /// Holds the input under `/text`.
    pub record: Record,
    /// Its message starts with the line.
    pub error: RecordError,
    pub damage: Damage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Damage {
    /// One record is wrong, and reading goes on.
    Malformed,
    /// One record is over the limit, and reading goes on.
    TooLong,
    /// Nothing after this can be read.
    Unreadable,
}

/// An iterator over the records of one input.
pub struct Reader<R> {
    window: Window<R>,
    parser: Box<dyn Parser>,
    options: Arc<ReadOptions>,
    source: Arc<Source>,
    position: Position,
    is_finished: bool,
    /// A chunk's reader cannot, which spares it counting the lines of each record.
    can_resume: bool,
    /// Whether the source says yet what was detected.
    is_annotated: bool,
    /// Whether the last step fell back on Windows-1252.
    fell_back: Cell<bool>,
}

impl<R: Read> Reader<R> {
    /// Buffers the input itself. Each record's header is `source` and the record's first byte.
    pub fn new(input: R, options: Arc<ReadOptions>, source: Arc<Source>) -> Self {
        let parser: Box<dyn Parser> = match &options.layout {
            ReadLayout::Delimited(layout) => Box::new(delimited::RowParser::new(layout.clone())),
            ReadLayout::Json(layout) => Box::new(json::JsonParser::new(*layout)),
            ReadLayout::Log(layout) => Box::new(LogParser::new(layout.clone())),
            ReadLayout::Text(layout) => Box::new(layout.clone()),
            ReadLayout::Xml(layout) => Box::new(XmlParser::new(layout.clone())),
        };
        let window = Window::new(input, options.charset);
        Self::assemble(window, parser, options, source)
    }

    fn assemble(
        mut window: Window<R>,
        parser: Box<dyn Parser>,
        options: Arc<ReadOptions>,
        source: Arc<Source>,
    ) -> Self {
        let (position, fell_back) = (window.position(), Cell::new(false));
        Self {
            window,
            parser,
            options,
            source,
            position,
            is_finished: false,
            is_annotated: false,
            can_resume: true,
            fell_back,
        }
    }

    /// Adds what was detected to the source. That JSON or text is in UTF-8 goes without saying.
    fn annotate(&mut self) {
        self.is_annotated = true;
        let layout = self.parser.detected();
        let charset = self.window.detected().filter(|&name| name != Charset::Utf8.name() || !layout.is_empty());
        for (name, value) in charset.map(|name| (DETECTED_CHARSET, name.into())).into_iter().chain(layout) {
            Arc::make_mut(&mut self.source).attributes.insert(name, value);
        }
    }

    /// For the record that the last step found.
    fn header(&mut self) -> Header {
        if !self.is_annotated {
            self.annotate();
        }
        let mut header = Header::new(self.source.clone(), self.window.offset());
        let western = Charset::Windows1252.name();
        if self.fell_back.get() && header.attribute(DETECTED_CHARSET).is_none_or(|name| name != western) {
            header.set_attribute(DETECTED_CHARSET, western);
        }
        header
    }

    /// Just after the last record given, good or bad.
    pub fn resume_point(&self) -> Position {
        self.position
    }

    /// Cuts off the next whole records without parsing them: at most `lines` lines, and about `bytes` bytes.
    /// Where their end cannot be told cheaply, as before a header, it gives none, and the iterator is to be asked.
    pub fn next_chunk(&mut self, lines: usize, bytes: usize) -> Option<Chunk> {
        // Positions count the bytes as they are stored, which other charsets' text no longer shows.
        if self.is_finished || !self.window.charset().is_verbatim() || self.parser.is_in_preamble() {
            return None;
        }
        self.window.top_up(bytes);
        let text = self.window.text();
        let mut line_ends = memchr_iter(b'\n', &text[..text.len().min(bytes)]);
        let last = line_ends.nth(lines.checked_sub(1)?).or_else(|| memrchr(b'\n', &text[..text.len().min(bytes)]))?;
        let (length, parser) = self.parser.split_off(text, last + 1)?;
        let (text, charset) = (text[..length].into(), self.window.charset());
        let start = self.window.position();
        if !self.is_annotated {
            self.annotate();
        }
        // A source of its own, or the cores would fight over one reference count with every record.
        let source = Arc::new(Source::clone(&self.source));
        let chunk = Chunk { text, start, charset, parser, options: self.options.clone(), source };
        self.window.advance(length);
        self.position = self.window.position();
        Some(chunk)
    }

    /// Never [`Step::NeedMore`].
    fn step(&mut self) -> Step {
        // A record over the limit is still followed to its end, so that reading can go on, but only this far.
        let ceiling = self.options.max_record_length.saturating_mul(4).clamp(16 * MIB, 256 * MIB);
        loop {
            let (text, at_end) = (self.window.text(), self.window.at_end());
            self.fell_back.set(false);
            let (charset, fell_back) = (self.window.charset(), &self.fell_back);
            let view = View { text, at_end, charset, options: &self.options, fell_back };
            let step = if text.is_empty() && !at_end { Step::NeedMore } else { self.parser.step(&view) };
            if !matches!(step, Step::NeedMore) {
                return step;
            }
            if text.len() >= ceiling {
                let size = ceiling / MIB;
                return Step::unreadable(format!(
                    "No record ends within {size} MiB. Check the data format, and look for an unclosed quote."
                ));
            }
            if let Err(error) = self.window.fetch() {
                return Step::unreadable(error.to_string());
            }
        }
    }

    fn describe(&mut self, fault: Fault, length: usize) -> Box<BadInput> {
        let line = self.window.position().lines + 1;
        let header = self.header();
        let raw = &self.window.text()[..length];
        let text = String::from_utf8_lossy(raw);
        let mut fields = fault.fields;
        fields.insert("text", text.trim_end_matches(['\r', '\n']).into());
        if matches!(text, Cow::Owned(_)) && self.window.charset().is_verbatim() {
            fields.insert("bytes", Value::ByteArray(raw.to_vec()));
        }
        let message = format!("Line {line}: {}", fault.message);
        let record = Record::with_header(fields.into(), header);
        Box::new(BadInput { record, error: RecordError::new(fault.code, message), damage: fault.damage })
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Before the first record: reads the header, if there is one, and moves to an earlier reader's position.
    pub fn resume(&mut self, position: Position) -> io::Result<()> {
        if position.bytes == 0 {
            return Ok(());
        }
        if self.parser.must_replay() {
            while self.position.bytes < position.bytes && self.next().is_some() {}
            let changed =
                || io::Error::other("No record ends where reading stopped. The input or its format has changed.");
            return (self.position.bytes == position.bytes).then_some(()).ok_or_else(changed);
        }
        // The start says which charset this is.
        self.window.fetch()?;
        while self.parser.is_in_preamble() {
            match self.step() {
                Step::Skip(length) => self.window.advance(length),
                Step::Bad(_, fault) => return Err(io::Error::other(fault.message)),
                _ => break,
            }
        }
        self.parser.resume();
        self.position = position;
        self.window.jump_to(position)
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Record, Box<BadInput>>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.is_finished {
            let (length, item) = match self.step() {
                Step::Skip(length) => {
                    self.window.advance(length);
                    continue;
                }
                Step::End | Step::NeedMore => break,
                Step::Record(length, value) => {
                    let mut record = Record::with_header(value, self.header());
                    self.parser.complete(&mut record);
                    (length, Ok(record))
                }
                Step::Bad(_, fault) if fault.damage == Damage::Unreadable => {
                    self.is_finished = true;
                    return Some(Err(self.describe(*fault, self.window.text().len().min(EXCERPT))));
                }
                Step::Bad(length, fault) => (length, Err(self.describe(*fault, length))),
            };
            self.window.advance(length);
            if self.can_resume {
                self.position = self.window.position();
            }
            return Some(item);
        }
        self.is_finished = true;
        None
    }
}

/// Whole records, which can be parsed on any thread, and more than once.
pub struct Chunk {
    text: Box<[u8]>,
    start: Position,
    charset: Charset,
    parser: Box<dyn Fork>,
    options: Arc<ReadOptions>,
    source: Arc<Source>,
}

impl Chunk {
    pub fn byte_count(&self) -> usize {
        self.text.len()
    }

    /// Gives just what the reader that it came from would have.
    pub fn records(&self) -> impl Iterator<Item = Result<Record, Box<BadInput>>> + use<> {
        let (options, source) = (self.options.clone(), self.source.clone());
        let window = Window::of_text(&self.text, self.charset, self.start);
        Reader {
            is_annotated: true,
            can_resume: false,
            ..Reader::assemble(window, self.parser.fork(), options, source)
        }
    }
}

/// A parser's state between two records.
pub(super) trait Fork: Send + Sync {
    fn fork(&self) -> Box<dyn Parser>;
}

impl<P: Parser + Clone + Sync + 'static> Fork for P {
    fn fork(&self) -> Box<dyn Parser> {
        Box::new(self.clone())
    }
}

pub(super) trait Parser: Send {
    /// Says what the text starts with. After [`Step::NeedMore`] it is asked again, with more.
    fn step(&mut self, view: &View) -> Step;

    /// Whether it has yet to see something, such as a header, that the records depend on.
    fn is_in_preamble(&self) -> bool {
        false
    }

    /// The length of some whole records at the start of the text, at most `most`, and a parser for them. `most` is just
    /// after an LF. Skipping them must leave this parser as parsing them would.
    fn split_off(&self, _text: &[u8], _most: usize) -> Option<(usize, Box<dyn Fork>)> {
        None
    }

    /// Header attributes that say what it found out from the preamble.
    fn detected(&self) -> Vec<(&'static str, CompactString)> {
        Vec::new()
    }

    /// Adds to the record of the last step what a value cannot hold, such as attributes.
    fn complete(&mut self, _record: &mut Record) {}

    /// Whether records depend on all that comes before them, so that resuming must parse it again.
    fn must_replay(&self) -> bool {
        false
    }

    /// The next text comes just after a record.
    fn resume(&mut self) {}
}

/// What a parser is shown.
pub(super) struct View<'a> {
    /// Empty only at the end.
    pub text: &'a [u8],
    pub at_end: bool,
    pub charset: Charset,
    pub options: &'a ReadOptions,
    fell_back: &'a Cell<bool>,
}

impl<'a> View<'a> {
    /// The same without its first bytes, which may leave nothing.
    pub fn after(&self, length: usize) -> View<'a> {
        View { text: &self.text[length..], ..*self }
    }

    /// The first bytes as text, if they are within the limit and valid.
    pub fn record_text(&self, length: usize) -> Result<Cow<'a, str>, Box<Fault>> {
        let limit = self.options.max_record_length;
        if length > limit && character_count(&self.text[..length]) > limit {
            let message = format!("The record is longer than {limit} characters. Raise Max record length.");
            return Err(Fault::new(Damage::TooLong, message));
        }
        self.decode(length)
    }

    pub fn decode(&self, length: usize) -> Result<Cow<'a, str>, Box<Fault>> {
        match simdutf8::basic::from_utf8(&self.text[..length]) {
            Ok(text) => Ok(text.into()),
            Err(_) if self.charset == Charset::Detect => {
                let text = as_western(&self.text[..length]).map_err(Fault::malformed)?;
                self.fell_back.set(true);
                Ok(text.into())
            }
            Err(_) if self.options.lenient => Ok(String::from_utf8_lossy(&self.text[..length])),
            Err(_) => Err(Fault::malformed(format!(
                "The text is not valid {}. Choose the charset that it was saved in, such as Windows-1252.",
                self.charset.name()
            ))),
        }
    }
}

/// Each length counts bytes from the start of the text.
pub(super) enum Step {
    NeedMore,
    End,
    Skip(usize),
    Record(usize, Value),
    Bad(usize, Box<Fault>),
}

impl Step {
    pub fn of(length: usize, outcome: Result<Value, Box<Fault>>) -> Step {
        match outcome {
            Ok(value) => Step::Record(length, value),
            Err(fault) => Step::Bad(length, fault),
        }
    }

    pub fn unreadable(message: impl Into<String>) -> Step {
        Step::Bad(0, Fault::new(Damage::Unreadable, message))
    }
}

pub(super) struct Fault {
    pub damage: Damage,
    pub code: &'static str,
    pub message: String,
    /// What the error record holds beside the text.
    pub fields: Map,
}

impl Fault {
    fn new(damage: Damage, message: impl Into<String>) -> Box<Fault> {
        Box::new(Fault { damage, code: PARSER_ERROR, message: message.into(), fields: Map::new() })
    }

    pub fn malformed(message: impl Into<String>) -> Box<Fault> {
        Fault::new(Damage::Malformed, message)
    }
}
