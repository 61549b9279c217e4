//! Why a call failed.

use std::fmt::{self, Display};

use millrace_connect::Abandoned;
use millrace_stage::{Json, SettingError, StageError};

const LACKS_PRIVILEGE: &str = "42501";

#[derive(Debug, Clone)]
pub enum Error {
    Abandoned,
    /// A setting is at fault, or the login was refused.
    Setting(SettingError),
    /// No answer came that could be understood. The clause says why, and quotes nothing.
    Unreachable(String),
    /// The session has expired or was closed, and all that it held is gone.
    SessionLost,
    /// Snowflake would not run a statement. The message may quote its text or a row.
    Refused {
        code: String,
        state: String,
        message: String,
    },
}

impl Error {
    pub(super) fn refusal(answer: &Json) -> Self {
        let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
        Self::Refused {
            code: text(&answer["code"]),
            state: text(&answer["data"]["sqlState"]),
            message: text(&answer["message"]),
        }
    }

    pub(super) fn garbled(what: &str) -> Self {
        Self::Unreachable(format!("its answer has {what} that cannot be read"))
    }

    /// Snowflake does not tell an object that is missing from one that the role may not see.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { code, .. } if matches!(code.as_str(), "002003" | "002043"))
    }

    /// Whether a value was to blame. A statement that cannot be compiled may have the same state, but a lower code.
    pub fn is_of_data(&self) -> bool {
        let Self::Refused { code, state, .. } = self else { return false };
        code.starts_with("100") && matches!(state.get(..2), Some("22" | "23"))
    }

    /// Whether the statement itself was to blame, and not the role, the warehouse, a limit or the service.
    pub fn is_of_statement(&self) -> bool {
        let Self::Refused { state, .. } = self else { return false };
        state != LACKS_PRIVILEGE
            && !matches!(state.get(..2), None | Some("08" | "28" | "40" | "53" | "57" | "58" | "XX"))
    }

    /// For a statement that holds nothing of a record, and was about the setting `field`.
    pub fn at(self, field: &str) -> SettingError {
        match self {
            Self::Abandoned => Abandoned.into(),
            Self::Setting(error) => error,
            Self::Refused { .. } => SettingError::new(field, &self).with_code("snowflake_refused"),
            _ => SettingError::new("account", &self).with_code("snowflake_unreachable"),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Abandoned => f.write_str("The wait for Snowflake was cut short."),
            Self::Setting(error) => f.write_str(&error.message),
            Self::Unreachable(cause) => write!(f, "Snowflake cannot be reached: {cause}."),
            Self::SessionLost => f.write_str("The session with Snowflake has ended."),
            Self::Refused { message, .. } => write!(f, "Snowflake says: {}", message.replace('\n', " ")),
        }
    }
}

impl std::error::Error for Error {}

impl From<Abandoned> for Error {
    fn from(Abandoned: Abandoned) -> Self {
        Self::Abandoned
    }
}

impl From<Error> for StageError {
    fn from(error: Error) -> Self {
        let Error::Refused { code, state, .. } = &error else { return error.at("").into() };
        let hint = match code.as_str() {
            "000606" => " The session has no warehouse that it can use.",
            "002003" | "002043" => " Something does not exist, or the role may not use it.",
            "003001" => " The role lacks a privilege.",
            _ => "",
        };
        let message = format!("Snowflake refused a statement with error {code}, SQL state {state}.{hint}");
        Self::new("snowflake_refused", message).with_detail(error)
    }
}
