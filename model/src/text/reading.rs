//! Reading any document from YAML or JSON, with errors that say where the fault is and what to do.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::{MessageFormatter, UserMessageFormatter};

use super::{Outline, Spot, closest};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct TextError {
    /// From 1, as is the column.
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl TextError {
    pub fn new(Spot { line, column }: Spot, message: impl Into<String>) -> Self {
        Self { line, column, message: message.into() }
    }

    /// A fault in the value at a place such as `jobs[2].pipeline`. For many in one text, use an [`Outline`].
    pub fn at(text: &str, place: &str, message: impl Into<String>) -> Self {
        Self::new(Outline::of(text).nearest(place).value, message)
    }

    /// As `path:line:column: message`, which editors and terminals can jump to.
    pub fn in_file(&self, path: impl AsRef<Path>) -> String {
        format!("{}:{}:{}: {}", path.as_ref().display(), self.line, self.column, self.message)
    }
}

pub fn read_yaml<T: DeserializeOwned>(text: &str) -> Result<T, TextError> {
    refuse_conflict(text)?;
    serde_path_to_error::deserialize(value_of(text)?)
        .map_err(|error| misshapen(text, &error.path().to_string(), &with_remedy(error.inner().to_string())))
}

/// A parser would stumble some lines later, or take a marker for text.
pub(super) fn refuse_conflict(text: &str) -> Result<(), TextError> {
    let is_marker = |line: &str| {
        let first_word = line.split(' ').next().unwrap_or_default();
        ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].contains(&first_word)
    };
    let Some(at) = text.trim_start_matches('\u{feff}').lines().position(is_marker) else { return Ok(()) };
    let message = "this is one of git's conflict markers; keep one side of the conflict, and remove the markers";
    Err(TextError::new(Spot { line: at + 1, column: 1 }, message))
}

pub(super) fn value_of(text: &str) -> Result<Value, TextError> {
    let text = text.trim_start_matches('\u{feff}');
    // `no` and `007` stay text. No snippet is quoted, since the line at fault may hold a password.
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true, allow_numeric_underscores: false, with_snippet: false };
    serde_json::from_str(text).or_else(|_| serde_saphyr::from_str_with_options(text, options)).map_err(|error| {
        let (line, column) = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
        let spot = Spot { line: line.clamp(1, text.lines().count().max(1)), column: column.max(1) };
        TextError::new(spot, with_remedy(cause_of(&error)))
    })
}

/// The parser's wording for users leaves out its own options, but is vague about an alias.
fn cause_of(error: &serde_saphyr::Error) -> String {
    match error {
        serde_saphyr::Error::UnknownAnchor { .. } => "unknown anchor".to_owned(),
        _ => UserMessageFormatter.format_message(error).into_owned(),
    }
}

/// Places a fault that serde found at `path`.
pub(super) fn misshapen(text: &str, path: &str, reason: &str) -> TextError {
    let outline = Outline::of(text);
    let path = if path == "." { "" } else { path };
    let spot = match quoted(reason).next().filter(|_| reason.starts_with("unknown field")) {
        // Inside a tagged enum, serde's path ends at the map and not at its key.
        Some(name) => outline.find(&format!("{path}.{name}")).unwrap_or_else(|| outline.nearest(path)).key,
        None => outline.nearest(path).value,
    };
    TextError::new(spot, reason)
}

/// The parsers name the cause. For the slips that are commonest in a hand-written file, this adds what to do.
pub(super) fn with_remedy(cause: String) -> String {
    const REMEDIES: [(&str, &str); 4] = [
        ("unknown anchor", "put a value that starts with `*` in quotes"),
        ("mapping values are not allowed", "put a value that holds `: ` in quotes, and check the indentation"),
        ("expected a sequence", "write a list, even of one, as `[a, b]`"),
        ("tabs disallowed", "indent with spaces"),
    ];
    match REMEDIES.iter().find(|(sign, _)| cause.contains(sign)) {
        Some((_, remedy)) => format!("{cause}; {remedy}"),
        None => with_name_meant(&cause).unwrap_or(cause),
    }
}

/// Serde lists all the names that it knows. Where one is near, that alone is more use.
fn with_name_meant(cause: &str) -> Option<String> {
    let (unknown, known) = cause.rsplit_once(", expected ").filter(|_| cause.starts_with("unknown "))?;
    let meant = closest(quoted(unknown).next()?, quoted(known))?;
    Some(format!("{unknown}; did you mean `{meant}`?"))
}

fn quoted(message: &str) -> impl Iterator<Item = &str> {
    message.split('`').skip(1).step_by(2)
}
