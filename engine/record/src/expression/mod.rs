//! Evaluates expressions. Each is compiled once: functions are resolved, what is constant is folded, and constant
//! paths, regular expressions and date patterns are prepared.

mod arithmetic;
mod coerce;
mod compare;
mod compile;
mod drift;
mod environment;
mod functions;
mod operation;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;
pub use compile::constants;
use compile::{Compiler, Reads};
pub use drift::Drift;
use environment::Frame;
pub use environment::{Context, Environment, Facts, Job};
pub use functions::{functions, unsupported_functions};
use millrace_model::Scope;
use operation::Operation;

use crate::{Record, Value, java};

/// Cheap to clone, and safe to share between threads.
#[derive(Debug, Clone)]
pub struct Expression(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    text: String,
    operation: Operation,
    reads: Reads,
    environment: Environment,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct CompileError {
    /// In bytes of the expression's text.
    pub span: Range<usize>,
    pub message: String,
}

/// The message may quote the record's values.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EvaluationError(String);

impl From<java::Error> for EvaluationError {
    fn from(error: java::Error) -> Self {
        EvaluationError(error.to_string())
    }
}

type Evaluated<T> = Result<T, EvaluationError>;
/// Borrowed from the record or the expression wherever it can be.
type Outcome<'a> = Evaluated<Cow<'a, Value>>;

fn as_field(result: Cow<Value>) -> Value {
    match result {
        Cow::Borrowed(Value::Map(map)) => Value::ListMap(map.clone()),
        _ if result.is_null() => Value::NULL,
        _ => result.as_millis().map_or_else(|| result.into_owned(), Value::DateTime),
    }
}

fn fail<T>(message: impl Into<String>) -> Evaluated<T> {
    Err(EvaluationError(message.into()))
}

impl Expression {
    pub fn compile(text: &str, environment: &Environment, scope: Scope) -> Result<Expression, CompileError> {
        let mut compiler = Compiler::new(environment, scope);
        let operation = compiler.template(text)?;
        let (text, reads, environment) = (text.to_owned(), compiler.reads, environment.clone());
        Ok(Expression(Arc::new(Compiled { text, operation, reads, environment })))
    }

    /// As it was written.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn depends_on_record(&self) -> bool {
        self.0.reads.record
    }

    /// Whether it uses the time of [`Context::at`].
    pub fn depends_on_time(&self) -> bool {
        self.0.reads.time
    }

    /// Whether it uses the clock or chance, and so may give another result each time.
    pub fn varies(&self) -> bool {
        self.0.reads.varying
    }

    /// The value as a field takes it: null is [`Value::NULL`], any date a DATETIME, and a copied map a LIST_MAP.
    pub fn evaluate(&self, record: &Record) -> Result<Value, EvaluationError> {
        self.evaluate_in(Context::record(record))
    }

    /// Null is false, and text is true only if it spells `true`.
    pub fn evaluate_bool(&self, record: &Record) -> Result<bool, EvaluationError> {
        self.bool_in(Context::record(record))
    }

    /// Null is blank.
    pub fn evaluate_text(&self, record: &Record) -> Result<CompactString, EvaluationError> {
        self.text_in(Context::record(record))
    }

    #[inline]
    pub fn evaluate_in(&self, context: Context) -> Result<Value, EvaluationError> {
        match self.0.operation.evaluate(&self.frame(context))? {
            Cow::Owned(value @ (Value::String(_) | Value::Double(_) | Value::Long(_) | Value::Boolean(_))) => Ok(value),
            other => Ok(as_field(other)),
        }
    }

    pub fn bool_in(&self, context: Context) -> Result<bool, EvaluationError> {
        self.0.operation.holds(&self.frame(context))
    }

    pub fn text_in(&self, context: Context) -> Result<CompactString, EvaluationError> {
        Ok(self.0.operation.text(&self.frame(context))?.into())
    }

    fn frame<'a>(&'a self, context: Context<'a>) -> Frame<'a> {
        Frame { environment: &self.0.environment, context }
    }
}
