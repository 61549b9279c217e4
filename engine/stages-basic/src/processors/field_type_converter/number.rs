//! From one kind of number to another.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{RoundingMode, ToPrimitive};
use millrace_record::{BigDecimal, Type, Value, java};

use super::options::Rounding;

/// Rescaling `1E999999999` would write out all its digits.
const MAX_DIGITS: u64 = 10_000;

const NOT_A_NUMBER: &str = "It is not a finite number";
const TOO_LONG: &str = "It has more than 10,000 digits";
const OUT_OF_RANGE: &str = "It is outside that type's range. Use a wider type";
const NEEDS_ROUNDING: &str = "Digits after the decimal point would be lost. Choose a rounding";

type Outcome<T> = Result<T, &'static str>;

#[derive(Clone, Copy)]
pub struct NumberConversion {
    pub to: Type,
    pub scale: Option<i64>,
    pub rounding: Rounding,
    pub lenient: bool,
}

impl NumberConversion {
    /// `digits` is like `-1250.5E3`.
    pub fn read(self, digits: &str) -> Outcome<Value> {
        let number = if matches!(self.to, Type::Float | Type::Double) {
            Value::Double(
                digits.parse().ok().filter(|double: &f64| self.lenient || double.is_finite()).ok_or(OUT_OF_RANGE)?,
            )
        } else if let Ok(whole) = digits.parse() {
            Value::Long(whole)
        } else {
            let decimal = parse_decimal(digits)?;
            match decimal.to_i64() {
                _ if !self.truncates() => decimal.into(),
                // Java reads a whole number that fits as a long, and anything else as a double.
                Some(whole) if decimal.is_integer() => Value::Long(whole),
                _ => Value::Double(digits.parse().map_err(|_| NOT_A_NUMBER)?),
            }
        };
        self.cast(&number)
    }

    pub fn cast(self, number: &Value) -> Outcome<Value> {
        match self.to {
            Type::Double | Type::Float => {
                let double = as_double(number);
                let result = if self.to == Type::Float { f64::from(double as f32) } else { double };
                let was_finite = double.is_finite() || matches!(number, Value::Decimal(_));
                if was_finite && !result.is_finite() && !self.lenient {
                    return Err(OUT_OF_RANGE);
                }
                Ok(if self.to == Type::Float { Value::Float(result as f32) } else { Value::Double(result) })
            }
            Type::Decimal => {
                let decimal = as_decimal(number)?;
                Ok(if let Some(scale) = self.scale { self.rescale(&decimal, scale)? } else { decimal }.into())
            }
            Type::Boolean => match self.whole(number) {
                Ok(whole) if self.lenient => Ok((whole as i32 != 0).into()),
                Ok(whole @ (0 | 1)) => Ok((whole == 1).into()),
                _ => Err("It is neither 0 nor 1"),
            },
            _ => self.narrow(self.whole(number)?),
        }
    }

    fn truncates(self) -> bool {
        self.lenient && self.rounding == Rounding::Unnecessary && self.to != Type::Decimal
    }

    fn whole(self, number: &Value) -> Outcome<i64> {
        if let Some(whole) = number.as_whole() {
            return Ok(whole);
        }
        if self.truncates() && !matches!(number, Value::Decimal(_)) {
            // Java stops a double at the bounds of a long or an int, and only then wraps it to a smaller type.
            let double = as_double(number);
            return Ok(if self.to == Type::Long { double as i64 } else { (double as i32).into() });
        }
        let rounding = if self.truncates() { Rounding::Down } else { self.rounding };
        let (whole, _) = Self { rounding, ..self }.rescale(&as_decimal(number)?, 0)?.into_bigint_and_scale();
        let wrapped = || (&whole & BigInt::from(u64::MAX)).to_u64().map(u64::cast_signed);
        whole.to_i64().or_else(|| wrapped().filter(|_| self.lenient)).ok_or(OUT_OF_RANGE)
    }

    fn narrow(self, whole: i64) -> Outcome<Value> {
        let narrowed = match self.to {
            Type::Byte => Value::Byte(whole as i8),
            Type::Short => Value::Short(whole as i16),
            Type::Integer => Value::Integer(whole as i32),
            _ => Value::Long(whole),
        };
        if self.lenient || narrowed.as_whole() == Some(whole) { Ok(narrowed) } else { Err(OUT_OF_RANGE) }
    }

    fn rescale(self, number: &BigDecimal, scale: i64) -> Outcome<BigDecimal> {
        let mode = match self.rounding {
            Rounding::Unnecessary | Rounding::Down => RoundingMode::Down,
            Rounding::Up => RoundingMode::Up,
            Rounding::HalfUp => RoundingMode::HalfUp,
            Rounding::HalfDown => RoundingMode::HalfDown,
            Rounding::HalfEven => RoundingMode::HalfEven,
            Rounding::Ceiling => RoundingMode::Ceiling,
            Rounding::Floor => RoundingMode::Floor,
        };
        let rescaled = bounded(number)?.with_scale_round(scale, mode);
        if self.rounding == Rounding::Unnecessary && rescaled != *number { Err(NEEDS_ROUNDING) } else { Ok(rescaled) }
    }
}

fn bounded(number: &BigDecimal) -> Outcome<&BigDecimal> {
    if number.fractional_digit_count().unsigned_abs() > MAX_DIGITS { Err(TOO_LONG) } else { Ok(number) }
}

fn parse_decimal(digits: &str) -> Outcome<BigDecimal> {
    if digits.len() as u64 > MAX_DIGITS {
        return Err(TOO_LONG);
    }
    let number = digits.parse().map_err(|_| NOT_A_NUMBER)?;
    bounded(&number)?;
    Ok(number)
}

fn as_double(number: &Value) -> f64 {
    match number {
        Value::Float(float) => (*float).into(),
        Value::Double(double) => *double,
        Value::Decimal(decimal) => java::decimal_text(decimal).parse().unwrap_or(f64::NAN),
        whole => whole.as_whole().map_or(f64::NAN, |whole| whole as f64),
    }
}

/// A double gives the digits that it prints with, not those of its binary fraction.
fn as_decimal(number: &Value) -> Outcome<BigDecimal> {
    match number {
        Value::Float(float) => parse_decimal(&java::float_text(*float)),
        Value::Double(double) => parse_decimal(&java::double_text(*double)),
        Value::Decimal(decimal) => Ok((**decimal).clone()),
        whole => whole.as_whole().map(BigDecimal::from).ok_or(NOT_A_NUMBER),
    }
}
