//! Cuts a log into entries.

use std::borrow::Cow;

use super::{Kind, ReadLog, StrayLines, security};
use crate::format::reader::{Fault, Fork, Parser, Step, View};
use crate::format::text::{find_line, past_empty_lines};
use crate::java::Matcher;
use crate::{Map, Value};

const ORIGINAL_LINE: &str = "originalLine";

pub(in crate::format) struct LogParser {
    layout: ReadLog,
    /// One for each pattern.
    matchers: Vec<Matcher>,
}

impl Fork for ReadLog {
    fn fork(&self) -> Box<dyn Parser> {
        Box::new(LogParser::new(self.clone()))
    }
}

impl Parser for LogParser {
    fn step(&mut self, view: &View) -> Step {
        if view.text.is_empty() {
            return Step::End;
        }
        let Some((content, mut length)) = find_line(view, "") else { return Step::NeedMore };
        let mut fields = match self.entry(view, content) {
            Ok(Some(fields)) => fields,
            Ok(None) if !view.options.lenient && view.text[..content].trim_ascii().is_empty() => {
                return Step::Skip(past_empty_lines(view, length));
            }
            Ok(None) => {
                let name = self.layout.syntax.name;
                let message = format!("The line does not match {name}. Check the log format.");
                return Step::Bad(length, fault("LOG_PARSER_03", message));
            }
            Err(fault) => return Step::Bad(length, fault),
        };
        if self.layout.stray_lines != StrayLines::Refuse {
            let Some((end, strays)) = self.stray_lines(view, length) else { return Step::NeedMore };
            length = end;
            if let StrayLines::Append(most) = self.layout.stray_lines
                && let Err(fault) = append(&mut fields, view, &strays, most)
            {
                return Step::Bad(length, fault);
            }
        }
        Step::Record(length, fields.into())
    }

    fn split_off(&self, _: &[u8], most: usize) -> Option<(usize, Box<dyn Fork>)> {
        (self.layout.stray_lines == StrayLines::Refuse).then(|| (most, Box::new(self.layout.clone()) as _))
    }
}

impl LogParser {
    pub fn new(layout: ReadLog) -> Self {
        let matchers = match &layout.syntax.kind {
            Kind::Patterns(patterns) => patterns.iter().map(|pattern| Matcher::new(&pattern.regex)).collect(),
            Kind::Cef | Kind::Leef => Vec::new(),
        };
        Self { layout, matchers }
    }

    /// The fields of the first line, if it starts an entry.
    fn entry(&mut self, view: &View, length: usize) -> Result<Option<Map>, Box<Fault>> {
        let whole = line_text(view, length)?;
        let line = within_limit(view, &whole);
        let Some(mut fields) = self.fields(line, view.options.lenient)? else { return Ok(None) };
        if self.layout.keep_original_line && fields.get(ORIGINAL_LINE).is_none() {
            fields.push_new(ORIGINAL_LINE.into(), line.into());
        }
        if line.len() < whole.len() {
            fields.insert("truncated", true.into());
        }
        Ok(Some(fields))
    }

    fn fields(&mut self, line: &str, lenient: bool) -> Result<Option<Map>, Box<Fault>> {
        let unreadable = |message| fault("LOG_PARSER_01", message);
        let patterns = match &self.layout.syntax.kind {
            Kind::Patterns(patterns) => patterns,
            Kind::Cef => return security::cef(line, lenient).map_err(|message| fault("LOG_PARSER_12", message)),
            Kind::Leef => return security::leef(line, lenient).map_err(|message| fault("LOG_PARSER_12", message)),
        };
        for (pattern, matcher) in patterns.iter().zip(&mut self.matchers) {
            if matcher.find(line).map_err(|error| unreadable(error.to_string()))? {
                return pattern.fields(matcher, line).map(Some).map_err(unreadable);
            }
        }
        Ok(None)
    }

    /// Where the next entry starts, and the start and length of each line until then, unless more text is needed.
    fn stray_lines(&mut self, view: &View, mut at: usize) -> Option<(usize, Vec<(usize, usize)>)> {
        let mut strays = Vec::new();
        while at < view.text.len() || !view.at_end {
            let (content, length) = find_line(&view.after(at), "")?;
            let line = String::from_utf8_lossy(&view.text[at..at + content]);
            if !matches!(self.fields(within_limit(view, &line), view.options.lenient), Ok(None)) {
                break;
            }
            strays.push((at, content));
            at += length;
        }
        Some((at, strays))
    }
}

/// Adds a stack trace to the message, or else as a field of its own.
fn append(fields: &mut Map, view: &View, lines: &[(usize, usize)], most: usize) -> Result<(), Box<Fault>> {
    let mut trace = String::new();
    for &(at, length) in lines.iter().take(most) {
        let line = line_text(&view.after(at), length)?;
        trace.extend(["\n", within_limit(view, &line)]);
    }
    let mut extend = |name| match fields.get_mut(name) {
        Some(Value::String(text)) => {
            text.push_str(&trace);
            true
        }
        _ => false,
    };
    extend(ORIGINAL_LINE);
    let has_message = extend("message");
    if !view.options.lenient {
        if !has_message && let Some(trace) = trace.strip_prefix('\n') {
            fields.insert("stackTrace", trace.into());
        }
        if lines.len() > most {
            fields.insert("truncated", true.into());
        }
    }
    Ok(())
}

fn line_text<'a>(view: &View<'a>, length: usize) -> Result<Cow<'a, str>, Box<Fault>> {
    if view.options.lenient { view.decode(length) } else { view.record_text(length) }
}

fn within_limit<'a>(view: &View, line: &'a str) -> &'a str {
    let limit = view.options.max_record_length;
    let cut = if line.len() > limit { line.char_indices().nth(limit) } else { None };
    cut.map_or(line, |(end, _)| &line[..end])
}

fn fault(code: &'static str, message: String) -> Box<Fault> {
    let mut fault = Fault::malformed(message);
    fault.code = code;
    fault
}
