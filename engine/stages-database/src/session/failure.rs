//! What a database refuses, and how that is told.

use millrace_connect::Abandoned;
use millrace_stage::{SettingError, StageError};
use sqlx::mysql::MySqlDatabaseError;
use sqlx::postgres::PgDatabaseError;

/// Bad data, a constraint, a view's check, a trigger's exception, and a value too large for its index.
const DATA_STATES: [&str; 7] = ["21", "22", "23", "44", "45", "P0", "54000"];
/// MySQL gives these a general state: a cut value, a missing one, two bad ones and a failed check.
const MYSQL_DATA_ERRORS: [u16; 5] = [1265, 1364, 1366, 3140, 3819];

#[derive(Debug, Clone)]
pub struct Failure {
    /// The SQLSTATE, if it was the database that refused.
    pub state: Option<String>,
    /// It may quote a row or a statement.
    pub message: String,
    /// The run was stopped or halted meanwhile, and the session is of no more use.
    pub is_abandoned: bool,
    is_about_data: bool,
}

pub type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { state: None, message: message.to_string(), is_abandoned: false, is_about_data: false }
    }

    /// A refusal of our own, in the database's place.
    pub(crate) fn refusal(state: &str, message: impl ToString) -> Self {
        let is_about_data = DATA_STATES.iter().any(|class| state.starts_with(class));
        Self { state: Some(state.to_owned()), is_about_data, ..Self::new(message) }
    }

    /// Whether a row's values brought it about.
    pub fn is_about_data(&self) -> bool {
        self.is_about_data
    }

    /// Whether the statement is at fault, or its values, and not the server or the way to it.
    pub(crate) fn is_about_statement(&self) -> bool {
        self.is_about_data || self.is_in(&["42", "0A", "2B", "3F"])
    }

    pub(crate) fn is_in(&self, classes: &[impl AsRef<str>]) -> bool {
        self.state.as_ref().is_some_and(|state| classes.iter().any(|class| state.starts_with(class.as_ref())))
    }

    pub fn of_login(self) -> StageError {
        StageError::new("JDBC_00", format!("The database cannot be reached: {}.", self.message))
    }

    pub fn at(self, field: &str) -> SettingError {
        SettingError::new(field, format!("The database refused: {}.", self.message)).with_code("JDBC_34")
    }

    /// `what` has failed. A message about data quotes it, so that stays on the engine.
    pub fn ending_run(self, code: &'static str, what: &str) -> StageError {
        match self.is_about_data {
            true => self.ending_run_quietly(code, &format!("{what} on a value")),
            false => StageError::new(code, format!("{what}: {}.", self.message)),
        }
    }

    /// For a statement that holds a record's values, which any refusal may quote.
    pub(crate) fn ending_run_quietly(self, code: &'static str, what: &str) -> StageError {
        match &self.state {
            Some(state) => StageError::new(code, format!("{what}, with SQLSTATE {state}.")).with_detail(self.message),
            None => StageError::new(code, format!("{what}: {}.", self.message)),
        }
    }

    /// For an error record.
    pub(crate) fn described(&self) -> String {
        format!("[SQLState:{}] {}.", self.state.as_deref().unwrap_or_default(), self.message)
    }
}

impl From<Abandoned> for Failure {
    fn from(Abandoned: Abandoned) -> Self {
        Self { is_abandoned: true, ..Self::new("the wait was cut short") }
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        let refusal = match error {
            sqlx::Error::Database(refusal) => refusal,
            sqlx::Error::Io(cause) => return Self::new(cause),
            other => return Self::new(other.to_string().trim_end_matches('.')),
        };
        let (code, message) = (refusal.code().unwrap_or_default(), refusal.message().trim_end_matches('.'));
        if let Some(postgres) = refusal.try_downcast_ref::<PgDatabaseError>() {
            let parts: Vec<_> = [message].into_iter().chain(postgres.detail()).collect();
            return Self::refusal(&code, parts.join(". ").trim_end_matches('.'));
        }
        if let Some(mysql) = refusal.try_downcast_ref::<MySqlDatabaseError>() {
            let failure = Self::refusal(if code.is_empty() { "HY000" } else { &code }, message);
            let is_about_data = failure.is_about_data || MYSQL_DATA_ERRORS.contains(&mysql.number());
            return Self { is_about_data, ..failure };
        }
        // SQLite has result codes in place of states.
        let state = match code.parse::<u32>().map_or(0, |code| code & 0xff) {
            1 => "42000",
            18 | 20 => "22000",
            19 => "23000",
            _ => return Self::new(message),
        };
        Self::refusal(state, message)
    }
}
