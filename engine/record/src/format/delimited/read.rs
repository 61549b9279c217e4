//! Turns delimited rows into records.

use std::borrow::Cow;
use std::collections::HashSet;

use compact_str::{CompactString, ToCompactString, format_compact};

use super::Dialect;
use super::detect::{Detected, detect};
use super::tokenize::{Cell, Row, Tokenizer, Unclosed};
use crate::format::reader::{Fault, Fork, Parser, Step, View};
use crate::format::text::{find_line, past_empty_lines};
use crate::{Map, Value, store_text};

/// Room for this many more is left in each record, since most pipelines add some.
const SPARE_FIELDS: usize = 2;

#[derive(Debug, Clone)]
pub struct ReadDelimited {
    pub dialect: Dialect,
    /// Finds the delimiter and any title in the data, passes over rows of nothing but delimiters, and tidies names.
    pub detect: bool,
    pub header: HeaderLine,
    /// Lines before the header, or before the first row.
    pub skip_lines: usize,
    /// Allows more columns than the header has, and names them with this and a number.
    pub extra_column_prefix: Option<String>,
    /// Allows fewer columns than the header has, and leaves their fields out.
    pub allow_missing_columns: bool,
    /// A column with this content is null.
    pub null_text: Option<String>,
    /// Makes a LIST of `header` and `value` pairs instead of a LIST_MAP.
    pub as_list: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeaderLine {
    /// It names the fields.
    Use,
    /// It is dropped, and the fields are numbered from 0.
    Ignore,
    Absent,
}

#[derive(Clone)]
pub(in crate::format) struct RowParser {
    layout: ReadDelimited,
    tokenizer: Tokenizer,
    lines_to_skip: usize,
    awaits_detection: bool,
    detected: Option<Detected>,
    awaits_header: bool,
    /// How many columns the header has, if it is used.
    width: Option<usize>,
    /// Further columns at the header's end that have no name, and are dropped while they are empty.
    spare_columns: usize,
    /// The header's names, then those made up for further columns.
    names: Vec<CompactString>,
    has_repeated_names: bool,
    /// The fields of the last record, which the next most likely has too.
    blank: Map<()>,
}

impl Parser for RowParser {
    fn step(&mut self, view: &View) -> Step {
        let dialect = &self.layout.dialect;
        let Some(&first) = view.text.first() else { return Step::End };
        if self.lines_to_skip > 0 || Some(first) == dialect.comment {
            let Some((_, length)) = find_line(view, dialect.unusual_line_end()) else { return Step::NeedMore };
            self.lines_to_skip = self.lines_to_skip.saturating_sub(1);
            return Step::Skip(length);
        }
        if self.awaits_detection {
            return self.detect(view);
        }
        match self.tokenizer.split(view.text, view.options.max_record_length.saturating_add(1)) {
            Err(Unclosed) if view.at_end => Step::unreadable("A quote in this row is never closed. Add the other one."),
            Err(Unclosed) => Step::NeedMore,
            Ok(row) if row.length == view.text.len() && !view.at_end => Step::NeedMore,
            Ok(row) if row.content == 0 && dialect.skip_empty_lines => {
                Step::Skip(if dialect.unusual_line_end().is_empty() {
                    past_empty_lines(view, row.length)
                } else {
                    row.length
                })
            }
            Ok(row) if self.layout.detect && self.is_blank(&view.text[..row.content]) => Step::Skip(row.length),
            Ok(row) if self.awaits_header => match self.take_header(view, &row) {
                Ok(()) => Step::Skip(row.length),
                Err(fault) => Step::unreadable(fault.message),
            },
            Ok(row) => Step::of(row.length, self.record(view, &row)),
        }
    }

    fn split_off(&self, text: &[u8], most: usize) -> Option<(usize, Box<dyn Fork>)> {
        Some((self.tokenizer.whole_rows(&text[..most])?, Box::new(self.clone())))
    }

    fn is_in_preamble(&self) -> bool {
        self.lines_to_skip > 0 || self.awaits_detection || self.awaits_header
    }

    fn detected(&self) -> Vec<(&'static str, CompactString)> {
        self.detected.as_ref().map(Detected::attributes).unwrap_or_default()
    }
}

impl RowParser {
    pub fn new(layout: ReadDelimited) -> Self {
        Self {
            tokenizer: Tokenizer::new(layout.dialect.clone()),
            lines_to_skip: layout.skip_lines,
            awaits_detection: layout.detect,
            detected: None,
            awaits_header: layout.header != HeaderLine::Absent,
            width: None,
            spare_columns: 0,
            names: Vec::new(),
            has_repeated_names: false,
            blank: Map::new(),
            layout,
        }
    }

    fn detect(&mut self, view: &View) -> Step {
        let detected = match detect(view.text, view.at_end, &self.layout) {
            None => return Step::NeedMore,
            Some(Err(doubt)) => return Step::unreadable(doubt),
            Some(Ok(detected)) => detected,
        };
        self.layout.dialect.delimiter = detected.delimiter.into();
        self.layout.dialect.trim |= detected.is_padded;
        self.tokenizer = Tokenizer::new(self.layout.dialect.clone());
        (self.awaits_detection, self.detected) = (false, Some(detected));
        Step::Skip(detected.preamble)
    }

    fn is_blank(&self, row: &[u8]) -> bool {
        row.iter().all(|&byte| matches!(byte, b' ' | b'\t') || self.layout.dialect.delimiter.as_bytes() == [byte])
    }

    fn tidy_names(&mut self) {
        let is_stray = |letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}');
        self.names.iter_mut().for_each(|name| *name = name.trim_matches(is_stray).into());
        self.spare_columns = self.names.iter().skip(1).rev().take_while(|name| name.is_empty()).count();
        self.names.truncate(self.names.len() - self.spare_columns);
    }

