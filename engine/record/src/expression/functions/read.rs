//! The types of parameters. Each evaluates an argument and converts it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use apache_avro::Schema;
use jiff::tz::TimeZone;

use super::Argument;
use crate::expression::coerce::{self, Text};
use crate::expression::operation::Operation;
use crate::expression::{Evaluated, EvaluationError, Frame, Outcome, fail};
use crate::java::{self, Charset, DatePattern, Regex};
use crate::{FieldPath, Value};

/// How many regular expressions that came from records each thread keeps compiled.
const CACHED_REGEXES: usize = 64;

#[derive(Debug)]
pub(in crate::expression) enum Prepared {
    Path(FieldPath),
    Regex(Regex),
    DatePattern(DatePattern),
    Zone(TimeZone),
    AvroSchema(Box<Schema>),
}

/// A date pattern or a zone, which may be blank or wrong. The functions differ in what they do then.
pub(super) type Unchecked<'a, T> = Result<Option<Cow<'a, T>>, java::Error>;

pub(super) fn prepare_path(text: &str) -> Evaluated<Prepared> {
    parse_path(text).map(Prepared::Path)
}

pub(super) fn prepare_regex(text: &str) -> Evaluated<Prepared> {
    Ok(Prepared::Regex(Regex::compile(text)?))
}

pub(super) fn prepare_date_pattern(text: &str) -> Evaluated<Prepared> {
    Ok(Prepared::DatePattern(DatePattern::compile(text)?))
}

pub(super) fn prepare_zone(text: &str) -> Evaluated<Prepared> {
    Ok(Prepared::Zone(java::time_zone(text)?))
}

pub(super) fn prepare_avro_schema(text: &str) -> Evaluated<Prepared> {
    Ok(Prepared::AvroSchema(parse_avro_schema(text)?.into()))
}

fn parse_avro_schema(text: &str) -> Evaluated<Schema> {
    Schema::parse_str(text).or_else(|error| fail(format!("This is not an Avro schema: {error}")))
}

fn parse_path(text: &str) -> Evaluated<FieldPath> {
    FieldPath::parse(text).map_err(|error| EvaluationError(error.to_string()))
}

#[inline]
pub(super) fn path<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Cow<'a, FieldPath>> {
    match &argument.prepared {
        Some(Prepared::Path(path)) => Ok(Cow::Borrowed(path)),
        _ => parse_path(&text(argument, frame)?).map(Cow::Owned),
    }
}

pub(super) fn regex<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Cow<'a, Regex>> {
    thread_local!(static CACHE: RefCell<HashMap<String, Regex>> = RefCell::default());
    if let Some(Prepared::Regex(regex)) = &argument.prepared {
        return Ok(Cow::Borrowed(regex));
    }
    let pattern = text(argument, frame)?;
    CACHE.with_borrow_mut(|cache| {
        if !cache.contains_key(&*pattern) {
            if cache.len() == CACHED_REGEXES {
                cache.clear();
            }
            cache.insert(pattern.to_string(), Regex::compile(&pattern)?);
        }
        Ok(Cow::Owned(cache[&*pattern].clone()))
    })
}

pub(super) fn date_pattern<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Unchecked<'a, DatePattern>> {
    match &argument.prepared {
        Some(Prepared::DatePattern(pattern)) => Ok(Ok(Some(Cow::Borrowed(pattern)))),
        _ => Ok(unless_blank(&text(argument, frame)?, DatePattern::compile)),
    }
}

pub(super) fn zone<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Unchecked<'a, TimeZone>> {
    match &argument.prepared {
        Some(Prepared::Zone(zone)) => Ok(Ok(Some(Cow::Borrowed(zone)))),
        _ => Ok(unless_blank(&text(argument, frame)?, java::time_zone)),
    }
}

