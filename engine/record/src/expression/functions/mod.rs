//! The functions. Each is declared once, and its declaration gives the catalog, the manual and the code.

/// Declares a module's `FUNCTIONS`, grouped by what they [`Needs`]. A doc comment is the summary that users read.
/// A parameter's type is a function of [`read`], and a body gives anything that is an [`Output`].
macro_rules! functions {
    ($frame:ident; $($needs:ident {$(
        $(#[doc = $summary:literal])+
        $name:literal($($parameter:ident: $kind:ident),*) => $body:expr;
    )*})*) => {
        pub(super) const FUNCTIONS: &[super::Function] = &[$($(super::Function {
            name: $name,
            summary: concat!($($summary),+),
            needs: super::Needs::$needs,
            parameters: &[$(super::Parameter { name: stringify!($parameter), prepare: functions!(@prepare $kind) }),*],
            body: |arguments, $frame| {
                let ([$($parameter),*], _) = (arguments, $frame) else { unreachable!("the compiler counts arguments") };
                $(let $parameter = super::read::$kind($parameter, $frame)?;)*
                Ok(super::Output::output($body))
            },
        }),*),*];
    };
    (@prepare path) => { Some(super::read::prepare_path) };
    (@prepare regex) => { Some(super::read::prepare_regex) };
    (@prepare date_pattern) => { Some(super::read::prepare_date_pattern) };
    (@prepare zone) => { Some(super::read::prepare_zone) };
    (@prepare avro_schema) => { Some(super::read::prepare_avro_schema) };
    (@prepare $other:ident) => { None };
}

mod aggregate;
mod avro;
mod collection;
mod encoding;
mod field;
mod file;
mod math;
mod read;
mod record;
mod resource;
mod rule;
mod run;
mod text;
mod time;

use std::borrow::Cow;

use millrace_model::{FunctionDefinition, Scope};

use super::operation::Operation;
use super::{Evaluated, Frame, Outcome};
use crate::{FieldPath, Value};

const GROUPS: &[&[Function]] = &[
    record::FUNCTIONS,
    text::FUNCTIONS,
    encoding::FUNCTIONS,
    time::FUNCTIONS,
    math::FUNCTIONS,
    collection::FUNCTIONS,
    file::FUNCTIONS,
    field::FUNCTIONS,
    aggregate::FUNCTIONS,
    avro::FUNCTIONS,
    run::FUNCTIONS,
    resource::FUNCTIONS,
    rule::FUNCTIONS,
];

/// Data Collector's other functions. `sdc:authToken` must stay here: no pipeline may read its engine's token.
const UNSUPPORTED: &str = "credential:getWithOptions offset:column offset:commit offset:get \
    sdc:authToken unit:milliseconds unit:toMilliseconds vault:read vault:readWithDelay";

pub fn functions() -> Vec<FunctionDefinition> {
    let definitions = all().map(|function| FunctionDefinition {
        name: function.name.to_owned(),
        parameters: function.parameters.iter().map(|parameter| parameter.name.to_owned()).collect(),
        summary: function.summary.trim().to_owned(),
        scope: function.needs.scope(),
    });
    definitions.collect()
}

pub fn unsupported_functions() -> Vec<String> {
    UNSUPPORTED.split(' ').map(str::to_owned).collect()
}

pub(super) fn named(name: &str) -> Result<&'static Function, String> {
    all().find(|function| function.name == name).ok_or_else(|| {
        match all().find(|function| function.name.eq_ignore_ascii_case(name)) {
            Some(similar) => format!("There is no function named {name}. Write {}", similar.name),
            None if UNSUPPORTED.split(' ').any(|known| known == name) => format!("Millrace does not support {name}"),
            None => format!("There is no function named {name}"),
        }
    })
}

fn all() -> impl Iterator<Item = &'static Function> {
    GROUPS.iter().copied().flatten()
}

#[derive(Debug)]
pub(super) struct Function {
    pub name: &'static str,
    summary: &'static str,
    pub needs: Needs,
    pub parameters: &'static [Parameter],
    pub body: for<'a> fn(&'a [Argument], &Frame<'a>) -> Outcome<'a>,
}

/// What a function reads beside its arguments and the environment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Needs {
    Nothing,
    /// The clock or random numbers.
    Chance,
    Record,
    Field,
    /// The fields of an aggregation.
    Mapped,
    /// The time of a path template.
    Time,
    /// The figure that a metric rule watches.
    Metric,
    /// The records that a drift rule has seen.
    Drift,
    /// What raised an alert.
    Alert,
}

impl Needs {
    pub fn scope(self) -> Scope {
        match self {
            Needs::Nothing | Needs::Chance => Scope::Start,
            Needs::Record => Scope::Record,
            Needs::Field => Scope::Field,
            Needs::Mapped => Scope::Aggregation,
            Needs::Time => Scope::PathTemplate,
            Needs::Metric => Scope::Metric,
            Needs::Drift => Scope::Drift,
            Needs::Alert => Scope::Alert,
        }
    }
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub name: &'static str,
    /// Compiles an argument that is constant text, ahead of the first record.
    pub prepare: Option<fn(&str) -> Evaluated<read::Prepared>>,
}

#[derive(Debug)]
pub(super) struct Argument {
    pub operation: Operation,
    pub prepared: Option<read::Prepared>,
}

impl Argument {
    pub fn constant_path(&self) -> Option<&FieldPath> {
        match &self.prepared {
            Some(read::Prepared::Path(path)) => Some(path),
            _ => None,
        }
    }
}

trait Output<'a> {
    fn output(self) -> Cow<'a, Value>;
}

impl<'a, T> Output<'a> for T
where
    Value: From<T>,
{
    fn output(self) -> Cow<'a, Value> {
        Cow::Owned(self.into())
    }
}

impl<'a> Output<'a> for Cow<'a, Value> {
    fn output(self) -> Cow<'a, Value> {
        self
    }
}

/// A field of the record, not copied; null if there is none.
fn borrowed(field: Option<&Value>) -> Cow<'_, Value> {
    Cow::Borrowed(field.unwrap_or(&Value::NULL))
}

/// A length or an index as Java gives it, with -1 for none.
fn integer(count: Option<usize>) -> i32 {
    count.map_or(-1, |count| i32::try_from(count).unwrap_or(i32::MAX))
}
