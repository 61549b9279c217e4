//! Enough reading of a script to find what it uses, without its interpreter.

use crate::program::Language;

/// The script with its comments and strings turned to spaces. Each line and each other byte stays where it was.
pub fn bare_code(source: &str, language: Language) -> String {
    let mut code = String::with_capacity(source.len());
    while let Some(letter) = source[code.len()..].chars().next() {
        let rest = &source[code.len()..];
        match skipped(rest, &code, language) {
            Some(length) => code.extend(rest[..length].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' })),
            None => code.push(letter),
        }
    }
    code
}

/// The length of the comment or the string with which `rest` starts.
fn skipped(rest: &str, before: &str, language: Language) -> Option<usize> {
    let has_slashes = language != Language::Python;
    if rest.starts_with(if has_slashes { "//" } else { "#" }) {
        return Some(rest.find('\n').unwrap_or(rest.len()));
    }
    if has_slashes && rest.starts_with("/*") {
        return Some(rest[2..].find("*/").map_or(rest.len(), |end| end + 4));
    }
    let long_quotes: &[&str] = if language == Language::JavaScript { &["`"] } else { &["\"\"\"", "'''"] };
    if let Some(quote) = long_quotes.iter().find(|quote| rest.starts_with(**quote)) {
        return Some(quoted(rest, quote, true));
    }
    let is_pattern = has_slashes
        && rest.starts_with('/')
        && before.trim_end().ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '~']);
    (is_pattern || rest.starts_with(['"', '\''])).then(|| quoted(rest, &rest[..1], false))
}

fn quoted(text: &str, quote: &str, spans_lines: bool) -> usize {
    let mut letters = text.char_indices().skip(quote.len());
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '\n' if !spans_lines => return at,
            _ if text[at..].starts_with(quote) => return at + quote.len(),
            _ => {}
        }
    }
    text.len()
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

/// Each name in bare code with those that follow it after dots, as in `java.util.Date`. One that follows a call or an
/// index starts with its dot.
pub fn dotted_names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter| !is_in_name(letter) && letter != '.').filter(|name| !name.is_empty())
}

/// Whether the dotted name is `outer`, or something inside it.
pub fn is_within(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
