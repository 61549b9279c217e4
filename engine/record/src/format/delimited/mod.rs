//! Delimited text, in the dialects of Apache Commons CSV, which Data Collector uses.
//!
//! The tokenizer is our own because the `csv` crates never refuse a stray or unclosed quote, and have no escapes
//! outside quotes and no delimiters of several characters.

mod detect;
mod read;
mod tokenize;
mod write;

pub(super) use read::RowParser;
pub use read::{HeaderLine, ReadDelimited};
pub use write::{Quoting, WriteDelimited};

/// How rows and columns are marked. The single characters are ASCII.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dialect {
    /// Not empty.
    pub delimiter: String,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    /// Starts a line that is not read.
    pub comment: Option<u8>,
    /// Written after each row. If it is LF or CRLF, a reader takes any of LF, CRLF and CR. Not empty.
    pub line_end: String,
    pub skip_empty_lines: bool,
    /// Whether spaces round a column are dropped.
    pub trim: bool,
    /// Without quotes, this is read as null.
    pub null: Option<&'static str>,
    pub quoting: Quoting,
}

impl Dialect {
    pub fn csv() -> Self {
        Self {
            delimiter: ",".into(),
            quote: Some(b'"'),
            escape: None,
            comment: None,
            line_end: "\r\n".into(),
            skip_empty_lines: true,
            trim: false,
            null: None,
            quoting: Quoting::Minimal,
        }
    }

    /// Also Excel's.
    pub fn rfc4180() -> Self {
        Self { skip_empty_lines: false, ..Self::csv() }
    }

    pub fn tabs() -> Self {
        Self { delimiter: "\t".into(), trim: true, ..Self::csv() }
    }

    pub fn postgres_csv() -> Self {
        Self { line_end: "\n".into(), null: Some(""), quoting: Quoting::All, ..Self::rfc4180() }
    }

    pub fn postgres_text() -> Self {
        Self { delimiter: "\t".into(), escape: Some(b'\\'), null: Some("\\N"), ..Self::postgres_csv() }
    }

    pub fn mysql() -> Self {
        Self { quote: None, quoting: Quoting::Never, ..Self::postgres_text() }
    }

    /// The delimiter, if it is one byte and only it, quotes and ordinary line ends have a meaning.
    fn plain_delimiter(&self) -> Option<u8> {
        let is_plain = self.escape.is_none() && self.comment.is_none() && self.unusual_line_end().is_empty();
        <[u8; 1]>::try_from(self.delimiter.as_bytes()).ok().filter(|_| is_plain).map(|[delimiter]| delimiter)
    }

    /// Empty if rows end as lines of text do.
    fn unusual_line_end(&self) -> &str {
        if matches!(&*self.line_end, "\n" | "\r\n") { "" } else { &self.line_end }
    }

    /// Whether the byte has a meaning of its own, which an escape takes away.
    fn is_markup(&self, byte: u8) -> bool {
        let starts = |text: &str| text.as_bytes().first() == Some(&byte);
        [self.quote, self.escape, self.comment].contains(&Some(byte))
            || matches!(byte, b'\r' | b'\n')
            || starts(&self.delimiter)
            || starts(&self.line_end)
    }
}
