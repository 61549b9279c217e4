//! Functions that combine the fields which a Field Mapper sends to one path.

use std::cmp::Ordering;

use super::collection::items;
use super::read::PerField;
use crate::expression::arithmetic::{self, Operator};
use crate::expression::{Evaluated, Frame, coerce, compare, fail};
use crate::{Map, Type, Value};

functions! { frame;
    Mapped {
        /// The sum of a list of numbers, as a LONG, a DOUBLE or a DECIMAL.
        "sum"(fields: list) =>
            reduce(&fields, frame, |sum, next| arithmetic::apply(Operator::Add, &sum, &next, frame))?;
        /// The least of a list of numbers.
        "min"(fields: list) => extreme(&fields, Ordering::is_lt, frame)?;
        /// The greatest of a list of numbers.
        "max"(fields: list) => extreme(&fields, Ordering::is_gt, frame)?;
        /// A list without its nulls.
        "asFields"(values: list) => present(&values).cloned().collect::<Vec<_>>();
        /// A list of what `previousPath()` or `fieldByPreviousPath()` gives for each field.
        "map"(fields: list, function: per_field) => {
            let each = items(&fields).into_iter().flatten().enumerate();
            each.map(|(index, field)| describe(field, index, function, frame)).collect::<Evaluated<Vec<_>>>()?
        };
        /// In `map`: the path that the field had.
        "previousPath"() => outside_map("previousPath")?;
        /// In `map`: a map from the path that the field had to the field.
        "fieldByPreviousPath"() => outside_map("fieldByPreviousPath")?;
    }
}

fn outside_map(name: &str) -> Evaluated<Value> {
    fail(format!("{name} needs a list to work on. Write map(fields, {name}())"))
}

fn present(list: &Value) -> impl Iterator<Item = &Value> {
    items(list).into_iter().flatten().filter(|item| !item.is_null())
}

/// Nulls are left out, and no numbers give 0.
fn reduce(list: &Value, frame: &Frame, combine: impl Fn(Value, Value) -> Evaluated<Value>) -> Evaluated<Value> {
    let mut numbers = present(list).map(|item| match item.value_type() {
        Type::Decimal => Ok(item.clone()),
        Type::Float | Type::Double => coerce::double(item, frame).map(Value::Double),
        _ => item.as_whole().map_or_else(|| coerce::mismatch("a number", item), |whole| Ok(whole.into())),
    });
    let first = numbers.next().unwrap_or(Ok(Value::Long(0)))?;
    numbers.try_fold(first, |so_far, next| combine(so_far, next?))
}

fn extreme(list: &Value, beats: fn(Ordering) -> bool, frame: &Frame) -> Evaluated<Value> {
    reduce(list, frame, |best, next| Ok(if compare::ordered(&next, &best, beats, frame)? { next } else { best }))
}

fn describe(field: &Value, index: usize, function: PerField, frame: &Frame) -> Evaluated<Value> {
    let (mapped, paths) = frame.mapped()?;
    let mapped = items(mapped).unwrap_or_default();
    // The list is nearly always `fields` itself, in which equal values have paths of their own.
    let is_in_place = mapped.get(index).is_some_and(|other| std::ptr::eq(other, field) || other == field);
    let index = if is_in_place { Some(index) } else { mapped.iter().position(|other| other == field) };
    let Some(path) = index.and_then(|index| paths.get(index)) else {
        return coerce::mismatch("one of the mapped fields", field);
    };
    Ok(match function {
        PerField::PreviousPath => path.to_string().into(),
        PerField::FieldByPreviousPath => Map::from_iter([(path.to_string(), field.clone())]).into(),
    })
}
