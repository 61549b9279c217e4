//! The compiled form of an expression, and its evaluation.

use std::borrow::Cow;
use std::cmp::Ordering;

use compact_str::CompactString;
use millrace_model::expression::{BinaryOperator, UnaryOperator};

use super::coerce::{self, Text};
use super::functions::{Argument, Function, Needs};
use super::{Evaluated, Frame, Outcome, arithmetic, compare, fail};
use crate::{FieldPath, Value};

#[derive(Debug)]
pub(super) enum Operation {
    Constant(Value),
    /// `record:value` of a constant path, which most expressions are built from.
    Field(FieldPath),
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
            Operation::Field(path) => return Ok(Cow::Borrowed(frame.record()?.get(path).unwrap_or(&Value::NULL))),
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

    /// The value, where it can be had without computing anything.
    #[inline(always)]
    fn peek<'a>(&'a self, frame: &Frame<'a>) -> Option<&'a Value> {
        match self {
            Operation::Constant(value) => Some(value),
            Operation::Field(path) => frame.context.record?.get(path),
            _ => None,
        }
    }

    /// The commonest operations are spared the large stack frame of the others.
    #[inline(always)]
    pub fn evaluate<'a>(&'a self, frame: &Frame<'a>) -> Outcome<'a> {
        match (self.peek(frame), self) {
            (Some(value), _) => Ok(Cow::Borrowed(value)),
            (None, Operation::Call(function, arguments)) => (function.body)(arguments, frame),
            (None, _) => match self.plain_pair(frame) {
                Some((left, operator, right)) => combine(left, operator, right, frame),
                None => self.evaluate_compound(frame),
            },
        }
    }

    /// One operator between two values that are at hand.
    #[inline]
    fn plain_pair<'a>(&'a self, frame: &Frame<'a>) -> Option<(&'a Value, BinaryOperator, &'a Value)> {
        let Operation::Chain(left, rest) = self else { return None };
        let [(operator, right)] = rest.as_slice() else { return None };
        Some((left.peek(frame)?, *operator, right.peek(frame)?))
    }

    pub fn holds<'a>(&'a self, frame: &Frame<'a>) -> Evaluated<bool> {
        match &self.evaluate(frame) {
            Ok(value) => coerce::boolean(value),
            Err(error) => Err(error.clone()),
        }
    }

    #[inline(always)]
    pub fn text<'a>(&'a self, frame: &Frame<'a>) -> Evaluated<Text<'a>> {
        match self.peek(frame) {
            Some(Value::String(text)) => Ok(Text::Borrowed(text)),
            _ => self.computed_text(frame),
        }
    }

    fn computed_text<'a>(&'a self, frame: &Frame<'a>) -> Evaluated<Text<'a>> {
        Ok(coerce::text(self.evaluate(frame)?, frame))
    }

    /// Whether the result is known before the run, given that the operands are already folded.
    pub fn is_foldable(&self) -> bool {
        let constant = |operation: &Operation| matches!(operation, Operation::Constant(_));
        match self {
            Operation::Constant(_) | Operation::Field(_) | Operation::Mapped => false,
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
    rest.iter().try_fold(first.evaluate(frame)?, |left, (operator, right)| match operator {
        BinaryOperator::Or if coerce::boolean(&left)? => Ok(Cow::Owned(true.into())),
        BinaryOperator::And if !coerce::boolean(&left)? => Ok(Cow::Owned(false.into())),
        _ => combine(&left, *operator, &*right.evaluate(frame)?, frame),
    })
}

fn combine(left: &Value, operator: BinaryOperator, right: &Value, frame: &Frame) -> Outcome<'static> {
    use BinaryOperator::*;
    let truth = |holds: bool| Ok(Cow::Owned(Value::Boolean(holds)));
    let ordered = |holds: fn(Ordering) -> bool| truth(compare::ordered(left, right, holds, frame)?);
    let computed = |operator| arithmetic::apply(operator, left, right, frame).map(Cow::Owned);
    match (operator, left, right) {
        (Add, Value::Double(left), Value::Double(right)) => Ok(Cow::Owned(Value::Double(left + right))),
        (Subtract, Value::Double(left), Value::Double(right)) => Ok(Cow::Owned(Value::Double(left - right))),
        (Multiply, Value::Double(left), Value::Double(right)) => Ok(Cow::Owned(Value::Double(left * right))),
        (Or, ..) => truth(coerce::boolean(left)? || coerce::boolean(right)?),
        (And, ..) => truth(coerce::boolean(left)? && coerce::boolean(right)?),
        (Equal, ..) => truth(compare::equal(left, right, frame)?),
        (NotEqual, ..) => truth(!compare::equal(left, right, frame)?),
        (Less, ..) => ordered(Ordering::is_lt),
        (LessOrEqual, ..) => ordered(Ordering::is_le),
        (Greater, ..) => ordered(Ordering::is_gt),
        (GreaterOrEqual, ..) => ordered(Ordering::is_ge),
        (Add, ..) => computed(arithmetic::Operator::Add),
        (Subtract, ..) => computed(arithmetic::Operator::Subtract),
        (Multiply, ..) => computed(arithmetic::Operator::Multiply),
        (Divide, ..) => computed(arithmetic::Operator::Divide),
        (Remainder, ..) => computed(arithmetic::Operator::Remainder),
    }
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
