//! The compiled form of an expression, and its evaluation.

use std::borrow::Cow;
use std::cmp::Ordering;

use compact_str::CompactString;
use millrace_model::expression::{BinaryOperator, UnaryOperator};

use super::coerce::{self, Text};
use super::functions::{Argument, Function, Needs};
use super::{Evaluated, Frame, Outcome, arithmetic, compare, fail};
use crate::Value;

#[derive(Debug)]
pub(super) enum Operation {
    Constant(Value),
    /// `fields`, in an aggregation.
    Mapped,
    /// The parts of a template, as one text.
    Join(Vec<Operation>),
    Call(&'static Function, Vec<Argument>),
    /// A list or a map, and an index or a key.
    Member(Box<[Operation; 2]>),
    TypeOf(Box<Operation>),
    Unary(UnaryOperator, Box<Operation>),
    Chain(Box<Operation>, Vec<(BinaryOperator, Operation)>),
    Conditional(Box<[Operation; 3]>),
}

impl Operation {
    fn evaluate_compound<'a>(&'a self, frame: &Frame<'a>) -> Outcome<'a> {
        Ok(Cow::Owned(match self {
            Operation::Constant(value) => return Ok(Cow::Borrowed(value)),
            Operation::Mapped => return Ok(Cow::Borrowed(frame.mapped()?.0)),
            Operation::Call(function, arguments) => return (function.body)(arguments, frame),
            Operation::Chain(first, rest) => return chain(first, rest, frame),
            Operation::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                return if condition.holds(frame)? { then } else { otherwise }.evaluate(frame);
            }
            Operation::Member(parts) => {
                let [target, key] = &**parts;
                match target.evaluate(frame)? {
                    Cow::Borrowed(target) => return member(target, key, frame).map(Cow::Borrowed),
                    Cow::Owned(target) => member(&target, key, frame)?.clone(),
                }
            }
            Operation::Join(parts) => {
                let mut joined = CompactString::default();
                for part in parts {
                    joined.push_str(&part.text(frame)?);
                    coerce::check_length(joined.len())?;
                }
                joined.into()
            }
            Operation::TypeOf(field) => field.evaluate(frame)?.value_type().name().into(),
            Operation::Unary(UnaryOperator::Not, operand) => (!operand.holds(frame)?).into(),
            Operation::Unary(UnaryOperator::Empty, operand) => is_empty(&*operand.evaluate(frame)?).into(),
            Operation::Unary(UnaryOperator::Negate, operand) => arithmetic::negate(&*operand.evaluate(frame)?, frame)?,
        }))
    }

    /// The two commonest operations are spared the large stack frame of the others.
    #[inline(always)]
    pub fn evaluate<'a>(&'a self, frame: &Frame<'a>) -> Outcome<'a> {
        match self {
            Operation::Constant(value) => Ok(Cow::Borrowed(value)),
            Operation::Call(function, arguments) => (function.body)(arguments, frame),
            _ => self.evaluate_compound(frame),
        }
    }

    pub fn holds<'a>(&'a self, frame: &Frame<'a>) -> Evaluated<bool> {
        coerce::boolean(&*self.evaluate(frame)?)
    }

    pub fn text<'a>(&'a self, frame: &Frame<'a>) -> Evaluated<Text<'a>> {
        match self {
            Operation::Constant(Value::String(text)) => Ok(Text::Borrowed(text)),
            _ => Ok(coerce::text(self.evaluate(frame)?, frame)),
        }
    }

    /// Whether the result is known before the run, given that the operands are already folded.
    pub fn is_foldable(&self) -> bool {
        let constant = |operation: &Operation| matches!(operation, Operation::Constant(_));
        match self {
            Operation::Constant(_) | Operation::Mapped => false,
            Operation::Join(parts) => parts.iter().all(constant),
            Operation::Call(function, arguments) => {
                function.needs == Needs::Nothing && arguments.iter().all(|argument| constant(&argument.operation))
            }
            Operation::Member(parts) => parts.iter().all(constant),
            Operation::TypeOf(operand) | Operation::Unary(_, operand) => constant(operand),
            Operation::Chain(first, rest) => constant(first) && rest.iter().all(|(_, operand)| constant(operand)),
            Operation::Conditional(parts) => parts.iter().all(constant),
        }
    }
}

fn chain<'a>(first: &'a Operation, rest: &'a [(BinaryOperator, Operation)], frame: &Frame<'a>) -> Outcome<'a> {
    use BinaryOperator::*;
    rest.iter().try_fold(first.evaluate(frame)?, |left, (operator, right)| {
        let ordered = |holds: fn(Ordering) -> bool| {
            compare::ordered(&left, &*right.evaluate(frame)?, holds, frame).map(Value::Boolean)
        };
        let computed = |operator| arithmetic::apply(operator, &left, &*right.evaluate(frame)?, frame);
        Ok(Cow::Owned(match operator {
            Or => (coerce::boolean(&left)? || right.holds(frame)?).into(),
            And => (coerce::boolean(&left)? && right.holds(frame)?).into(),
            Equal => compare::equal(&left, &*right.evaluate(frame)?, frame)?.into(),
            NotEqual => (!compare::equal(&left, &*right.evaluate(frame)?, frame)?).into(),
            Less => ordered(Ordering::is_lt)?,
            LessOrEqual => ordered(Ordering::is_le)?,
            Greater => ordered(Ordering::is_gt)?,
            GreaterOrEqual => ordered(Ordering::is_ge)?,
            Add => computed(arithmetic::Operator::Add)?,
            Subtract => computed(arithmetic::Operator::Subtract)?,
            Multiply => computed(arithmetic::Operator::Multiply)?,
            Divide => computed(arithmetic::Operator::Divide)?,
            Remainder => computed(arithmetic::Operator::Remainder)?,
        }))
    })
}

fn member<'v, 'a>(target: &'v Value, key: &'a Operation, frame: &Frame<'a>) -> Evaluated<&'v Value> {
    let key = key.evaluate(frame)?;
    let found = match target {
        _ if target.is_null() || key.is_null() => None,
        Value::Map(map) | Value::ListMap(map) => key.as_str().and_then(|key| map.get(key)),
        Value::List(items) => usize::try_from(coerce::long(&key, frame)?).ok().and_then(|index| items.get(index)),
        _ => return fail(format!("`[]` and `.` need a list or a map, not {}", coerce::describe(target))),
    };
    Ok(found.unwrap_or(&Value::NULL))
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null(_) => true,
        Value::String(text) => text.is_empty(),
        Value::ByteArray(bytes) => bytes.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(map) | Value::ListMap(map) => map.is_empty(),
        _ => false,
    }
}
