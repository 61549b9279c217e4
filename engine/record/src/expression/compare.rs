//! `== < <=` and the like. If either side is a number, the other is converted to its kind.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::coerce::{self, Text};
use super::{Evaluated, Frame, fail};
use crate::{Map, Value};

pub(super) fn equal(left: &Value, right: &Value, frame: &Frame) -> Evaluated<bool> {
    Ok(match (left, right) {
        (Value::String(left), Value::String(right)) => left == right,
        (Value::Null(_), _) | (_, Value::Null(_)) => left.is_null() && right.is_null(),
        // To Data Collector, 1.5 and 1.50 differ.
        (Value::Decimal(_), _) | (_, Value::Decimal(_)) if frame.environment.lenient => {
            coerce::decimal(left, frame)?.as_bigint_and_scale() == coerce::decimal(right, frame)?.as_bigint_and_scale()
        }
        _ if has_number(left, right) => order_numbers(left, right, frame)? == Some(Ordering::Equal),
        (Value::Boolean(_), _) | (_, Value::Boolean(_)) => coerce::boolean(left)? == coerce::boolean(right)?,
        (Value::String(_), _) | (_, Value::String(_)) => *text(left, frame) == *text(right, frame),
        _ => match (left.as_millis().zip(right.as_millis()), left.as_map().zip(right.as_map())) {
            (Some((left, right)), _) => left == right,
            (_, Some((left, right))) => same_entries(left, right),
            _ => left == right,
        },
    })
}

/// Whether the two are in an order for which `holds` is true. Null and NaN are in no order with a value.
pub(super) fn ordered(left: &Value, right: &Value, holds: fn(Ordering) -> bool, frame: &Frame) -> Evaluated<bool> {
    let order = match (left, right) {
        (Value::Null(_), Value::Null(_)) => Some(Ordering::Equal),
        (Value::Null(_), _) | (_, Value::Null(_)) => None,
        _ if has_number(left, right) => order_numbers(left, right, frame)?,
        (Value::String(_), _) | (_, Value::String(_)) => {
            Some(text(left, frame).encode_utf16().cmp(text(right, frame).encode_utf16()))
        }
        (Value::Boolean(left), Value::Boolean(right)) => Some(left.cmp(right)),
        (Value::Char(left), Value::Char(right)) => Some(left.cmp(right)),
        (Value::ZonedDateTime(left), Value::ZonedDateTime(right)) => Some(left.cmp(right)),
        _ => match left.as_millis().zip(right.as_millis()) {
            Some((left, right)) => Some(left.cmp(&right)),
            None => return fail(format!("Cannot order {} and {}", coerce::describe(left), coerce::describe(right))),
        },
    };
    Ok(order.is_some_and(holds))
}

fn has_number(left: &Value, right: &Value) -> bool {
    left.value_type().is_number() || right.value_type().is_number()
}

fn order_numbers(left: &Value, right: &Value, frame: &Frame) -> Evaluated<Option<Ordering>> {
    Ok(match (left, right) {
        (Value::Decimal(_), _) | (_, Value::Decimal(_)) => {
            Some(coerce::decimal(left, frame)?.cmp(&coerce::decimal(right, frame)?))
        }
        (Value::Float(_) | Value::Double(_), _) | (_, Value::Float(_) | Value::Double(_)) => {
            coerce::double(left, frame)?.partial_cmp(&coerce::double(right, frame)?)
        }
        _ => Some(coerce::long(left, frame)?.cmp(&coerce::long(right, frame)?)),
    })
}

fn same_entries(left: &Map, right: &Map) -> bool {
    left.len() == right.len() && left.iter().all(|(key, value)| right.get(key) == Some(value))
}

fn text<'a>(value: &'a Value, frame: &Frame) -> Text<'a> {
    coerce::text(Cow::Borrowed(value), frame)
}
