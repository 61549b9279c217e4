//! Rows as lines, in the text format of PostgreSQL's COPY: tabs between cells, `\N` for null, backslashes for escapes.
//!
//! Every database's rows take this form in both directions. It is compact, can be parsed on any core, and loses no
//! digit. Bytes are written as `\x` and hexadecimal digits.

use std::borrow::Cow;

pub const NULL: &str = "\\N";

/// One line, without its end.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a>(pub(crate) &'a str);

impl<'a> Row<'a> {
    /// None for a null.
    pub fn cells(self) -> impl Iterator<Item = Option<Cow<'a, str>>> {
        let is_plain = memchr::memchr(b'\\', self.0.as_bytes()).is_none();
        self.escaped().map(move |cell| if is_plain { Some(cell.into()) } else { unescape(cell) })
    }

    pub fn cell(self, at: usize) -> Option<Cow<'a, str>> {
        unescape(self.escaped().nth(at)?)
    }

    /// The cells as they are written.
    pub(crate) fn escaped(self) -> impl Iterator<Item = &'a str> {
        let mut rest = Some(self.0);
        std::iter::from_fn(move || {
            let text = rest?;
            let end = text.bytes().position(|byte| byte == b'\t');
            rest = end.map(|end| &text[end + 1..]);
            Some(&text[..end.unwrap_or(text.len())])
        })
    }
}

pub fn rows(lines: &str) -> impl Iterator<Item = Row<'_>> {
    lines.split_terminator('\n').map(Row)
}

pub fn push_text(text: &str, line: &mut String) {
    if !text.bytes().any(|byte| byte <= b'\r' || byte == b'\\') {
        return line.push_str(text);
    }
    for letter in text.chars() {
        match letter {
            '\\' => line.push_str("\\\\"),
            '\t' => line.push_str("\\t"),
            '\n' => line.push_str("\\n"),
            '\r' => line.push_str("\\r"),
            _ => line.push(letter),
        }
    }
}

pub fn push_bytes(bytes: &[u8], line: &mut String) {
    line.push_str("\\\\x");
    line.extend(hex(bytes));
}

pub fn hex(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]))
}

fn unescape(cell: &str) -> Option<Cow<'_, str>> {
    if !cell.contains('\\') {
        return Some(cell.into());
    }
    if cell == NULL {
        return None;
    }
    let (mut text, mut letters) = (String::with_capacity(cell.len()), cell.chars());
    while let Some(letter) = letters.next() {
        text.push(match (letter == '\\').then(|| letters.next()).flatten() {
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('b') => '\u{8}',
            Some('v') => '\u{b}',
            Some('f') => '\u{c}',
            other => other.unwrap_or(letter),
        });
    }
    Some(text.into())
}
