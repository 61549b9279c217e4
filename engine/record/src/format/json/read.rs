//! Finds the records in a stream of JSON.

use memchr::{memchr, memchr_iter, memrchr_iter};
use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::{JsonLayout, ordinary, value};
use crate::format::reader::{Fault, Fork, Parser, Step, View};

/// Looking further for a line's end would be slow where one line holds many records.
const USUAL_LINE: usize = 4096;
/// How far back to look for the end of a record that spans lines.
const LINES_SEARCHED: usize = 500;

#[derive(Clone)]
pub(in crate::format) struct JsonParser {
    next: Expect,
}

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    ValueOrEnd,
    ArrayStart,
    ItemOrArrayEnd,
    Item,
    CommaOrArrayEnd,
    End,
}

impl JsonParser {
    pub fn new(layout: JsonLayout) -> Self {
        Self { next: if layout == JsonLayout::Array { Expect::ArrayStart } else { Expect::ValueOrEnd } }
    }

    fn record(&self, view: &View) -> Step {
        let (text, lenient) = (view.text, view.options.lenient);
        // Most records are one line, which saves looking for their end first.
        let line = memchr(b'\n', &text[..text.len().min(view.options.max_record_length).min(USUAL_LINE)]);
        if let Some((length, value)) =
            line.and_then(|end| ordinary::parse(simdutf8::basic::from_utf8(&text[..end]).ok()?, lenient))
        {
            return Step::Record(length, value);
        }
        let mut values = Deserializer::from_slice(text).into_iter::<IgnoredAny>();
        let may_be_cut = !view.at_end && matches!(text.last(), Some(b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'));
        match (values.next(), values.byte_offset()) {
            (Some(Ok(_)), length) if length < text.len() || !may_be_cut => {
                let parse = |text: &str| match ordinary::parse(text, lenient) {
                    Some((_, value)) => Ok(value),
                    None => value::parse_exactly(text, lenient).map_err(|error| Fault::malformed(explain(&error))),
                };
                Step::of(length, view.record_text(length).and_then(|text| parse(&text)))
            }
            (Some(Err(error)), _) if view.at_end || !(error.is_eof() || may_be_cut) => self.recover(view, &error),
            _ => Step::NeedMore,
        }
    }

    /// Gives up on everything before the next line that opens an object or an array at its margin.
    fn recover(&self, view: &View, error: &serde_json::Error) -> Step {
        if self.next != Expect::ValueOrEnd {
            return Step::unreadable(explain(error));
        }
        let mut line_starts = memchr_iter(b'\n', view.text).map(|at| at + 1);
        match line_starts.find(|&at| matches!(view.text.get(at), Some(b'{' | b'['))) {
            None if !view.at_end => Step::NeedMore,
            next => Step::Bad(next.unwrap_or(view.text.len()), Fault::malformed(explain(error))),
        }
    }
}

fn explain(error: &serde_json::Error) -> String {
    format!("The record is not valid JSON: {error}, counting from its start.")
}

impl Parser for JsonParser {
    fn step(&mut self, view: &View) -> Step {
        let spaces = view.text.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')).count();
        if spaces > 0 {
            return Step::Skip(spaces);
        }
        self.next = match (self.next, view.text.first()) {
            (Expect::ValueOrEnd | Expect::ArrayStart | Expect::End, None) => return Step::End,
            (_, None) => return Step::unreadable("The JSON array is not closed. The data may have been cut short."),
            (Expect::ValueOrEnd, _) => return self.record(view),
            (Expect::ArrayStart, Some(b'[')) => Expect::ItemOrArrayEnd,
            (Expect::ArrayStart, _) => {
                return Step::unreadable("The data is not a JSON array. Set JSON content to multiple objects.");
            }
            (Expect::ItemOrArrayEnd | Expect::CommaOrArrayEnd, Some(b']')) => Expect::End,
            (Expect::ItemOrArrayEnd | Expect::Item, _) => {
                let step = self.record(view);
                if !matches!(step, Step::NeedMore) {
                    self.next = Expect::CommaOrArrayEnd;
                }
                return step;
            }
            (Expect::CommaOrArrayEnd, Some(b',')) => Expect::Item,
            (Expect::CommaOrArrayEnd, _) => return Step::unreadable("A comma is missing in the JSON array."),
            (Expect::End, _) => return Step::unreadable("There is more after the end of the JSON array."),
        };
        Step::Skip(1)
    }

    /// No value can go on where a line ends in `}` and the next starts with `{`, and recovery starts afresh there too.
    fn split_off(&self, text: &[u8], most: usize) -> Option<(usize, Box<dyn Fork>)> {
        let is_between =
            |&at: &usize| text.get(at + 1) == Some(&b'{') && matches!(text[..at], [.., b'}'] | [.., b'}', b'\r']);
        let end = memrchr_iter(b'\n', &text[..most]).take(LINES_SEARCHED).find(is_between)?;
        (self.next == Expect::ValueOrEnd).then(|| (end + 1, Box::new(self.clone()) as _))
    }

    fn resume(&mut self) {
        if self.next != Expect::ValueOrEnd {
            self.next = Expect::CommaOrArrayEnd;
        }
    }
}
