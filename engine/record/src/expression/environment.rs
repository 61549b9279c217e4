//! What an expression can see: the facts of its run, and what it is evaluated on.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_model::Parameters;

use super::{Drift, Evaluated, fail};
use crate::java::Moment;
use crate::{FieldPath, Record, Value};

/// What stays the same for a whole run. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Environment {
    /// A value may itself hold expressions.
    pub parameters: Arc<Parameters>,
    pub facts: Arc<Facts>,
    /// For the functions that take no zone.
    pub time_zone: TimeZone,
    /// Bend data as Data Collector does, rather than fail: whole numbers wrap, and impossible dates roll over.
    pub lenient: bool,
}

impl Default for Environment {
    fn default() -> Self {
        Environment { parameters: Arc::default(), facts: Arc::default(), time_zone: TimeZone::UTC, lenient: false }
    }
}

/// What the `pipeline:`, `job:`, `sdc:` and `runtime:` functions tell. Text that is left empty is `UNDEFINED`.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub pipeline_id: String,
    pub pipeline_title: String,
    pub pipeline_version: String,
    pub user: String,
    /// Milliseconds since the epoch.
    pub start_time: i64,
    pub job: Option<Job>,
    pub engine_id: String,
    pub host_name: String,
    /// The only folder that expressions can read.
    pub resources_dir: Option<PathBuf>,
}

#[derive(Debug, Clone, Default)]
pub struct Job {
    pub id: String,
    pub name: String,
    pub user: String,
    /// Milliseconds since the epoch.
    pub start_time: i64,
}

/// What one evaluation is about. There is a constructor for each [`millrace_model::Scope`].
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub(super) record: Option<&'a Record>,
    field: Option<&'a FieldPath>,
    time: Option<(i64, &'a TimeZone)>,
    extra: Extra<'a>,
}

/// What only one scope has.
#[derive(Debug, Clone, Copy)]
enum Extra<'a> {
    None,
    Mapped(&'a Value, &'a [FieldPath]),
    /// What a rule has found.
    Finding(&'a Value),
    Drift(&'a Drift),
}

impl<'a> Context<'a> {
    pub fn start() -> Self {
        Context { record: None, field: None, time: None, extra: Extra::None }
    }

    pub fn record(record: &'a Record) -> Self {
        Context { record: Some(record), ..Context::start() }
    }

    pub fn field(record: &'a Record, path: &'a FieldPath) -> Self {
        Context { field: Some(path), ..Context::record(record) }
    }

    /// `fields` is a list, and `paths` tells where each of its items came from.
    pub fn aggregation(record: &'a Record, fields: &'a Value, paths: &'a [FieldPath]) -> Self {
        Context { extra: Extra::Mapped(fields, paths), ..Context::record(record) }
    }

    pub fn metric(value: &'a Value) -> Self {
        Context { extra: Extra::Finding(value), ..Context::start() }
    }

    /// `info` is what `alert:info()` gives.
    pub fn alert(record: &'a Record, info: &'a Value) -> Self {
        Context { extra: Extra::Finding(info), ..Context::record(record) }
    }

    /// See [`Drift::check`].
    pub(super) fn drift(record: &'a Record, drift: &'a Drift) -> Self {
        Context { extra: Extra::Drift(drift), ..Context::record(record) }
    }

    /// Adds the time of a path template, in milliseconds since the epoch.
    pub fn at(self, millis: i64, zone: &'a TimeZone) -> Self {
        Context { time: Some((millis, zone)), ..self }
    }
}

/// All that a running operation can see.
pub(super) struct Frame<'a> {
    pub environment: &'a Environment,
    pub context: Context<'a>,
}

impl<'a> Frame<'a> {
    pub fn record(&self) -> Evaluated<&'a Record> {
        self.context.record.map_or_else(|| fail("There is no record here"), Ok)
    }

    pub fn field_path(&self) -> Evaluated<&'a FieldPath> {
        self.context.field.map_or_else(|| fail("There is no field here"), Ok)
    }

    pub fn field(&self) -> Evaluated<Option<&'a Value>> {
        Ok(self.record()?.get(self.field_path()?))
    }

    pub fn mapped(&self) -> Evaluated<(&'a Value, &'a [FieldPath])> {
        let Extra::Mapped(fields, paths) = self.context.extra else { return fail("There are no mapped fields here") };
        Ok((fields, paths))
    }

    pub fn finding(&self) -> Evaluated<&'a Value> {
        let Extra::Finding(value) = self.context.extra else { return fail("There is no rule here") };
        Ok(value)
    }

    pub fn drift(&self) -> Evaluated<&'a Drift> {
        let Extra::Drift(drift) = self.context.extra else { return fail("There is no drift rule here") };
        Ok(drift)
    }

    pub fn time(&self) -> Evaluated<Moment> {
        self.context.time.map_or_else(|| fail("There is no time here"), |(millis, zone)| Ok(Moment::at(millis, zone)))
    }

    pub fn zone(&self) -> &'a TimeZone {
        &self.environment.time_zone
    }

    /// `exact` if there is one, else `wrapped` where that is allowed.
    pub fn or_wrapped<T>(&self, exact: Option<T>, wrapped: T) -> Evaluated<T> {
        match exact {
            Some(exact) => Ok(exact),
            None if self.environment.lenient => Ok(wrapped),
            None => fail("A whole number is too large for its type. Convert it to DECIMAL or DOUBLE first"),
        }
    }
}
