//! Light colouring of YAML, line by line, which holds up while the text is broken.

use std::ops::Range;

use crate::assist::{Ink, Run, runs};
use crate::expression::contains_expression;

/// The lines with these numbers, from 0. The runs of each are the whole of it.
pub fn coloured_lines(text: &str, wanted: Range<usize>) -> Vec<Vec<Run>> {
    // The column of the key whose text of several lines is being read.
    let mut block = None;
    let mut lines = Vec::new();
    for (number, line) in text.split('\n').enumerate().take(wanted.end) {
        let indent = line.len() - line.trim_start().len();
        block = block.filter(|column| indent > *column || indent == line.len());
        if block.is_some() {
            lines.extend((number >= wanted.start).then(|| text_runs(line)));
            continue;
        }
        let parts = Parts::of(line);
        if parts.value.trim_start().starts_with(['|', '>']) {
            block = Some(if parts.key.is_empty() { indent } else { parts.dashes.len() });
        }
        lines.extend((number >= wanted.start).then(|| parts.runs()));
    }
    lines
}

struct Parts<'a> {
    /// With the indentation.
    dashes: &'a str,
    /// With its colon.
    key: &'a str,
    value: &'a str,
    comment: &'a str,
}

impl<'a> Parts<'a> {
    fn of(line: &'a str) -> Self {
        let mut rest = line.trim_start();
        while let Some(after) = rest.strip_prefix("- ") {
            rest = after.trim_start();
        }
        let dashes = &line[..line.len() - rest.len()];
        let (key, rest) = rest.split_at(key_length(rest));
        let quoted = rest.len() - rest.trim_start().len() + quoted_length(rest.trim_start());
        let starts_comment = |at: &usize| *at >= quoted && (*at == 0 || rest[..*at].ends_with(' '));
        let comment = rest.match_indices('#').map(|(at, _)| at).find(starts_comment);
        let (value, comment) = rest.split_at(comment.unwrap_or(rest.len()));
        Self { dashes, key, value, comment }
    }

    fn runs(&self) -> Vec<Run> {
        let bare = self.value.trim();
        let is_number = bare.parse::<i128>().is_ok();
        let mut runs = vec![Run::new(self.dashes, Ink::Punctuation), Run::new(self.key, Ink::Key)];
        match bare {
            _ if is_number || matches!(bare, "true" | "false" | "null") => {
                runs.push(Run::new(self.value, Ink::Constant))
            }
            _ if bare.starts_with(['\'', '"']) && !contains_expression(bare) => {
                runs.push(Run::new(self.value, Ink::Quoted))
            }
            _ => runs.extend(text_runs(self.value)),
        }
        runs.push(Run::new(self.comment, Ink::Comment));
        runs.retain(|run| !run.text.is_empty());
        runs
    }
}

fn text_runs(text: &str) -> Vec<Run> {
    runs(text, &[])
}

fn key_length(rest: &str) -> usize {
    if rest.starts_with(['#', '{', '[']) {
        return 0;
    }
    let quoted = quoted_length(rest);
    let ends_key = |end: &usize| *end > quoted && (*end == rest.len() || rest[*end..].starts_with(' '));
    rest.match_indices(':').map(|(at, _)| at + 1).find(ends_key).unwrap_or(0)
}

/// That of the quoted text at the start, if there is one.
fn quoted_length(text: &str) -> usize {
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '\'' | '"')) else { return 0 };
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        let is_escape = match quote {
            '"' => character == '\\',
            _ => character == quote && characters.peek().is_some_and(|(_, next)| *next == quote),
        };
        if is_escape {
            characters.next();
        } else if character == quote {
            return at + 1;
        }
    }
    text.len()
}
