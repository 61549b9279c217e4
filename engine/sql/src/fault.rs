//! Why a pipeline cannot be planned or run.

use std::fmt::Display;

use millrace_connect::Abandoned;
use millrace_model::Issue;
use millrace_stage::{RoundError, SettingError, StageError};

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug, Clone)]
pub struct Fault {
    pub stage: Option<String>,
    pub field: String,
    pub code: &'static str,
    pub message: String,
    pub cause: Cause,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// A setting, or the SQL that was made of it.
    Definition,
    MissingTable,
    /// An origin has nothing to read yet, not even the names of its columns.
    NoFiles,
    /// A value, which the message may quote. This says as much as can be said without it.
    Data(String),
    /// The back end is away or busy.
    Outage,
    /// Planning would need values that the user may not see.
    Hidden,
}

/// The classes of SQLSTATE that blame a statement or the rights to run it, and quote no row.
const OF_DEFINITION: [&str; 8] = ["02", "0A", "25", "28", "2B", "3D", "3F", "42"];
const OF_OUTAGE: [&str; 4] = ["08", "40", "53", "57P"];

impl Fault {
    pub fn at(field: impl Into<String>, message: impl Display) -> Self {
        SettingError::new(field, message).into()
    }

    pub fn outage(message: impl Display) -> Self {
        Self { code: "unreachable", cause: Cause::Outage, ..Self::at("", message) }
    }

    /// `system` would not run a statement.
    pub fn refusal(system: &str, state: Option<&str>, message: &str) -> Self {
        let is_in = |classes: &[&str]| state.is_some_and(|state| classes.iter().any(|it| state.starts_with(it)));
        let cause = match state {
            _ if is_in(&OF_DEFINITION) => Cause::Definition,
            _ if is_in(&OF_OUTAGE) => Cause::Outage,
            Some(state) => Cause::Data(format!("{system} failed on {}, with SQLSTATE {state}.", in_words(state))),
            None => Cause::Data(format!("{system} failed while it ran the query.")),
        };
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            code: "refused",
            cause,
            ..Self::at("", format_args!("{system} says: {}.", message.trim_end_matches('.')))
        }
    }

    #[must_use]
    pub fn caused_by(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    /// For a statement that was only analysed, and so has read no row.
    #[must_use]
    pub fn of_analysis(self) -> Self {
        if matches!(self.cause, Cause::Data(_)) { self.caused_by(Cause::Definition) } else { self }
    }

    /// Blames this setting, unless another is blamed already.
    #[must_use]
    pub fn or_at(self, field: &str) -> Self {
        if self.field.is_empty() && self.cause != Cause::Outage {
            Self { field: field.to_owned(), ..self }
        } else {
            self
        }
    }

    #[must_use]
    pub fn in_stage(self, id: &str) -> Self {
        Self { stage: self.stage.or_else(|| Some(id.to_owned())), ..self }
    }

    pub fn into_issue(self, may_quote_data: bool) -> Issue {
        let message = match self.cause {
            Cause::Data(summary) if !may_quote_data => summary,
            _ => self.message,
        };
        Issue {
            stage: self.stage,
            field: Some(self.field).filter(|it| !it.is_empty()),
            ..Issue::new(self.code, message)
        }
    }
}

impl From<SettingError> for Fault {
    fn from(SettingError { field, code, message }: SettingError) -> Self {
        Self { stage: None, field, code, message, cause: Cause::Definition }
    }
}

impl From<Fault> for SettingError {
    fn from(fault: Fault) -> Self {
        Self::new(fault.field, fault.message).with_code(fault.code)
    }
}

impl From<Abandoned> for Fault {
    fn from(abandoned: Abandoned) -> Self {
        Self::from(SettingError::from(abandoned)).caused_by(Cause::Outage)
    }
}

impl From<Fault> for RoundError {
    fn from(Fault { stage, code, message, cause, .. }: Fault) -> Self {
        let error = match &cause {
            Cause::Data(summary) => {
                let hint = "It may lie in an earlier stage, which a preview can show. The engine's own output has the details.";
                StageError::new(code, format!("{summary} {hint}")).with_detail(message)
            }
            _ => StageError::new(code, message),
        };
        Self { stage, error, may_pass: cause == Cause::Outage }
    }
}

fn in_words(state: &str) -> &'static str {
    match state {
        "22012" => "a division by zero",
        "22001" | "22003" => "a value that is too large for its type",
        "22007" | "22008" | "22018" | "22P02" => "a value that does not convert",
        "23502" => "a null where there may be none",
        "23505" => "a key that is there already",
        _ if state.starts_with("23") => "a constraint",
        _ => "the data",
    }
}
