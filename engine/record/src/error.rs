//! Why one record could not be read, processed or written.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{code} - {message}")]
pub struct RecordError {
    /// Data Collector's code, because pipelines route on it.
    pub code: &'static str,
    /// May quote the record's values, so it must stay on the engine.
    pub message: String,
}

impl RecordError {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        RecordError { code, message: message.into() }
    }
}
