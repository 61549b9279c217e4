//! What a worker tells the engine.

use millrace_record::RecordError;
use millrace_stage::{Output, SettingError, StageError};
use serde::Deserialize;

use crate::journal::Level;
use crate::program::{Language, MAIN, Program};
use crate::wire::{Reader, Written};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Report {
    /// The order is carried out, and this is what the script wrote.
    Done(Vec<Item>),
    Failed(Failure),
    /// An origin's script waits to be told whether this was taken. `commitOffset` sends no list of items.
    Batch {
        entity: String,
        offset: Option<String>,
        items: Option<Vec<Item>>,
    },
    /// The script waits to be told of a field.
    Field {
        record: Written,
        path: String,
    },
    Log(Level, String),
    /// Not the worker's own words, but why there will be no more of them.
    #[serde(skip)]
    Broken(String),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Item {
    Output(Written),
    Event(Written),
    /// The script sent it to error, with this reason.
    Error(Written, String),
    /// The script failed on it.
    Failed(Written, Failure),
}

#[derive(Debug, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    /// The setting that holds the script at fault, and the line in it.
    pub place: Option<(String, u32)>,
    /// The name of the exception's type.
    pub kind: String,
    /// It may quote a record.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Script,
    /// The text names a module or a class.
    Missing,
    Memory,
}

impl Item {
    pub fn hand_on(&self, reader: &Reader<'_>, output: &mut Output) {
        let (Self::Output(written) | Self::Event(written) | Self::Error(written, _) | Self::Failed(written, _)) = self;
        let error = |code, message: String| RecordError::new(code, reader.program.journal.tidy(&message));
        match (self, reader.record(written)) {
            (Self::Error(_, reason), (record, _)) => {
                output.reject(record, error("SCRIPTING_04", format!("Script sent record to error: {reason}")));
            }
            (Self::Failed(_, failure), (record, _)) => {
                let message = format!("Script error while processing record: {}", failure.in_full());
                output.reject(record, error("SCRIPTING_05", message));
            }
            (_, (record, Some(fault))) => output.reject(record, fault),
            (Self::Output(_), (record, None)) => output.emit(record),
            (Self::Event(_), (record, None)) => output.emit_event(record),
        }
    }
}

impl Failure {
    /// As in " at line 3 of the init script", or nothing.
    pub fn at_line(&self) -> String {
        match &self.place {
            Some((field, line)) if field == MAIN => format!(" at line {line}"),
            Some((field, line)) => format!(" at line {line} of the {}", field.replace('_', " ")),
            None => String::new(),
        }
    }

    pub fn in_full(&self) -> String {
        format!("{}{}: {}", self.kind, self.at_line(), self.text)
    }

    /// For a script that has run. What it said stays on the engine.
    pub fn of_run(&self, code: &'static str, program: &Program) -> StageError {
        let message =
            self.remedy(program).unwrap_or_else(|| format!("The script failed{} with {}.", self.at_line(), self.kind));
        let code = if self.cause == Cause::Memory { "script_memory" } else { code };
        StageError::new(code, program.journal.tidy(&message)).with_detail(program.journal.tidy(&self.in_full()))
    }

    /// For a script that does not compile.
    pub fn of_setting(&self, program: &Program) -> SettingError {
        let field = self.place.as_ref().map_or(MAIN, |(field, _)| field);
        let message =
            self.remedy(program).unwrap_or_else(|| format!("The script does not compile. {}", self.in_full()));
        SettingError::new(field, program.journal.tidy(&message)).with_code("SCRIPTING_03")
    }

    fn remedy(&self, program: &Program) -> Option<String> {
        let (at_line, name) = (self.at_line(), &self.text);
        let (thing, remedy) = match program.language {
            Language::JavaScript => ("file", "Upload it as an external library of the stage"),
            Language::Python => ("module", "Upload it as an external library, or install it for the engine's Python"),
            Language::Groovy => ("class", "Upload the jar that has it as an external library of the stage"),
        };
        match self.cause {
            Cause::Script => None,
            Cause::Missing => {
                Some(format!("The script needs the {thing} {name}{at_line}, which this engine lacks. {remedy}."))
            }
            Cause::Memory => {
                let limit = program.provisions.memory_limit_mb;
                Some(format!("The script passed its memory limit of {limit} MB{at_line}. Raise that, or keep less."))
            }
        }
    }
}
