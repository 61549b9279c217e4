//! Cuts the text that has been added to a file into whole records, and parses them.

use std::sync::Arc;

use millrace_record::format::{BadInput, Damage, ReadLayout, ReadOptions, Reader, StrayLines};
use millrace_record::java::Regex;
use millrace_record::{Header, Record, RecordError, Source};
use millrace_stage::Output;

const DETECTED_CHARSET: &str = "detected.charset";

pub struct Cutter {
    options: Arc<ReadOptions>,
    first_line: Option<Regex>,
    /// Whether a reader makes a record of each line, so that one can take many lines.
    reads_runs: bool,
}

/// What can still follow some text.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// More of its last line, and more lines of its last record.
    Open,
    /// More of its last line.
    Quiet,
    Closed,
}

/// Where some text came from, and where its records go.
pub struct Delivery<'a> {
    pub source: Arc<Source>,
    pub position: u64,
    pub output: &'a mut Output,
    pub batch_size: usize,
}

pub fn has_room(output: &Output, batch_size: usize) -> bool {
    !output.is_full() && output.count() < batch_size
}

pub fn line_length(text: &[u8]) -> Option<usize> {
    text.iter().position(|&byte| byte == b'\n').map(|at| at + 1)
}

impl Cutter {
    pub fn new(options: ReadOptions, first_line: Option<Regex>) -> Self {
        let is_by_line = match &options.layout {
            ReadLayout::Log(log) => log.stray_lines == StrayLines::Refuse,
            layout => matches!(layout, ReadLayout::Text(_)),
        };
        Self { reads_runs: is_by_line && first_line.is_none(), options: Arc::new(options), first_line }
    }

    pub fn is_utf16(&self) -> bool {
        self.options.charset.is_utf16()
    }

    /// Delivers whole records while there is room, and returns their length.
    pub fn deliver(&self, text: &[u8], ending: Ending, to: &mut Delivery) -> usize {
        let lines = text.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let whole = if ending == Ending::Closed { text } else { &text[..lines] };
        // A program that writes on at its old place after a truncation leaves zeros before it.
        let mut at = text.iter().take_while(|&&byte| byte == 0).count();
        while at < whole.len() && has_room(to.output, to.batch_size) {
            let rest = &whole[at..];
            at += if self.reads_runs {
                self.deliver_run(rest, at, to)
            } else {
                let Some(length) = self.record_length(rest).or((ending != Ending::Open).then_some(rest.len())) else {
                    break;
                };
                self.deliver_record(&rest[..length], at, to);
                length
            };
        }
        at
    }

    fn record_length(&self, lines: &[u8]) -> Option<usize> {
        let mut at = line_length(lines)?;
        let Some(first_line) = &self.first_line else { return Some(at) };
        for line in lines[at..].split_inclusive(|&byte| byte == b'\n') {
            if first_line.matches(String::from_utf8_lossy(line).trim()).unwrap_or(false) {
                return Some(at);
            }
            at += line.len();
        }
        None
    }

    fn deliver_run(&self, lines: &[u8], at: usize, to: &mut Delivery) -> usize {
        let mut reader = Reader::new(lines, self.options.clone(), to.source.clone());
        while has_room(to.output, to.batch_size) {
            let Some(item) = reader.next() else { return lines.len() };
            let done = reader.resume_point().bytes as usize;
            let is_unreadable = item.as_ref().is_err_and(|bad| bad.damage == Damage::Unreadable);
            let start =
                item.as_ref().map_or_else(|bad| bad.record.header.position(), |record| record.header.position());
            to.hand_on(item, at as u64 + start);
            if is_unreadable {
                return line_length(&lines[done..]).map_or(lines.len(), |length| done + length);
            }
        }
        reader.resume_point().bytes as usize
    }

    fn deliver_record(&self, lines: &[u8], at: usize, to: &mut Delivery) {
        let lines = lines.strip_suffix(b"\n").unwrap_or(lines).split(|&byte| byte == b'\n');
        let mut text = lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect::<Vec<_>>().join(&b'\n');
        if self.options.lenient {
            text.push(b'\n');
        }
        Reader::new(&text[..], self.options.clone(), to.source.clone()).for_each(|item| to.hand_on(item, at as u64));
    }
}

impl Delivery<'_> {
    fn hand_on(&mut self, item: Result<Record, Box<BadInput>>, distance: u64) {
        let position = self.position + distance;
        let placed = |record: Record| {
            let mut header = Header::new(self.source.clone(), position);
            record.header.attribute(DETECTED_CHARSET).inspect(|name| header.set_attribute(DETECTED_CHARSET, &**name));
            Record::with_header(record.value, header)
        };
        match item {
            Ok(record) => self.output.emit(placed(record)),
            Err(bad) => {
                // The reader counts lines from wherever it was started.
                let reason = bad.error.message.split_once(": ").map_or(&*bad.error.message, |(_, reason)| reason);
                let message = format!("{}, byte {position}: {reason}", self.source.name);
                self.output.reject(placed(bad.record), RecordError::new("TAIL_12", message));
            }
        }
    }
}
