//! The document as text: YAML for people and git, JSON for programs.

use serde_json::Value;

use crate::{FORMAT, Pipeline};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    #[error("it is neither valid YAML nor valid JSON: {0}")]
    Syntax(String),
    #[error("it is not a pipeline: a Millrace pipeline starts with `format: {FORMAT}` and has a `name` and `stages`")]
    NotAPipeline,
    #[error("it does not say which format it is in; add the line `format: {FORMAT}`")]
    NoFormat,
    #[error("it is in format {0}, and this Millrace reads format {FORMAT}; upgrade Millrace to open it")]
    NewerFormat(u64),
    #[error("it is not a well-formed pipeline: at `{path}`, {reason}")]
    Shape { path: String, reason: String },
}

impl Pipeline {
    /// Reads YAML or JSON. A pipeline that is only half drawn is read too.
    pub fn from_text(text: &str) -> Result<Self, DocumentError> {
        Self::from_value(text_value(text).map_err(|error| DocumentError::Syntax(with_remedy(&error)))?)
    }

    pub fn from_value(value: Value) -> Result<Self, DocumentError> {
        match value.get("format").and_then(Value::as_u64) {
            None if value.get("name").is_some() && value.get("stages").is_some() => {
                return Err(DocumentError::NoFormat);
            }
            None | Some(0) => return Err(DocumentError::NotAPipeline),
            Some(format) if format > u64::from(FORMAT) => return Err(DocumentError::NewerFormat(format)),
            Some(_) => {}
        }
        serde_path_to_error::deserialize(value).map_err(|error| DocumentError::Shape {
            path: error.path().to_string(),
            reason: with_remedy(error.inner()),
        })
    }

    pub fn to_yaml(&self) -> String {
        serde_saphyr::to_string(self).expect("a pipeline has only text keys and finite numbers")
    }
}

/// Reads another kind of document from YAML or JSON, as a pipeline is read. The error says where and what is wrong.
pub fn read_text<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    let value = text_value(text).map_err(|error| with_remedy(&error))?;
    serde_path_to_error::deserialize(value)
        .map_err(|error| format!("at `{}`, {}", error.path(), with_remedy(error.inner())))
}

/// What a YAML or JSON text holds.
pub(crate) fn text_value(text: &str) -> Result<Value, Box<serde_saphyr::Error>> {
    let text = text.trim_start_matches('\u{feff}');
    // `no` and `007` stay text. No snippet is quoted, since the line at fault may hold a password.
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true, allow_numeric_underscores: false, with_snippet: false };
    serde_json::from_str(text).or_else(|_| serde_saphyr::from_str_with_options(text, options).map_err(Box::new))
}

/// The parsers name the cause. For the slips that are commonest in a hand-written file, this adds what to do.
pub(crate) fn with_remedy(error: &impl std::fmt::Display) -> String {
    const REMEDIES: [(&str, &str); 4] = [
        ("unknown anchor", "put a value that starts with `*` in quotes"),
        ("mapping values are not allowed", "put a value that holds `: ` in quotes, and check the indentation"),
        ("expected a sequence", "write a list, even of one, as `[a, b]`"),
        ("tabs disallowed", "indent with spaces"),
    ];
    let cause = error.to_string();
    match REMEDIES.iter().find(|(sign, _)| cause.contains(sign)) {
        Some((_, remedy)) => format!("{cause}; {remedy}"),
        None => cause,
    }
}