    fn drop_spare_columns(&mut self) {
        let (cells, width) = (&mut self.tokenizer.cells, self.width.unwrap_or_default());
        let spare = cells.get(width..).unwrap_or_default();
        if spare.len() <= self.spare_columns && spare.iter().all(|cell| cell.is_empty()) {
            cells.truncate(width);
        }
    }

    /// The text that the tokenizer's cells point into.
    fn row_text<'a>(&mut self, view: &View<'a>, row: &Row) -> Result<Cow<'a, str>, Box<Fault>> {
        if let Some(index) = row.stray_quote {
            return Err(Fault::malformed(format!(
                "Column {} goes on after its closing quote. Double each quote inside quotes, or check the delimiter.",
                index + 1
            )));
        }
        let text = view.record_text(row.content)?;
        // Replacing bad bytes moves the columns.
        if matches!(text, Cow::Owned(_)) && self.tokenizer.split(text.as_bytes(), usize::MAX).is_err() {
            return Err(Fault::malformed("The row has a bad byte after an escape."));
        }
        Ok(text)
    }

    fn take_header(&mut self, view: &View, row: &Row) -> Result<(), Box<Fault>> {
        self.awaits_header = false;
        if self.layout.header == HeaderLine::Ignore {
            return Ok(());
        }
        let text = self.row_text(view, row)?;
        let name = |&cell| self.tokenizer.content(&text, cell).unwrap_or_default();
        self.names = self.tokenizer.cells.iter().map(name).collect();
        if self.layout.detect {
            self.tidy_names();
        }
        self.width = Some(self.names.len());
        self.has_repeated_names = repeated(&self.names).is_some();
        if view.options.lenient {
            return Ok(());
        }
        let problem = match (repeated(&self.names).filter(|_| !self.layout.as_list), &self.names[..]) {
            (Some(""), _) => "has several columns with no name. Name them, or set Lines to skip".to_owned(),
            (Some(name), _) => format!("has two columns named `{name}`. Rename one, or ignore the header"),
            (None, [only]) if **only == *text && only.contains([',', ';', '\t', '|']) => {
                format!("is the single column `{only}`. Choose the delimiter that the data has")
            }
            _ => return Ok(()),
        };
        Err(Fault::malformed(format!("The header {problem}.")))
    }

    fn record(&mut self, view: &View, row: &Row) -> Result<Value, Box<Fault>> {
        let text = self.row_text(view, row)?;
        if self.spare_columns > 0 {
            self.drop_spare_columns();
        }
        let count = self.tokenizer.cells.len();
        match self.width {
            Some(width) if count > width && self.layout.extra_column_prefix.is_none() => {
                return Err(self.ragged(&text, "Check its quotes and Lines to skip, or allow extra columns."));
            }
            Some(width) if count < width && !self.layout.allow_missing_columns => {
                return Err(self.ragged(&text, "Complete the row, or allow missing columns."));
            }
            _ if count > self.names.len() => self.name_columns(count),
            _ => {}
        }
        if self.blank.len() != count {
            self.blank = Map::of_distinct(self.names[..count].iter().map(|name| (name.clone(), ())), 0);
        }
        let fields = self.names.iter().cloned().zip(self.values(&text));
        if self.layout.as_list {
            let pair = |(name, value)| {
                let header = self.width.map(|_| ("header", Value::String(name)));
                Value::Map(header.into_iter().chain([("value", value)]).collect())
            };
            return Ok(Value::List(fields.map(pair).collect()));
        }
        if self.has_repeated_names {
            return Ok(Value::ListMap(fields.collect()));
        }
        let mut map = Map::blank_like(&self.blank, SPARE_FIELDS);
        for ((_, place), &cell) in map.iter_mut().zip(&self.tokenizer.cells) {
            if self.tokenizer.is_verbatim(cell) && self.layout.null_text.is_none() {
                store_text(cell.raw(&text), |content| place.fill(Value::String(content)));
            } else {
                *place = self.value(&text, cell);
            }
        }
        Ok(Value::ListMap(map))
    }

    fn values(&self, text: &str) -> impl Iterator<Item = Value> {
        self.tokenizer.cells.iter().map(|&cell| self.value(text, cell))
    }

    fn value(&self, text: &str, cell: Cell) -> Value {
        self.tokenizer.content(text, cell).filter(|content| Some(&**content) != self.layout.null_text.as_deref()).into()
    }

    fn name_columns(&mut self, count: usize) {
        let name = |index: usize| match (self.width, &self.layout.extra_column_prefix) {
            (Some(width), Some(prefix)) => format_compact!("{prefix}{:02}", index + 1 - width),
            _ => index.to_compact_string(),
        };
        self.names.extend((self.names.len()..count).map(name));
        self.has_repeated_names = repeated(&self.names).is_some();
    }

    fn ragged(&self, text: &str, remedy: &str) -> Box<Fault> {
        let header = &self.names[..self.width.unwrap_or_default()];
        let (count, width) = (self.tokenizer.cells.len(), header.len());
        let plural = if count == 1 { "" } else { "s" };
        let mut fault =
            Fault::malformed(format!("The row has {count} column{plural}, and the header {width}. {remedy}"));
        fault.code = "DELIMITED_PARSER_01";
        fault.fields.insert("columns", Value::List(self.values(text).collect()));
        fault.fields.insert("headers", Value::List(header.iter().cloned().map(Value::String).collect()));
        fault
    }
}

fn repeated(names: &[CompactString]) -> Option<&str> {
    let mut seen = HashSet::new();
    names.iter().map(CompactString::as_str).find(|name| !seen.insert(*name))
}
