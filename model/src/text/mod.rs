//! The document as text: YAML for people and git, JSON for programs.

mod outline;
mod reading;
mod spelling;

use std::path::Path;

pub use outline::{Entry as OutlineEntry, Outline, Spot};
pub use reading::{TextError, read_yaml};
use serde_json::Value;
pub use spelling::{closest, did_you_mean};

use crate::{FORMAT, Pipeline};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    #[error("it is neither valid YAML nor valid JSON: {0}")]
    Syntax(TextError),
    #[error("it is not a pipeline: a Millrace pipeline starts with `format: {FORMAT}` and has a `name` and `stages`")]
    NotAPipeline,
    #[error("it does not say which format it is in; add the line `format: {FORMAT}`")]
    NoFormat,
    #[error("it is in format {0}, and this Millrace reads format {FORMAT}; upgrade Millrace to open it")]
    NewerFormat(u64),
    /// Of a value, which has no lines.
    #[error("it is not a well-formed pipeline: at `{path}`, {reason}")]
    Shape { path: String, reason: String },
    /// Of a text.
    #[error("it is not a well-formed pipeline: {0}")]
    Malformed(TextError),
}

impl DocumentError {
    /// Where the fault is in the text that was read.
    pub fn placed_in(&self, text: &str) -> TextError {
        match self {
            Self::Syntax(error) | Self::Malformed(error) => error.clone(),
            Self::Shape { path, reason } => reading::misshapen(text, path, reason),
            _ => TextError::at(text, "format", self.to_string()),
        }
    }

    /// As `path:line:column: message`, or `path: message` if no line is at fault.
    pub fn in_file(&self, path: impl AsRef<Path>) -> String {
        match self {
            Self::Syntax(error) | Self::Malformed(error) => error.in_file(path),
            _ => format!("{}: {self}", path.as_ref().display()),
        }
    }
}

impl Pipeline {
    /// Reads YAML or JSON. A pipeline that is only half drawn is read too.
    pub fn from_text(text: &str) -> Result<Self, DocumentError> {
        reading::refuse_conflict(text).map_err(DocumentError::Malformed)?;
        Self::from_value(reading::value_of(text).map_err(DocumentError::Syntax)?).map_err(|error| match error {
            DocumentError::Shape { .. } => DocumentError::Malformed(error.placed_in(text)),
            other => other,
        })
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
            reason: reading::with_remedy(error.inner().to_string()),
        })
    }

    pub fn to_yaml(&self) -> String {
        serde_saphyr::to_string(self).expect("a pipeline has only text keys and finite numbers")
    }
}
