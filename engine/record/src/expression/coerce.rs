//! Converts a value to what an operator or a function needs, by the rules of JSP 2.0.

use std::borrow::Cow;
use std::ops::Deref;

use bigdecimal::{BigDecimal, ToPrimitive};
use compact_str::CompactString;
use jiff::tz::TimeZone;

use super::{Evaluated, Frame, fail};
use crate::{Value, java};

/// The longest text that an expression may build, in bytes.
pub(super) const MAX_TEXT_LENGTH: usize = 64 << 20;
/// Adding 1 to `1E999999999` would fill the memory with zeros.
const MAX_SCALE: u64 = 10_000;

/// Like `Cow<str>`, but short text that it owns is not on the heap.
pub(super) enum Text<'a> {
    Borrowed(&'a str),
    Owned(CompactString),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Text::Borrowed(text) => text,
            Text::Owned(text) => text,
        }
    }
}

impl From<Text<'_>> for CompactString {
    fn from(text: Text) -> Self {
        match text {
            Text::Borrowed(text) => text.into(),
            Text::Owned(text) => text,
        }
    }
}

#[inline]
pub(super) fn check_length(length: usize) -> Evaluated<()> {
    if length > MAX_TEXT_LENGTH {
        fail(format!("The text would be over {} MiB", MAX_TEXT_LENGTH >> 20))
    } else {
        Ok(())
    }
}

#[inline]
pub(super) fn text<'a>(value: Cow<'a, Value>, frame: &Frame) -> Text<'a> {
    match value {
        Cow::Borrowed(Value::String(text)) => Text::Borrowed(text),
        Cow::Owned(Value::String(text)) => Text::Owned(text),
        _ if value.is_null() => Text::Borrowed(""),
        _ => Text::Owned(java::value_text(&value, frame.zone())),
    }
}

pub(super) fn boolean(value: &Value) -> Evaluated<bool> {
    match value {
        Value::Boolean(boolean) => Ok(*boolean),
        Value::Null(_) => Ok(false),
        Value::String(text) => Ok(text.eq_ignore_ascii_case("true")),
        _ => mismatch("true or false", value),
    }
}

/// A fraction is cut off.
pub(super) fn long(value: &Value, frame: &Frame) -> Evaluated<i64> {
    let truncated = |number: f64| frame.or_wrapped(number.to_i64(), number as i64);
    match value {
        Value::Null(_) => Ok(0),
        Value::Char(character) => Ok(u32::from(*character).into()),
        Value::Float(number) => truncated((*number).into()),
        Value::Double(number) => truncated(*number),
        Value::Decimal(_) => {
            let (whole, _) = decimal(value, frame)?.with_scale(0).into_bigint_and_scale();
            let low_bits = whole.iter_u64_digits().next().unwrap_or(0).cast_signed();
            frame.or_wrapped(whole.to_i64(), low_bits.wrapping_mul(if whole < 0.into() { -1 } else { 1 }))
        }
        Value::String(text) if text.is_empty() => Ok(0),
        Value::String(text) => text.parse().or_else(|_| mismatch("a whole number", value)),
        _ => value.as_whole().map_or_else(|| mismatch("a number", value), Ok),
    }
}

pub(super) fn double(value: &Value, frame: &Frame) -> Evaluated<f64> {
    let parsed = match value {
        Value::Double(number) => return Ok(*number),
        Value::Float(number) => return Ok((*number).into()),
        Value::Decimal(number) => java::parse_double(&java::decimal_text(number)),
        Value::String(text) if !text.is_empty() => java::parse_double(text),
        _ => return long(value, frame).map(|number| number as f64),
    };
    parsed.map_or_else(|| mismatch("a number", value), Ok)
}

pub(super) fn decimal<'a>(value: &'a Value, frame: &Frame) -> Evaluated<Cow<'a, BigDecimal>> {
    let converted = match value {
        Value::Decimal(number) => Some(Cow::Borrowed(&**number)),
        // Data Collector takes the double's binary value, in which 0.1 has 55 digits.
        Value::Float(_) | Value::Double(_) if frame.environment.lenient => {
            let exact = BigDecimal::try_from(double(value, frame)?).ok().map(|number| number.normalized());
            exact.map(|number| Cow::Owned(number.with_scale(number.fractional_digit_count().max(0))))
        }
        Value::Float(number) => number.to_string().parse().ok().map(Cow::Owned),
        Value::Double(number) => number.to_string().parse().ok().map(Cow::Owned),
        Value::String(text) if !text.is_empty() => text.parse().ok().filter(|_| !text.contains('_')).map(Cow::Owned),
        _ => Some(Cow::Owned(long(value, frame)?.into())),
    };
    match converted {
        Some(number) if number.fractional_digit_count().unsigned_abs() <= MAX_SCALE => Ok(number),
        Some(_) => mismatch(&format!("a decimal within {MAX_SCALE} places of the point"), value),
        None => mismatch("a decimal number", value),
    }
}

pub(super) fn mismatch<T>(wanted: &str, found: &Value) -> Evaluated<T> {
    fail(format!("Expected {wanted}, but got {}", describe(found)))
}

/// For messages: `the STRING 'seven'`.
pub(super) fn describe(value: &Value) -> String {
    const SHOWN: usize = 60;
    match value.value_type() {
        _ if value.is_null() => "null".to_owned(),
        container if container.is_container() => format!("a {container}"),
        scalar => {
            let text = java::value_text(value, &TimeZone::UTC);
            let shown = &text[..text.floor_char_boundary(SHOWN)];
            format!("the {scalar} '{shown}{}'", if shown.len() < text.len() { "…" } else { "" })
        }
    }
}
