//! Splits one row into columns, copying nothing.

use compact_str::CompactString;
use memchr::{memchr, memchr2, memrchr};

use super::Dialect;
use crate::format::scan;

#[derive(Clone)]
pub struct Tokenizer {
    dialect: Dialect,
    /// For each byte, whether it can interrupt a column that has no quotes.
    stops: [bool; 256],
    /// Those of the last row.
    pub cells: Vec<Cell>,
}

/// Where a column's content is in its row.
#[derive(Clone, Copy)]
pub struct Cell {
    start: usize,
    end: usize,
    is_quoted: bool,
    has_escapes: bool,
}

pub struct Row {
    /// The length without the line end.
    pub content: usize,
    pub length: usize,
    /// The first column that goes on after its closing quote.
    pub stray_quote: Option<usize>,
}

impl Cell {
    #[inline]
    pub fn raw(self, row: &str) -> &str {
        &row[self.start..self.end]
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// The text ends inside quotes.
pub struct Unclosed;

impl Tokenizer {
    pub fn new(dialect: Dialect) -> Self {
        let mut stops = [false; 256];
        let line_ends = match dialect.unusual_line_end().as_bytes() {
            [] => b"\r\n",
            unusual => &unusual[..1],
        };
        for byte in dialect.delimiter.bytes().take(1).chain(dialect.escape).chain(line_ends.iter().copied()) {
            stops[usize::from(byte)] = true;
        }
        Self { dialect, stops, cells: Vec::new() }
    }

    /// Splits the first row, taking the end of the text for the end of the input. Keeps at most `max_cells`.
    pub fn split(&mut self, text: &[u8], max_cells: usize) -> Result<Row, Unclosed> {
        self.cells.clear();
        let (mut at, mut stray_quote) = (0, None);
        let plain_delimiter = self.dialect.plain_delimiter().filter(|_| !self.dialect.trim);
        loop {
            if let Some(delimiter) = plain_delimiter {
                at = self.take_plain_cells(text, at, delimiter, max_cells);
            }
            if self.dialect.trim {
                at = self.after_spaces(text, at);
            }
            let quoted = match self.dialect.quote {
                Some(quote) if text.get(at) == Some(&quote) => Some(self.quoted(text, at + 1, quote)?),
                _ => None,
            };
            let rest_start = quoted.map_or(at, |cell| self.after_spaces(text, cell.end + 1));
            let (rest, line_end) = self.unquoted(text, rest_start);
            if quoted.is_some() && rest.end > rest.start {
                stray_quote.get_or_insert(self.cells.len());
            }
            if self.cells.len() < max_cells {
                self.cells.push(quoted.unwrap_or(rest));
            }
            match line_end {
                Some(length) => return Ok(Row { content: rest.end, length: rest.end + length, stray_quote }),
                None => at = rest.end + self.dialect.delimiter.len(),
            }
        }
    }

    /// Takes the commonest cells, which have no quotes and end at a delimiter, and tells where the next one starts.
    fn take_plain_cells(&mut self, text: &[u8], mut start: usize, delimiter: u8, max_cells: usize) -> usize {
        while self.cells.len() < max_cells && text.get(start).copied() != self.dialect.quote {
            let end = start
                + scan::position(&text[start..], |word| scan::equal(word, delimiter) | scan::below(word, b'\r' + 1));
            if text.get(end) != Some(&delimiter) {
                break;
            }
            self.cells.push(Cell { start, end, is_quoted: false, has_escapes: false });
            start = end + 1;
        }
        start
    }

    /// The length of the whole rows in some lines, found from their quotes alone. Dialects that need more give none.
    pub fn whole_rows(&self, lines: &[u8]) -> Option<usize> {
        let dialect = &self.dialect;
        let delimiter = self.dialect.plain_delimiter()?;
        let Some(quote) = dialect.quote else { return Some(lines.len()) };
        let (mut at, mut row_start) = (0, 0);
        while let Some(found) = memchr(quote, &lines[at..]).map(|distance| at + distance) {
            row_start = memrchr(b'\n', &lines[at..found]).map_or(row_start, |distance| at + distance + 1);
            let is_padding = |&&byte: &&u8| dialect.trim && matches!(byte, b' ' | b'\t') && byte != delimiter;
            let before = lines[..found].iter().rev().find(|byte| !is_padding(byte));
            at = found + 1;
            // Anywhere but at the start of a column, a quote is an ordinary character.
            if before.is_none_or(|&byte| byte == delimiter || matches!(byte, b'\r' | b'\n')) {
                let Ok(cell) = self.quoted(lines, at, quote) else {
                    return Some(row_start).filter(|&length| length > 0);
                };
                at = cell.end + 1;
            }
        }
        Some(lines.len())
    }

    fn after_spaces(&self, text: &[u8], at: usize) -> usize {
        let is_space = |&&byte: &&u8| matches!(byte, b' ' | b'\t') && !self.stops[usize::from(byte)];
        at + text[at..].iter().take_while(is_space).count()
    }

    fn quoted(&self, text: &[u8], start: usize, quote: u8) -> Result<Cell, Unclosed> {
        let escape = self.dialect.escape.unwrap_or(quote);
        let (mut at, mut has_escapes) = (start, false);
        loop {
            at += text.get(at..).and_then(|rest| memchr2(quote, escape, rest)).ok_or(Unclosed)?;
            if text[at] == quote && text.get(at + 1) != Some(&quote) {
                return Ok(Cell { start, end: at, is_quoted: true, has_escapes });
            }
            (at, has_escapes) = (at + 2, true);
        }
    }

    /// Reads up to a delimiter, or up to the end of the row, whose length it then gives.
    fn unquoted(&self, text: &[u8], start: usize) -> (Cell, Option<usize>) {
        let delimiter = self.dialect.delimiter.as_bytes();
        let (mut at, mut has_escapes) = (start, false);
        let line_end = loop {
            let stop = text[at..].iter().position(|&byte| self.stops[usize::from(byte)]);
            at = stop.map_or(text.len(), |distance| at + distance);
            let rest = &text[at..];
            match *rest {
                [] => break Some(0),
                [byte, ..] if delimiter == [byte] => break None,
                [byte, _, ..] if Some(byte) == self.dialect.escape => (at, has_escapes) = (at + 2, true),
                _ if rest.starts_with(delimiter) => break None,
                _ => match self.line_end_length(rest) {
                    0 => at += 1,
                    length => break Some(length),
                },
            }
        };
        (Cell { start, end: at, is_quoted: false, has_escapes }, line_end)
    }

    fn line_end_length(&self, text: &[u8]) -> usize {
        match (self.dialect.unusual_line_end(), text) {
            ("", [b'\r', b'\n', ..]) => 2,
            ("", [b'\r' | b'\n', ..]) => 1,
            (end, _) if text.starts_with(end.as_bytes()) => end.len(),
            _ => 0,
        }
    }

    /// Whether [`Tokenizer::content`] is just the cell's text as it stands.
    pub fn is_verbatim(&self, cell: Cell) -> bool {
        !cell.has_escapes && !self.dialect.trim && self.dialect.null.is_none()
    }

    /// A column of `row`, which is the text that was split. `None` is the dialect's null.
    pub fn content(&self, row: &str, cell: Cell) -> Option<CompactString> {
        let mut raw = cell.raw(row);
        if !cell.is_quoted {
            if self.dialect.trim {
                raw = raw.trim_end_matches([' ', '\t']);
            }
            if self.dialect.null == Some(raw) {
                return None;
            }
        }
        Some(if cell.has_escapes { self.unescape(raw, cell.is_quoted) } else { raw.into() })
    }

    fn unescape(&self, raw: &str, is_quoted: bool) -> CompactString {
        let quote = self.dialect.quote.filter(|_| is_quoted).map(char::from);
        let escape = self.dialect.escape.map(char::from);
        let mut content = CompactString::with_capacity(raw.len());
        let mut rest = raw;
        while let Some((before, marked)) =
            rest.find(|letter| Some(letter) == quote || Some(letter) == escape).map(|at| rest.split_at(at))
        {
            content.push_str(before);
            let mut letters = marked.chars();
            match (letters.next(), letters.next()) {
                (mark, Some(letter)) if mark == quote || self.dialect.is_markup(marked.as_bytes()[1]) => {
                    content.push(letter);
                }
                (_, Some('n')) => content.push('\n'),
                (_, Some('r')) => content.push('\r'),
                (_, Some('t' | '\t')) => content.push('\t'),
                (_, Some('b' | '\u{8}')) => content.push('\u{8}'),
                (_, Some('f' | '\u{c}')) => content.push('\u{c}'),
                (mark, letter) => content.extend(mark.into_iter().chain(letter)),
            }
            rest = letters.as_str();
        }
        content.push_str(rest);
        content
    }
}
