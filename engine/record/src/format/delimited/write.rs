//! Writes records as delimited rows.

use compact_str::CompactString;

use super::Dialect;
use crate::format::scan;
use crate::format::writer::with_plain_text;
use crate::java::append_double;
use crate::{RecordError, Value};

const BAD_ROOT: &str = "DELIMITED_GENERATOR_00";
const BAD_COLUMN: &str = "DELIMITED_GENERATOR_01";

#[derive(Debug, Clone)]
pub struct WriteDelimited {
    pub dialect: Dialect,
    pub header: bool,
    /// Takes the place of each CR and LF in a value.
    pub line_break_replacement: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Minimal,
    All,
    /// Uses the dialect's escape instead.
    Never,
}

impl WriteDelimited {
    /// Returns the columns of the first record, which those that follow are matched with by name.
    pub(in crate::format) fn write_header(
        &self,
        root: &Value,
        lenient: bool,
        bytes: &mut Vec<u8>,
    ) -> Result<Vec<CompactString>, RecordError> {
        let names: Vec<_> = root.as_map().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
        match root {
            _ if !self.header => {}
            Value::List(items) => self.write_pairs(items, "header", lenient, bytes)?,
            _ => {
                let titles: Vec<_> = names.iter().cloned().map(Value::String).collect();
                self.write_values(titles.iter(), lenient, bytes)?;
            }
        }
        Ok(names)
    }

    pub(in crate::format) fn write_row(
        &self,
        root: &Value,
        columns: &[CompactString],
        lenient: bool,
        bytes: &mut Vec<u8>,
    ) -> Result<(), RecordError> {
        match root {
            Value::List(items) => self.write_pairs(items, "value", lenient, bytes),
            Value::ListMap(fields) if lenient => self.write_values(fields.values(), lenient, bytes),
            Value::ListMap(fields) | Value::Map(fields) if !lenient => {
                if fields.keys().eq(columns) {
                    return self.write_values(fields.values(), lenient, bytes);
                }
                if let Some(name) = fields.keys().find(|name| !columns.contains(name)) {
                    let message = format!("There is no column for `{name}`, which the file's first record lacked.");
                    return Err(RecordError::new(BAD_COLUMN, message + " Give all records the same fields."));
                }
                let null = Value::NULL;
                self.write_values(columns.iter().map(|name| fields.get(name).unwrap_or(&null)), lenient, bytes)
            }
            _ => {
                let message = format!("A row is made from a LIST_MAP or a LIST, not a {}.", root.value_type());
                Err(RecordError::new(BAD_ROOT, message))
            }
        }
    }

    /// Writes one side of a LIST of `header` and `value` pairs.
    fn write_pairs(&self, items: &[Value], side: &str, lenient: bool, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
        let values: Option<Vec<_>> = items.iter().map(|item| item.as_map()?.get(side)).collect();
        let unpaired = || RecordError::new(BAD_COLUMN, format!("Each item of the list must be a map with a `{side}`."));
        self.write_values(values.ok_or_else(unpaired)?.into_iter(), lenient, bytes)
    }

    fn write_values<'a>(
        &self,
        values: impl Iterator<Item = &'a Value>,
        lenient: bool,
        bytes: &mut Vec<u8>,
    ) -> Result<(), RecordError> {
        let marks = self.dialect.plain_marks();
        let are_numbers_plain =
            marks.is_some_and(|(delimiter, quote)| !is_in_numbers(delimiter) && !is_in_numbers(quote));
        for (index, value) in values.enumerate() {
            if index > 0 {
                match *self.dialect.delimiter.as_bytes() {
                    [byte] => bytes.push(byte),
                    ref several => bytes.extend_from_slice(several),
                }
            }
            match (value, self.dialect.null) {
                (Value::String(text), _) => self.write_column(text, marks, index == 0, bytes),
                (Value::Double(number), _) if are_numbers_plain => append_double(*number, bytes),
                (Value::Null(_), Some(null)) if !lenient => bytes.extend_from_slice(null.as_bytes()),
                (Value::Null(_), _) => self.write_text("", index == 0, bytes),
                _ => with_plain_text(value, lenient, |text| self.write_column(text, marks, index == 0, bytes))
                    .ok_or_else(|| {
                        let (column, kind) = (index + 1, value.value_type());
                        RecordError::new(BAD_COLUMN, format!("Column {column} is a {kind}. Flatten it, or write JSON."))
                    })?,
            }
        }
        bytes.extend_from_slice(self.dialect.line_end.as_bytes());
        Ok(())
    }

    /// Most values are far from needing quotes, and the dialect's plain `marks` tell so for eight bytes at a time.
    #[inline(always)]
    fn write_column(&self, text: &str, marks: Option<(u8, u8)>, is_first: bool, bytes: &mut Vec<u8>) {
        if let (Some((delimiter, quote)), [b'$'..=u8::MAX, .., b'!'..=u8::MAX] | [b'$'..=u8::MAX]) =
            (marks, text.as_bytes())
            && scan::append_between(bytes, ([], []), text.as_bytes(), |word| {
                scan::below(word, b' ') | scan::equal(word, delimiter) | scan::equal(word, quote)
            })
        {
            return;
        }
        self.write_text(text, is_first, bytes);
    }

    fn write_text(&self, text: &str, is_first: bool, bytes: &mut Vec<u8>) {
        match &self.line_break_replacement {
            Some(replacement) if text.bytes().any(|byte| matches!(byte, b'\r' | b'\n')) => {
                self.dialect.write(text.replace(['\r', '\n'], replacement).as_bytes(), is_first, bytes);
            }
            _ => self.dialect.write(text.as_bytes(), is_first, bytes),
        }
    }
}

/// Whether the text of a double, which may be `-1.0E7` or `NaN`, could hold this byte.
fn is_in_numbers(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-')
}

impl Dialect {
    /// The delimiter and the quote, if values are quoted only for those and for line ends.
    fn plain_marks(&self) -> Option<(u8, u8)> {
        self.plain_delimiter().zip(self.quote).filter(|_| self.quoting == Quoting::Minimal)
    }

    fn write(&self, text: &[u8], is_first: bool, bytes: &mut Vec<u8>) {
        match (self.quoting, self.quote, self.escape) {
            (Quoting::Minimal, ..) if !self.needs_quotes(text, is_first) => bytes.extend_from_slice(text),
            (Quoting::Minimal | Quoting::All, Some(quote), _) | (_, Some(quote), None) => {
                bytes.push(quote);
                for &byte in text {
                    if byte == quote || Some(byte) == self.escape {
                        bytes.push(byte);
                    }
                    bytes.push(byte);
                }
                bytes.push(quote);
            }
            (_, _, Some(escape)) => {
                for &byte in text {
                    match byte {
                        b'\n' => bytes.extend([escape, b'n']),
                        b'\r' => bytes.extend([escape, b'r']),
                        _ if self.is_markup(byte) => bytes.extend([escape, byte]),
                        _ => bytes.push(byte),
                    }
                }
            }
            (_, None, None) => bytes.extend_from_slice(text),
        }
    }

    /// Also guards against readers that trim spaces, skip empty lines or take `#` for a comment.
    fn needs_quotes(&self, text: &[u8], is_first: bool) -> bool {
        let (Some(&first), Some(&last)) = (text.first(), text.last()) else { return is_first };
        first <= b'#' || last <= b' ' || text.iter().any(|&byte| self.is_markup(byte))
    }
}
