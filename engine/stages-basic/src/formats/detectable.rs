//! A choice that a reader can leave to the data.

use millrace_model::{ChoiceOption, Kind};
use millrace_stage::form::Setting;
use millrace_stage::{Context, Json, SettingError};

const DETECT: &str = "detect";

/// Offers Detect, which reads as `None`, ahead of another choice's options.
#[derive(Debug, Clone, Copy)]
pub(super) struct Detectable<T>(pub Option<T>);

impl<T: Setting> Setting for Detectable<T> {
    fn kind() -> Kind {
        let mut kind = T::kind();
        if let Kind::Choice { options } = &mut kind {
            options.insert(0, ChoiceOption { value: DETECT.to_owned(), label: "Detect".to_owned() });
        }
        kind
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        (value != DETECT).then(|| T::read(value, kind, context)).transpose().map(Self)
    }
}
