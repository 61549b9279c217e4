//! What a drift rule remembers of the records that it has seen, and how the next one differs.

use std::cell::RefCell;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Context, Evaluated, Expression, fail};
use crate::{FieldPath, Map, Record, Value};

/// Paths that come from records could otherwise make it grow without end.
const MAX_TRACES: usize = 100;
/// How many names a description lists.
const NAMES_LISTED: usize = 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Drift {
    traces: RefCell<Vec<Trace>>,
    /// For a call that `&&` or `||` has skipped so far.
    #[serde(skip)]
    previous: Option<Record>,
    #[serde(skip)]
    changes: RefCell<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Aspect {
    Names,
    Order,
    Size,
    Type,
}

/// One aspect of one field.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Trace {
    aspect: Aspect,
    path: FieldPath,
    ignores_missing: bool,
    last: Option<Shape>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Shape {
    Missing,
    Names(Vec<String>),
    Size(usize),
    Type(String),
}

impl Drift {
    /// Evaluates a condition on the next record, which then becomes the one before.
    pub fn check(&mut self, condition: &Expression, record: Record) -> Evaluated<bool> {
        self.changes.get_mut().clear();
        let holds = condition.bool_in(Context::drift(&record, self));
        self.traces.get_mut().iter_mut().for_each(|trace| trace.follow(&record));
        self.previous = Some(record);
        holds
    }

    /// The record that was checked last, and in words how it differed.
    pub fn latest(&self) -> Option<(&Record, String)> {
        Some((self.previous.as_ref()?, self.changes.borrow().join(" ")))
    }

    pub(super) fn has_changed(
        &self,
        aspect: Aspect,
        path: &FieldPath,
        ignores_missing: bool,
        record: &Record,
    ) -> Evaluated<bool> {
        let mut traces = self.traces.borrow_mut();
        let is_same =
            |trace: &Trace| (trace.aspect, &trace.path, trace.ignores_missing) == (aspect, path, ignores_missing);
        let at = traces.iter().position(is_same).unwrap_or(traces.len());
        if at == MAX_TRACES {
            return fail(format!("A drift rule can follow {MAX_TRACES} fields at most"));
        }
        if at == traces.len() {
            let mut trace = Trace { aspect, path: path.clone(), ignores_missing, last: None };
            self.previous.iter().for_each(|previous| trace.follow(previous));
            traces.push(trace);
        }
        let trace = &traces[at];
        let (Some(now), Some(last)) = (trace.new_shape(record)?, &trace.last) else { return Ok(false) };
        self.changes.borrow_mut().push(trace.describe(last, &now));
        Ok(true)
    }
}

impl Trace {
    fn follow(&mut self, record: &Record) {
        if let Ok(Some(shape)) = self.new_shape(record) {
            self.last = Some(shape);
        }
    }

    /// The field's shape, unless that is as it was. Most records then allocate nothing.
    fn new_shape(&self, record: &Record) -> Evaluated<Option<Shape>> {
        let shape = match (self.aspect, record.get(&self.path).filter(|value| !value.is_null())) {
            (_, None) if self.ignores_missing => return Ok(None),
            (_, None) => Shape::Missing,
            (Aspect::Type, Some(value)) => match (&self.last, value.value_type().name()) {
                (Some(Shape::Type(last)), name) if last == name => return Ok(None),
                (_, name) => Shape::Type(name.to_owned()),
            },
            (Aspect::Size, Some(Value::List(items))) => Shape::Size(items.len()),
            (Aspect::Size, Some(Value::Map(map) | Value::ListMap(map))) => Shape::Size(map.len()),
            (_, Some(Value::Map(map) | Value::ListMap(map))) if self.has_names_of(map) => return Ok(None),
            (_, Some(Value::Map(map) | Value::ListMap(map))) => {
                Shape::Names(map.keys().map(ToString::to_string).collect())
            }
            (aspect, Some(other)) => {
                let wanted = if aspect == Aspect::Size { "a list or a map" } else { "a map" };
                return fail(format!("{} must be {wanted}, but its type is {}", self.path, other.value_type()));
            }
        };
        Ok(Some(shape).filter(|shape| self.last.as_ref() != Some(shape)))
    }

    fn has_names_of(&self, map: &Map) -> bool {
        let Some(Shape::Names(names)) = &self.last else { return false };
        let in_any_order = || self.aspect == Aspect::Names && names.iter().all(|name| map.get(name).is_some());
        names.len() == map.len() && (map.keys().zip(names).all(|(key, name)| key == name) || in_any_order())
    }

    fn describe(&self, last: &Shape, now: &Shape) -> String {
        let path = &self.path;
        match (self.aspect, last, now) {
            (_, _, Shape::Missing) => format!("{path} has gone missing."),
            (_, Shape::Missing, _) => format!("{path} was missing, and is now there."),
            (Aspect::Names, Shape::Names(last), Shape::Names(now)) => {
                let only_in = |these: &[String], those: &[String], verb: &str| {
                    let names: Vec<_> = these.iter().filter(|name| !those.contains(name)).cloned().collect();
                    (!names.is_empty()).then(|| format!("{verb} {}", Shape::Names(names)))
                };
                let parts: Vec<_> =
                    only_in(now, last, "gained").into_iter().chain(only_in(last, now, "lost")).collect();
                format!("The fields of {path} changed: it {}.", parts.join(" and "))
            }
            (Aspect::Names | Aspect::Order, ..) => {
                format!("The order of the fields of {path} changed from {last} to {now}.")
            }
            (Aspect::Size, ..) => format!("The size of {path} changed from {last} to {now}."),
            (Aspect::Type, ..) => format!("The type of {path} changed from {last} to {now}."),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("missing"),
            Self::Names(names) if names.len() > NAMES_LISTED => {
                write!(f, "[{} and {} more]", names[..NAMES_LISTED].join(", "), names.len() - NAMES_LISTED)
            }
            Self::Names(names) => write!(f, "[{}]", names.join(", ")),
            Self::Size(size) => size.fmt(f),
            Self::Type(name) => f.write_str(name),
        }
    }
}
