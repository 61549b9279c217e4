//! A fault of a service, which validation blames on a setting and a run fails with.

use std::fmt::Display;

use millrace_connect::Abandoned;
use millrace_stage::{SettingError, StageError};

#[derive(Debug)]
pub struct Trouble {
    error: SettingError,
    /// The service's own words, where they may quote a record.
    detail: Option<String>,
}

impl Trouble {
    pub fn new(field: &str, code: &'static str, message: impl Display) -> Self {
        SettingError::new(field, message).with_code(code).into()
    }

    #[must_use]
    pub fn with_detail(self, detail: impl Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }

    pub fn field(&self) -> &str {
        &self.error.field
    }
}

impl From<SettingError> for Trouble {
    fn from(error: SettingError) -> Self {
        Self { error, detail: None }
    }
}

impl From<Abandoned> for Trouble {
    fn from(abandoned: Abandoned) -> Self {
        SettingError::from(abandoned).into()
    }
}

/// No record has been sent by the time that settings are checked, so the detail can be told.
impl From<Trouble> for SettingError {
    fn from(Trouble { error, detail }: Trouble) -> Self {
        match detail {
            Some(detail) => Self { message: format!("{} It said: {detail}", error.message), ..error },
            None => error,
        }
    }
}

impl From<Trouble> for StageError {
    fn from(Trouble { error, detail }: Trouble) -> Self {
        Self { detail, ..error.into() }
    }
}
