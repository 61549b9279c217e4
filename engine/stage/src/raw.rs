//! Input that a pipeline's test gives to an origin, in place of what that would fetch.

use std::sync::Arc;

use millrace_record::Source;

use crate::{Context, Output, SettingError, Settings};

/// The content of one file, request or message.
pub struct Raw {
    pub bytes: Vec<u8>,
    pub source: Arc<Source>,
}

/// Makes the records and the errors that an origin would make. The settings have their defaults filled in, and it
/// reads only those that are about the data: there may be no connection and no secret.
pub type ParseRaw = fn(Raw, &Settings, &Context, &mut Output) -> Result<(), SettingError>;
