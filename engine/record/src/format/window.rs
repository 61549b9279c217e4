//! The part of an input that has been fetched but not yet parsed.

use std::io::{self, Read, Seek};

use memchr::{memchr, memchr_iter, memchr2_iter, memrchr2};

use super::Charset;
use super::charset::detected_name;

pub(super) const CHUNK: usize = 128 * 1024;

/// A place between two records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    /// Bytes before it, as they are stored.
    pub bytes: u64,
    /// Line ends before it.
    pub lines: u64,
}

pub(super) struct Window<R> {
    input: R,
    charset: Charset,
    /// What the start of the input looked like, if the charset was to be detected.
    detected: Option<&'static str>,
    /// Fetched, but not yet decoded.
    raw: Vec<u8>,
    text: Vec<u8>,
    parsed: usize,
    /// How much of the text has had its lines counted.
    counted: usize,
    fetched: u64,
    position: Position,
    /// A CRLF is one line end, even when it is passed in two steps.
    follows_cr: bool,
    at_end: bool,
    /// Held back until what was fetched before it has been parsed.
    failure: Option<io::Error>,
}

impl Window<io::Empty> {
    /// All of a piece of UTF-8 that starts a line at this position.
    pub fn of_text(text: &[u8], charset: Charset, position: Position) -> Self {
        Self { text: text.to_vec(), position, at_end: true, ..Self::new(io::empty(), charset) }
    }
}

impl<R: Read> Window<R> {
    pub fn new(input: R, charset: Charset) -> Self {
        let (raw, text, position, follows_cr, detected, failure) = Default::default();
        Self {
            input,
            charset,
            detected,
            raw,
            text,
            parsed: 0,
            counted: 0,
            fetched: 0,
            position,
            follows_cr,
            at_end: false,
            failure,
        }
    }

    /// As UTF-8, which may be invalid.
    pub fn text(&self) -> &[u8] {
        &self.text[self.parsed..]
    }

    /// Whether [`Window::text`] is all that is left.
    pub fn at_end(&self) -> bool {
        self.at_end
    }

    pub fn charset(&self) -> Charset {
        self.charset
    }

