//! A setting's text, read ahead of time as each type that a field may turn out to have.

use std::cmp::Ordering;

use jiff::tz::TimeZone;
use millrace_record::java::{self, DatePattern, ZonedPattern};
use millrace_record::{BigDecimal, Type, Value};

pub struct Literal {
    pub text: String,
    /// In the order of [`Type::ALL`].
    values: Vec<Option<Value>>,
}

impl Literal {
    pub fn new(text: String, zone: &TimeZone, lenient: bool) -> Self {
        Self { values: Type::ALL.iter().map(|&wanted| parse(&text, wanted, zone, lenient)).collect(), text }
    }

    pub fn as_type(&self, wanted: Type) -> Option<&Value> {
        self.values[wanted as usize].as_ref()
    }
}

fn parse(text: &str, wanted: Type, zone: &TimeZone, lenient: bool) -> Option<Value> {
    let millis = |pattern| DatePattern::compile(pattern).ok()?.parse(text, zone, lenient).ok();
    Some(match wanted {
        Type::String => text.into(),
        Type::Boolean if lenient => text.eq_ignore_ascii_case("true").into(),
        Type::Boolean => Value::Boolean(text.to_ascii_lowercase().parse().ok()?),
        Type::Char if lenient => Value::Char(text.chars().next()?),
        Type::Char => Value::Char(text.parse().ok()?),
        Type::Byte => Value::Byte(text.parse().ok()?),
        Type::Short => Value::Short(text.parse().ok()?),
        Type::Integer => Value::Integer(text.parse().ok()?),
        Type::Long => Value::Long(text.parse().ok()?),
        Type::Float => Value::Float(java::parse_double(text)? as f32),
        Type::Double => Value::Double(java::parse_double(text)?),
        Type::Decimal => text.parse::<BigDecimal>().ok().filter(|_| !text.contains('_'))?.into(),
        Type::ByteArray => Value::ByteArray(text.into()),
        Type::Date => Value::Date(millis("yyyy-MM-dd")?),
        Type::Time => Value::Time(millis("HH:mm:ss")?),
        Type::DateTime => Value::DateTime(millis("yyyy-MM-dd HH:mm:ss.SSSZ")?),
        Type::ZonedDateTime => ZonedPattern::ISO_ZONED.parse(text).ok()?.into(),
        Type::FileRef | Type::Map | Type::List | Type::ListMap => return None,
    })
}

/// The order of two values of one type. NaN is in no order.
pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Some(left.encode_utf16().cmp(right.encode_utf16())),
        (Value::Boolean(left), Value::Boolean(right)) => left.partial_cmp(right),
        (Value::Char(left), Value::Char(right)) => left.partial_cmp(right),
        (Value::Float(left), Value::Float(right)) => left.partial_cmp(right),
        (Value::Double(left), Value::Double(right)) => left.partial_cmp(right),
        (Value::Decimal(left), Value::Decimal(right)) => left.partial_cmp(right),
        (Value::ByteArray(left), Value::ByteArray(right)) => left.partial_cmp(right),
        (Value::ZonedDateTime(left), Value::ZonedDateTime(right)) => left.partial_cmp(right),
        _ => Some(left.as_whole().or(left.as_millis())?.cmp(&right.as_whole().or(right.as_millis())?)),
    }
}
