//! `+ - * / %`. The operands' types decide whether the result is a DECIMAL, a DOUBLE or a LONG.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Signed, Zero};

use super::{Evaluated, Frame, coerce, fail};
use crate::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

const BY_ZERO: &str = "Cannot divide by zero";

pub(super) fn apply(operator: Operator, left: &Value, right: &Value, frame: &Frame) -> Evaluated<Value> {
    if left.is_null() && right.is_null() {
        return Ok(Value::Integer(0));
    }
    let has_decimal = matches!(left, Value::Decimal(_)) || matches!(right, Value::Decimal(_));
    let doubles = |apply: fn(f64, f64) -> f64| {
        Ok(Value::Double(apply(coerce::double(left, frame)?, coerce::double(right, frame)?)))
    };
    let decimals = |apply: fn(&BigDecimal, &BigDecimal) -> Evaluated<BigDecimal>| {
        apply(&*coerce::decimal(left, frame)?, &*coerce::decimal(right, frame)?).map(Value::from)
    };
    let longs = |apply: fn(i64, i64) -> (i64, bool)| {
        let (result, overflowed) = apply(coerce::long(left, frame)?, coerce::long(right, frame)?);
        frame.or_wrapped((!overflowed).then_some(result), result).map(Value::Long)
    };
    let floating = has_decimal || is_floating(left) || is_floating(right);
    match operator {
        Operator::Add if has_decimal => decimals(|a, b| Ok(add(a, b))),
        Operator::Add if floating => doubles(|a, b| a + b),
        Operator::Add => longs(i64::overflowing_add),
        Operator::Subtract if has_decimal => decimals(|a, b| Ok(add(a, &-b))),
        Operator::Subtract if floating => doubles(|a, b| a - b),
        Operator::Subtract => longs(i64::overflowing_sub),
        Operator::Multiply if has_decimal => decimals(|a, b| Ok(multiply(a, b))),
        Operator::Multiply if floating => doubles(|a, b| a * b),
        Operator::Multiply => longs(i64::overflowing_mul),
        Operator::Divide if has_decimal => decimals(divide),
        Operator::Divide => doubles(|a, b| a / b),
        Operator::Remainder if floating => doubles(|a, b| a % b),
        Operator::Remainder if coerce::long(right, frame)? == 0 => fail(BY_ZERO),
        Operator::Remainder => longs(|a, b| (a.wrapping_rem(b), false)),
    }
}

/// Keeps a number's type.
pub(super) fn negate(value: &Value, frame: &Frame) -> Evaluated<Value> {
    Ok(match value {
        Value::Null(_) => Value::Integer(0),
        Value::Byte(number) => Value::Byte(frame.or_wrapped(number.checked_neg(), *number)?),
        Value::Short(number) => Value::Short(frame.or_wrapped(number.checked_neg(), *number)?),
        Value::Integer(number) => Value::Integer(frame.or_wrapped(number.checked_neg(), *number)?),
        Value::Float(number) => Value::Float(-number),
        Value::Decimal(number) => (-&**number).into(),
        _ if is_floating(value) => Value::Double(-coerce::double(value, frame)?),
        _ => {
            let number = coerce::long(value, frame)?;
            Value::Long(frame.or_wrapped(number.checked_neg(), number)?)
        }
    })
}

fn is_floating(value: &Value) -> bool {
    match value {
        Value::Float(_) | Value::Double(_) => true,
        Value::String(text) => text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')),
        _ => false,
    }
}

// The library's operators take short cuts round 0 and 1 that change the scale, which shows in the output.

fn add(left: &BigDecimal, right: &BigDecimal) -> BigDecimal {
    (left + right).with_scale(left.fractional_digit_count().max(right.fractional_digit_count()))
}

fn multiply(left: &BigDecimal, right: &BigDecimal) -> BigDecimal {
    let ((left, left_scale), (right, right_scale)) = (left.as_bigint_and_scale(), right.as_bigint_and_scale());
    BigDecimal::new(&*left * &*right, left_scale + right_scale)
}

/// Rounds half up, to the scale of the dividend.
fn divide(left: &BigDecimal, right: &BigDecimal) -> Evaluated<BigDecimal> {
    if right.is_zero() {
        return fail(BY_ZERO);
    }
    let ((dividend, scale), (divisor, shift)) = (left.as_bigint_and_scale(), right.as_bigint_and_scale());
    let power = |exponent: i64| BigInt::from(10).pow(exponent.max(0) as u32);
    let (dividend, divisor) = (&*dividend * power(shift), &*divisor * power(-shift));
    let rounded: BigInt = (dividend.abs() * 2 + divisor.abs()) / (divisor.abs() * 2);
    Ok(BigDecimal::new(rounded * dividend.signum() * divisor.signum(), scale))
}