pub(super) fn avro_schema<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Cow<'a, Schema>> {
    match &argument.prepared {
        Some(Prepared::AvroSchema(schema)) => Ok(Cow::Borrowed(schema)),
        _ => parse_avro_schema(&text(argument, frame)?).map(Cow::Owned),
    }
}

fn unless_blank<'a, T: Clone>(text: &str, compile: fn(&str) -> Result<T, java::Error>) -> Unchecked<'a, T> {
    (!text.is_empty()).then(|| compile(text).map(Cow::Owned)).transpose()
}

#[inline]
pub(super) fn any<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Outcome<'a> {
    argument.operation.evaluate(frame)
}

#[inline(always)]
pub(super) fn text<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Text<'a>> {
    argument.operation.text(frame)
}

pub(super) fn charset<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Charset> {
    Ok(Charset::named(&text(argument, frame)?)?)
}

pub(super) fn boolean<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<bool> {
    argument.operation.holds(frame)
}

#[inline]
pub(super) fn long<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<i64> {
    match argument.operation {
        Operation::Constant(Value::Long(number)) => Ok(number),
        _ => coerce::long(&*any(argument, frame)?, frame),
    }
}

/// A whole number that is not negative.
#[inline(always)]
pub(super) fn count<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<usize> {
    match argument.operation {
        Operation::Constant(Value::Long(number @ 0..=0xFFFF_FFFF)) => Ok(number as usize),
        _ => computed_count(argument, frame),
    }
}

fn computed_count<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<usize> {
    let number = long(argument, frame)?;
    usize::try_from(number).or_else(|_| coerce::mismatch("0 or more", &number.into()))
}

/// In milliseconds since the epoch; `None` for null.
pub(super) fn date<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<Option<i64>> {
    let value = any(argument, frame)?;
    match value.as_millis() {
        None if !is_blank(&value) => coerce::mismatch("a DATE, TIME or DATETIME", &value),
        millis => Ok(millis),
    }
}

/// A value that is null or of the wanted kind.
fn of_kind<'a>(value: Cow<'a, Value>, wanted: &str, fits: fn(&Value) -> bool) -> Outcome<'a> {
    if fits(&value) || is_blank(&value) { Ok(value) } else { coerce::mismatch(wanted, &value) }
}

pub(super) fn list<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Outcome<'a> {
    of_kind(any(argument, frame)?, "a list", |value| matches!(value, Value::List(_)))
}

pub(super) fn map<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Outcome<'a> {
    of_kind(any(argument, frame)?, "a map", |value| value.as_map().is_some())
}

pub(super) fn bytes<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Outcome<'a> {
    of_kind(any(argument, frame)?, "a BYTE_ARRAY", |value| matches!(value, Value::ByteArray(_)))
}

/// Where an object is wanted, JSP takes empty text for null.
fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}

/// What `map` can apply to each field.
#[derive(Clone, Copy)]
pub(super) enum PerField {
    PreviousPath,
    FieldByPreviousPath,
}

pub(super) fn per_field(argument: &Argument, _: &Frame) -> Evaluated<PerField> {
    match &argument.operation {
        Operation::Call(function, _) if function.name == "previousPath" => Ok(PerField::PreviousPath),
        Operation::Call(function, _) if function.name == "fieldByPreviousPath" => Ok(PerField::FieldByPreviousPath),
        _ => fail("The function of `map` must be previousPath() or fieldByPreviousPath()"),
    }
}

/// `hh()`, `mm()` or `ss()`: its value, and how many of it make the next larger unit.
pub(super) fn clock_unit<'a>(argument: &'a Argument, frame: &Frame<'a>) -> Evaluated<(i64, i64)> {
    match &argument.operation {
        Operation::Call(function, _) if function.name == "hh" => Ok((long(argument, frame)?, 24)),
        Operation::Call(function, _) if matches!(function.name, "mm" | "ss") => Ok((long(argument, frame)?, 60)),
        _ => fail("The unit of `every` must be hh(), mm() or ss()"),
    }
}
