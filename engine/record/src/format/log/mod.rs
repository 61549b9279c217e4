//! Logs: a record for each entry, with the fields that a pattern or a known layout finds in its line.

mod grok;
mod layouts;
mod pattern;
mod read;
mod security;

use std::sync::Arc;

use pattern::Pattern;
pub(super) use read::LogParser;

use crate::java::Regex;

#[derive(Debug, Clone)]
pub struct ReadLog {
    pub syntax: LogSyntax,
    /// Adds the entry as it was written, in `/originalLine`.
    pub keep_original_line: bool,
    pub stray_lines: StrayLines,
}

/// What becomes of a line that does not match, after one that did. Before the first entry it is always an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StrayLines {
    Refuse,
    Ignore,
    /// Adds up to this many to the entry's message.
    Append(usize),
}

/// How to find the fields in a line. A constructor's error says what is wrong with the pattern.
#[derive(Debug, Clone)]
pub struct LogSyntax {
    /// Completes "The line does not match…".
    name: &'static str,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    /// The first that matches is used.
    Patterns(Arc<[Pattern]>),
    Cef,
    Leef,
}

impl LogSyntax {
    pub const CEF: LogSyntax = LogSyntax { name: "the Common Event Format", kind: Kind::Cef };
    pub const LEEF: LogSyntax = LogSyntax { name: "the Log Event Extended Format", kind: Kind::Leef };

    /// If `lenient`, the line may have other text before and after the entry, which is dropped.
    pub fn common(lenient: bool) -> Result<Self, String> {
        Self::of_grok("the Common Log Format", &[bounded("%{COMMONAPACHELOG}", lenient)], "")
    }

    /// `lenient` is as for [`Self::common`].
    pub fn combined(lenient: bool) -> Result<Self, String> {
        Self::of_grok("the Combined Log Format", &[bounded("%{COMBINEDAPACHELOG}", lenient)], "")
    }

    /// `lenient` is as for [`Self::common`].
    pub fn apache_error(lenient: bool) -> Result<Self, String> {
        let versions = ["%{APACHE_ERROR_LOG}", "%{APACHE24_ERROR_LOG}"];
        Self::of_grok("Apache's error log format", &versions.map(|version| bounded(version, lenient)), "")
    }

    /// `format` is that of a `LogFormat` directive. If `lenient`, text after the entry is dropped.
    pub fn apache_custom(format: &str, lenient: bool) -> Result<Self, String> {
        Self::of_grok("the Apache log format", &[layouts::apache(format, lenient)?], "")
    }

    /// `layout` is a conversion pattern. If `lenient`, text after the entry is dropped.
    pub fn log4j(layout: &str, lenient: bool) -> Result<Self, String> {
        Self::of_grok("the Log4j layout", &[layouts::log4j(layout, lenient)?], "")
    }

    /// Each line of `definitions` is a name, a space and a pattern.
    pub fn grok(patterns: &[String], definitions: &str) -> Result<Self, String> {
        Self::of_grok("any grok pattern", patterns, definitions)
    }

    /// `fields` pairs names with the numbers of groups. Without any, the named groups are the fields.
    pub fn regex(regex: Regex, fields: &[(String, usize)]) -> Result<Self, String> {
        let pattern = if fields.is_empty() { Pattern::of_names(regex)? } else { Pattern::of_numbers(regex, fields)? };
        Ok(Self { name: "the regular expression", kind: Kind::Patterns([pattern].into()) })
    }

    fn of_grok(name: &'static str, patterns: &[String], definitions: &str) -> Result<Self, String> {
        let dictionary = grok::Dictionary::with(definitions)?;
        let patterns = patterns.iter().map(|pattern| Pattern::of_names(dictionary.compile(pattern)?));
        Ok(Self { name, kind: Kind::Patterns(patterns.collect::<Result<_, _>>()?) })
    }
}

fn bounded(pattern: &str, lenient: bool) -> String {
    if lenient { pattern.to_owned() } else { format!(r"^{pattern}\s*$") }
}