    pub fn detected(&self) -> Option<&'static str> {
        self.detected
    }

    /// Stored bytes before the text.
    pub fn offset(&self) -> u64 {
        self.position.bytes
    }

    /// Counts the lines that were passed since it was last asked.
    pub fn position(&mut self) -> Position {
        let passed = &self.text[self.counted..self.parsed];
        let follows_cr = |at: usize| if at == 0 { self.follows_cr } else { passed[at - 1] == b'\r' };
        let line_ends = if self.follows_cr || memchr(b'\r', passed).is_some() {
            memchr2_iter(b'\r', b'\n', passed).filter(|&at| passed[at] == b'\r' || !follows_cr(at)).count()
        } else {
            memchr_iter(b'\n', passed).count()
        };
        self.position.lines += line_ends as u64;
        self.follows_cr = passed.last().map_or(self.follows_cr, |&last| last == b'\r');
        self.counted = self.parsed;
        self.position
    }

    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.position.bytes += self.charset.original_length(&self.text[self.parsed..][..length]) as u64;
        self.parsed += length;
    }

    /// Fetches more if there is less than this. A failure waits for the next [`Window::fetch`].
    pub fn top_up(&mut self, length: usize) {
        while self.fetched > 0 && self.text().len() < length && !self.at_end && self.failure.is_none() {
            self.failure = self.fetch().err().or(self.failure.take());
        }
    }

    /// Doubles the text at least, so that parsing a long record afresh each time stays linear.
    pub fn fetch(&mut self) -> io::Result<()> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        self.position();
        self.text.drain(..self.parsed);
        (self.parsed, self.counted) = (0, 0);
        let (wanted, is_first) = (self.text.len().max(CHUNK), self.fetched == 0);
        // Once the start has told the charset, bytes that need no decoding go straight to the text.
        let is_direct = !is_first && self.charset.is_verbatim();
        let buffer = if is_direct { &mut self.text } else { &mut self.raw };
        let held = buffer.len();
        self.failure = match is_direct {
            true => append_from(&mut self.input, wanted, buffer).err(),
            false => self.input.by_ref().take(wanted as u64).read_to_end(buffer).err(),
        };
        let length = buffer.len() - held;
        self.fetched += length as u64;
        self.at_end = length < wanted && self.failure.is_none();
        if is_first {
            self.recognise_start()?;
        }
        self.charset.decode(&mut self.raw, self.at_end, &mut self.text);
        Ok(())
    }

    /// Follows a byte-order mark, and refuses what is plainly not text.
    fn recognise_start(&mut self) -> io::Result<()> {
        let is_detected = self.charset == Charset::Detect;
        if is_detected {
            self.charset = Charset::from_zeros(&self.raw).unwrap_or(Charset::Detect);
        }
        let kind = match self.raw[..] {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32. Save it as UTF-8"),
            [1..=0xFF, 0, 0, 0, ..] | [0, 0, 0, 1..=0xFF, ..] if is_detected => Some("UTF-32, or not text"),
            [b'P', b'K', 3, 4, ..] => Some("a zip archive or an Excel workbook. Unpack it, or save it as CSV"),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Some("an Excel workbook. Save it as CSV"),
            [0x1F, 0x8B, 8, ..] => Some("compressed with gzip. Unpack it"),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Some("compressed with bzip2. Unpack it"),
            [0xFD, b'7', b'z', b'X', b'Z', ..] => Some("compressed with xz. Unpack it"),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some("compressed with Zstandard. Unpack it"),
            [b'P', b'A', b'R', b'1', 0x15, ..] | [b'O', b'b', b'j', 1, ..] => Some("Parquet or Avro, not text"),
            [1..=0xFF, 0, 1..=0xFF, 0, ..] if !self.charset.is_utf16() => Some("UTF-16LE. Choose that charset"),
            [0, 1..=0xFF, 0, 1..=0xFF, ..] if !self.charset.is_utf16() => Some("UTF-16BE. Choose that charset"),
            _ => None,
        };
        if let Some(kind) = kind {
            return Err(io::Error::other(format!("The data is {kind}.")));
        }
        if let Some((charset, length)) = Charset::from_mark(&self.raw) {
            self.charset = charset;
            self.raw.drain(..length);
            self.position.bytes = length as u64;
        }
        // The fetch may have ended inside a character.
        let whole = if self.at_end { self.raw.len() } else { memrchr2(b'\n', b'\r', &self.raw).unwrap_or(0) };
        self.detected = is_detected.then(|| match self.charset {
            Charset::Detect => detected_name(&self.raw[..whole]),
            found => found.name(),
        });
        Ok(())
    }
}

/// Appends so many bytes, or all that come before the end or a failure. `read_to_end` would start with small reads.
fn append_from(input: &mut impl Read, wanted: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
    let (mut filled, mut outcome) = (buffer.len(), Ok(()));
    buffer.resize(filled + wanted, 0);
    while filled < buffer.len() && outcome.is_ok() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => outcome = Err(error),
        }
    }
    buffer.truncate(filled);
    outcome
}

impl<R: Read + Seek> Window<R> {
    pub fn jump_to(&mut self, position: Position) -> io::Result<()> {
        let fetched = i64::try_from(self.fetched).map_err(io::Error::other)?;
        self.input.seek_relative(i64::try_from(position.bytes).map_err(io::Error::other)? - fetched)?;
        self.raw.clear();
        self.text.clear();
        (self.parsed, self.counted, self.fetched, self.position) = (0, 0, position.bytes, position);
        (self.follows_cr, self.at_end, self.failure) = (false, false, None);
        Ok(())
    }
}
