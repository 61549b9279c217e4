//! Text: a record for each line, in `/text`.

use memchr::{memchr2, memmem};

use super::reader::{Fault, Fork, Parser, Step, View};
use super::writer::with_plain_text;
use crate::{FieldPath, Map, RecordError, Value};

#[derive(Debug, Clone, Default)]
pub struct ReadText {
    /// What ends a record. If empty, any of LF, CRLF and CR does.
    pub separator: String,
    pub keep_separator: bool,
}

impl Parser for ReadText {
    fn step(&mut self, view: &View) -> Step {
        if view.text.is_empty() {
            return Step::End;
        }
        let Some((content, length)) = find_line(view, &self.separator) else { return Step::NeedMore };
        Step::of(length, line_value(view, if self.keep_separator { length } else { content }))
    }

    fn split_off(&self, _: &[u8], most: usize) -> Option<(usize, Box<dyn Fork>)> {
        self.separator.is_empty().then(|| (most, Box::new(self.clone()) as _))
    }
}

fn line_value(view: &View, length: usize) -> Result<Value, Box<Fault>> {
    let limit = view.options.max_record_length;
    let line = if view.options.lenient { view.decode(length)? } else { view.record_text(length)? };
    let cut = if line.len() > limit { line.char_indices().nth(limit) } else { None };
    let mut fields = Map::with_capacity(1);
    fields.push_new("text".into(), cut.map_or(&*line, |(end, _)| &line[..end]).into());
    if cut.is_some() {
        fields.push_new("truncated".into(), true.into());
    }
    Ok(fields.into())
}

/// Where the empty lines from `start` on end. Skipping them one by one would let a small archive of nothing else take minutes.
pub(super) fn past_empty_lines(view: &View, start: usize) -> usize {
    start + view.text[start..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
}

/// The first line's length without and with its end, unless more text is needed to tell.
pub(super) fn find_line(view: &View, separator: &str) -> Option<(usize, usize)> {
    let text = view.text;
    let found = match separator {
        "" => memchr2(b'\n', b'\r', text).and_then(|at| match text[at..] {
            [b'\r', b'\n', ..] => Some((at, at + 2)),
            [b'\r'] if !view.at_end => None,
            _ => Some((at, at + 1)),
        }),
        _ => memmem::find(text, separator.as_bytes()).map(|at| (at, at + separator.len())),
    };
    found.or(view.at_end.then_some((text.len(), text.len())))
}

#[derive(Debug, Clone)]
pub struct WriteText {
    pub field: FieldPath,
    /// Follows each record.
    pub separator: String,
    /// What to write for a record whose field is absent or null. With `None`, the record is refused.
    pub if_missing: Option<String>,
}

impl WriteText {
    pub(super) fn write(&self, root: &Value, lenient: bool, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
        let field = &self.field;
        let Some(value) = root.at(field.steps()).filter(|value| !value.is_null()) else {
            let missing = || RecordError::new("TEXT_GENERATOR_01", format!("The record has no value at {field}."));
            bytes.extend_from_slice(self.if_missing.as_ref().ok_or_else(missing)?.as_bytes());
            return Ok(());
        };
        with_plain_text(value, lenient, |text| bytes.extend_from_slice(text.as_bytes())).ok_or_else(|| {
            let message = format!("{field} is a {}, which is not text. Write JSON instead.", value.value_type());
            RecordError::new("TEXT_GENERATOR_00", message)
        })?;
        bytes.extend_from_slice(self.separator.as_bytes());
        Ok(())
    }
}
