//! `math:` functions. Null gives null, and text is read as a DOUBLE if it has a point, else as a LONG.

use std::cmp::Ordering;

use crate::Value;
use crate::expression::{Evaluated, Frame, coerce, fail};

functions! { frame;
    Nothing {
        /// The number without its sign.
        "math:abs"(number: any) => match operand(&number, frame)? {
            Value::Integer(number) => Value::Integer(frame.or_wrapped(number.checked_abs(), number)?),
            Value::Long(number) => Value::Long(frame.or_wrapped(number.checked_abs(), number)?),
            Value::Float(number) => Value::Float(number.abs()),
            Value::Double(number) => Value::Double(number.abs()),
            null => null,
        };
        /// A DOUBLE, rounded up.
        "math:ceil"(number: any) => floating(&number, frame)?.map(f64::ceil);
        /// A DOUBLE, rounded down.
        "math:floor"(number: any) => floating(&number, frame)?.map(f64::floor);
        /// A DOUBLE, rounded to the nearest LONG. A half goes up.
        "math:round"(number: any) => match floating(&number, frame)? {
            Some(exact) => {
                let rounded = exact.floor() + f64::from(exact - exact.floor() >= 0.5);
                let whole = coerce::long(&rounded.into(), frame)?;
                match *number {
                    Value::Float(_) => Value::Integer(frame.or_wrapped(whole.try_into().ok(), rounded as i32)?),
                    _ => Value::Long(whole),
                }
            }
            None => Value::NULL,
        };
        /// The larger of two numbers of one type.
        "math:max"(first: any, second: any) => pick(&first, &second, Ordering::Greater, frame)?;
        /// The smaller of two numbers of one type.
        "math:min"(first: any, second: any) => pick(&first, &second, Ordering::Less, frame)?;
    }
}

fn operand(value: &Value, frame: &Frame) -> Evaluated<Value> {
    match value {
        Value::Null(_) | Value::Integer(_) | Value::Long(_) | Value::Float(_) | Value::Double(_) => Ok(value.clone()),
        Value::String(text) if text.contains('.') => coerce::double(value, frame).map(Value::Double),
        Value::String(text) if !text.is_empty() => coerce::long(value, frame).map(Value::Long),
        _ => coerce::mismatch("an INTEGER, LONG, FLOAT or DOUBLE", value),
    }
}

fn floating(value: &Value, frame: &Frame) -> Evaluated<Option<f64>> {
    match operand(value, frame)? {
        Value::Null(_) => Ok(None),
        Value::Float(number) => Ok(Some(number.into())),
        Value::Double(number) => Ok(Some(number)),
        _ => coerce::mismatch("a DOUBLE (multiply a whole number by 1.0)", value),
    }
}

fn pick(first: &Value, second: &Value, wanted: Ordering, frame: &Frame) -> Evaluated<Value> {
    if first.is_null() || second.is_null() {
        return Ok(Value::NULL);
    }
    let (first, second) = (operand(first, frame)?, operand(second, frame)?);
    if first.value_type() != second.value_type() {
        let (first, second) = (coerce::describe(&first), coerce::describe(&second));
        return fail(format!("Expected two numbers of one type, but got {first} and {second}. Add 0 or 0.0 to each"));
    }
    let is_first = match (first.as_whole(), coerce::double(&first, frame)?, coerce::double(&second, frame)?) {
        (Some(_), ..) => first.as_whole().cmp(&second.as_whole()) == wanted,
        (None, first, second) => first.is_nan() || (!second.is_nan() && first.total_cmp(&second) == wanted),
    };
    Ok(if is_first { first } else { second })
}
