//! From a column's text to a field, with the types that Data Collector gives.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use millrace_record::{BigDecimal, Type, Value};

/// The field attribute with the part of a DATETIME that is below a millisecond.
pub const NANOSECONDS: &str = "nanoSeconds";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColumnType {
    pub field: Type,
    /// Its number in `java.sql.Types`.
    pub jdbc: i32,
    has_zone: bool,
}

impl ColumnType {
    /// A type that Data Collector has no field for, such as a UUID, JSON or an array, is read as text.
    pub fn of(oid: u32) -> Self {
        let (field, jdbc) = match oid {
            16 => (Type::Boolean, -7),
            17 => (Type::ByteArray, -2),
            20 | 26 => (Type::Long, -5),
            21 => (Type::Short, 5),
            23 => (Type::Integer, 4),
            700 => (Type::Float, 7),
            701 => (Type::Double, 8),
            1700 => (Type::Decimal, 2),
            1082 => (Type::Date, 91),
            1083 => (Type::Time, 92),
            1114 | 1184 => (Type::DateTime, 93),
            18 | 1042 => (Type::String, 1),
            19 | 25 | 1043 => (Type::String, 12),
            _ => (Type::String, 1111),
        };
        Self { field, jdbc, has_zone: oid == 1184 }
    }

    /// With the nanoseconds that the value leaves out. None for what its field cannot hold, such as `infinity`.
    pub fn decode(self, text: &str, zone: &TimeZone) -> Option<(Value, i32)> {
        let local = |moment: DateTime| zone.to_timestamp(moment).ok().filter(|_| !text.ends_with("BC"));
        let (make, moment): (fn(i64) -> Value, Timestamp) = match self.field {
            Type::Date => (Value::Date, local(text.parse::<Date>().ok()?.into())?),
            Type::Time => (Value::Time, local(Date::constant(1970, 1, 1).to_datetime(text.parse::<Time>().ok()?))?),
            Type::DateTime if self.has_zone => (Value::DateTime, text.parse().ok()?),
            Type::DateTime => (Value::DateTime, local(text.parse().ok()?)?),
            _ => return self.plain(text).map(|value| (value, 0)),
        };
        let nanos = moment.as_nanosecond();
        Some((make(nanos.div_euclid(1_000_000).try_into().ok()?), nanos.rem_euclid(1_000_000).try_into().ok()?))
    }

    fn plain(self, text: &str) -> Option<Value> {
        Some(match self.field {
            Type::Boolean => Value::Boolean(text == "t"),
            Type::Short => Value::Short(text.parse().ok()?),
            Type::Integer => Value::Integer(text.parse().ok()?),
            Type::Long => Value::Long(text.parse().ok()?),
            Type::Float => Value::Float(text.parse().ok()?),
            Type::Double => Value::Double(text.parse().ok()?),
            Type::Decimal => text.parse::<BigDecimal>().ok()?.into(),
            Type::ByteArray => {
                let digits = text.strip_prefix("\\x")?;
                let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
                Value::ByteArray((0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?)
            }
            _ => text.into(),
        })
    }
}
