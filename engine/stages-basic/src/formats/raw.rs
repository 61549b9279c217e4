//! Reading the raw input of a pipeline's test in an origin's data format.

use std::io::Cursor;

use millrace_record::RecordError;
use millrace_record::format::{BadInput, Damage};
use millrace_stage::{Context, Form, Output, Raw, SettingError, Settings};

use super::ReadFormat;

/// The codes that an origin gives to input which makes no record.
#[derive(Clone, Copy)]
pub enum BadInputCodes {
    /// Those of the format itself.
    Unchanged,
    Always(&'static str),
    OfFiles {
        too_long: &'static str,
        unreadable: &'static str,
    },
}

impl BadInputCodes {
    /// A [`millrace_stage::ParseRaw`] for an origin that has a [`ReadFormat`] among its settings.
    pub fn parse(
        self,
        raw: Raw,
        settings: &Settings,
        context: &Context,
        output: &mut Output,
    ) -> Result<(), SettingError> {
        let opener = ReadFormat::from_settings(settings, context)?.opener(context)?;
        for item in opener.open(Cursor::new(raw.bytes), None, raw.source) {
            match item.map_err(|bad| *bad) {
                _ if output.is_full() => break,
                Ok(record) => output.emit(record),
                Err(BadInput { record, error, damage }) => {
                    output.reject(record, RecordError::new(self.code(error.code, damage), error.message));
                }
            }
        }
        Ok(())
    }

    fn code(self, own: &'static str, damage: Damage) -> &'static str {
        match (self, damage) {
            (Self::Always(code), _)
            | (Self::OfFiles { too_long: code, .. }, Damage::TooLong)
            | (Self::OfFiles { unreadable: code, .. }, Damage::Unreadable) => code,
            _ => own,
        }
    }
}
