//! The two ways in which a stage fails as a whole. A single bad record is a `RecordError` instead.

use std::fmt::Display;

/// A setting that cannot work, found while building or checking a stage.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {message}")]
pub struct SettingError {
    /// Such as `directory` or `rules[0].pattern`.
    pub field: String,
    pub code: &'static str,
    /// The cause and the remedy.
    pub message: String,
}

impl SettingError {
    pub fn new(field: impl Into<String>, message: impl Display) -> Self {
        Self { field: field.into(), code: millrace_model::codes::BAD_VALUE, message: message.to_string() }
    }

    /// Gives it Data Collector's code for the same fault.
    #[must_use]
    pub fn with_code(self, code: &'static str) -> Self {
        Self { code, ..self }
    }

    /// Places it inside a setting (`rules`) or an entry (`[0]`).
    #[must_use]
    pub fn within(self, parent: &str) -> Self {
        let separator = if self.field.is_empty() || self.field.starts_with('[') { "" } else { "." };
        Self { field: format!("{parent}{separator}{}", self.field), ..self }
    }
}

/// A fault that ends the run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct StageError {
    pub code: &'static str,
    /// The cause and the remedy. It goes to the hub, so it must quote nothing from a record.
    pub message: String,
    /// Whatever may quote a record, such as a path made from one. It stays on the engine.
    pub detail: Option<String>,
}

impl StageError {
    /// The code for output that is no longer there, as when a successor has closed it.
    pub const TAKEN_OVER: &'static str = "taken_over";
    /// The code with which a [`Keeper`](crate::Keeper) finds that another engine has committed meanwhile.
    pub const OVERTAKEN: &'static str = "overtaken";

    pub fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string(), detail: None }
    }

    #[must_use]
    pub fn with_detail(self, detail: impl Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }
}

impl From<SettingError> for StageError {
    fn from(error: SettingError) -> Self {
        Self::new(error.code, error.message)
    }
}
