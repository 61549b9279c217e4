//! The columns of a result, and how their cells are read.

use std::fmt::Write;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use millrace_record::{BigDecimal, Type, Value};
use millrace_stage::Json;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// The digits after the point, of a number or of seconds.
    pub scale: i64,
    /// All the digits of a number.
    pub precision: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Float,
    Text,
    Boolean,
    Binary,
    Date,
    Time,
    TimestampNtz,
    TimestampLtz,
    TimestampTz,
    Variant,
    Object,
    Array,
    /// Such as GEOGRAPHY and VECTOR.
    Other,
}

impl Kind {
    /// From a result's name for it, or from a type as DESCRIBE gives it.
    pub fn of(name: &str) -> Self {
        match name.split('(').next().unwrap_or(name).trim().to_uppercase().as_str() {
            "FIXED" | "NUMBER" => Self::Number,
            "REAL" | "FLOAT" => Self::Float,
            "TEXT" | "VARCHAR" => Self::Text,
            "BOOLEAN" => Self::Boolean,
            "BINARY" => Self::Binary,
            "DATE" => Self::Date,
            "TIME" => Self::Time,
            "TIMESTAMP_NTZ" => Self::TimestampNtz,
            "TIMESTAMP_LTZ" => Self::TimestampLtz,
            "TIMESTAMP_TZ" => Self::TimestampTz,
            "VARIANT" => Self::Variant,
            "OBJECT" | "MAP" => Self::Object,
            "ARRAY" => Self::Array,
            _ => Self::Other,
        }
    }

    /// How a date or a time of this kind is written for Snowflake, as `strftime` takes it.
    pub fn time_format(self) -> Option<&'static str> {
        match self {
            Self::Date => Some("%Y-%m-%d"),
            Self::Time => Some("%H:%M:%S%.f"),
            Self::TimestampNtz => Some("%Y-%m-%d %H:%M:%S%.f"),
            Self::TimestampLtz | Self::TimestampTz => Some("%Y-%m-%dT%H:%M:%S%.f%:z"),
            _ => None,
        }
    }
}

impl Column {
    pub(super) fn of(described: &Json) -> Self {
        let text = |name: &str| described[name].as_str().unwrap_or_default();
        Self {
            name: text("name").to_owned(),
            kind: Kind::of(text("type")),
            scale: described["scale"].as_i64().unwrap_or(0),
            precision: described["precision"].as_i64().unwrap_or(38),
        }
    }

    /// Dates and times that have no zone are taken to be in `zone`. Nothing for a cell that no field can hold.
    pub fn value(&self, cell: Option<&str>, zone: &TimeZone) -> Option<Value> {
        let Some(cell) = cell else { return Some(Value::Null(self.field_type())) };
        let millis = |moment: Timestamp| i64::try_from(moment.as_nanosecond().div_euclid(1_000_000)).ok();
        let local = || millis(zone.to_timestamp(TimeZone::UTC.to_datetime(self.moment(cell)?.0)).ok()?);
        Some(match self.kind {
            Kind::Number => match cell.parse::<i64>() {
                Ok(whole) if self.scale == 0 => whole.into(),
                _ => cell.parse::<BigDecimal>().ok()?.into(),
            },
            Kind::Float => Value::Double(cell.parse().ok()?),
            Kind::Boolean => Value::Boolean(cell == "1" || cell.eq_ignore_ascii_case("true")),
            Kind::Binary => {
                let byte = |at: usize| u8::from_str_radix(cell.get(at..at + 2)?, 16).ok();
                Value::ByteArray((0..cell.len()).step_by(2).map(byte).collect::<Option<_>>()?)
            }
            Kind::Date => Value::Date(local()?),
            Kind::Time => Value::Time(local()?),
            Kind::TimestampNtz => Value::DateTime(local()?),
            Kind::TimestampLtz => Value::DateTime(millis(self.moment(cell)?.0)?),
            Kind::TimestampTz => self.moment(cell).map(|(moment, zone)| moment.to_zoned_datetime(zone))?.into(),
            Kind::Text | Kind::Variant | Kind::Object | Kind::Array | Kind::Other => cell.into(),
        })
    }

    /// Text that a cast turns back into exactly this cell.
    pub fn exact_text(&self, cell: &str) -> Option<String> {
        let Some(format) = self.kind.time_format() else { return Some(cell.to_owned()) };
        self.moment(cell).map(|(moment, zone)| moment.to_zoned_datetime(zone).strftime(format).to_string())
    }

    fn field_type(&self) -> Type {
        match self.kind {
            Kind::Number if self.scale == 0 => Type::Long,
            Kind::Number => Type::Decimal,
            Kind::Float => Type::Double,
            Kind::Boolean => Type::Boolean,
            Kind::Binary => Type::ByteArray,
            Kind::Date => Type::Date,
            Kind::Time => Type::Time,
            Kind::TimestampNtz | Kind::TimestampLtz => Type::DateTime,
            Kind::TimestampTz => Type::ZonedDateTime,
            Kind::Text | Kind::Variant | Kind::Object | Kind::Array | Kind::Other => Type::String,
        }
    }

    /// A date is days since 1970 and the others are seconds, followed by any offset in minutes plus 1440.
    fn moment(&self, cell: &str) -> Option<(Timestamp, TimeZone)> {
        let (count, minutes) = cell.split_once(' ').unwrap_or((cell, "1440"));
        let (whole, fraction) = count.split_once('.').unwrap_or((count, ""));
        let units: i128 = format!("{whole}{fraction:0<9.9}").parse().ok()?;
        let nanos = units.checked_mul(if self.kind == Kind::Date { 86_400 } else { 1 })?;
        let offset = Offset::from_seconds((i32::from(minutes.parse::<i16>().ok()?) - 1440) * 60).ok()?;
        let (seconds, rest) = ((nanos / 1_000_000_000).try_into().ok()?, (nanos % 1_000_000_000) as i32);
        Some((Timestamp::new(seconds, rest).ok()?, TimeZone::fixed(offset)))
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::with_capacity(bytes.len() * 2), |mut text, byte| {
        let _ = write!(text, "{byte:02X}");
        text
    })
}
