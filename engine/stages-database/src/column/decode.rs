//! From a column's text to a field.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use millrace_record::{BigDecimal, Type, Value};

use super::{ColumnType, Notation, moment};

/// The field attribute with the part of a time that is below a millisecond.
pub const NANOSECONDS: &str = "nanoSeconds";

impl ColumnType {
    /// With the nanoseconds that the value leaves out. None for what its field cannot hold, such as `infinity`. Bytes
    /// are written as `\x00ff`. `zone` is that of dates and times which have none.
    pub fn decode(self, text: &str, zone: &TimeZone) -> Option<(Value, i32)> {
        let make = match self.field {
            Type::Date => Value::Date,
            Type::Time => Value::Time,
            Type::DateTime => Value::DateTime,
            _ => return self.timeless(text).map(|value| (value, 0)),
        };
        // MySQL's stand-in for no date.
        if text.starts_with("0000-00-00") || self.notation == Notation::Year && text == "0000" {
            return Some((Value::Null(self.field), 0));
        }
        let moment = self.moment(text, zone)?;
        let (seconds, nanos) = (moment.as_secs(), moment.subsec_nanos());
        Some((make(seconds * 1000 + i64::from(nanos.div_euclid(1_000_000))), nanos.rem_euclid(1_000_000)))
    }

    pub(crate) fn moment(self, text: &str, zone: &TimeZone) -> Option<SignedDuration> {
        let civil = || match self.field {
            _ if text.ends_with("BC") => None,
            Type::Time => Some(Date::constant(1970, 1, 1).to_datetime(text.parse::<Time>().ok()?)),
            _ => text.parse::<DateTime>().ok(),
        };
        Some(match self.notation {
            Notation::AnyTime if let Ok(millis) = text.parse::<i64>() => {
                Some(moment::of_millis(millis, 0)).filter(|it| moment::to_civil(*it, zone).is_some())?
            }
            Notation::Offset | Notation::AnyTime if let Ok(moment) = text.parse::<Timestamp>() => moment.as_duration(),
            Notation::Offset if !text.ends_with("+00") => return None,
            Notation::Offset | Notation::Utc => moment::of_civil(civil()?, &TimeZone::UTC),
            Notation::Year => moment::of_civil(Date::new(text.parse().ok()?, 1, 1).ok()?.into(), zone),
            _ => moment::of_civil(civil()?, zone),
        })
    }

    fn timeless(self, text: &str) -> Option<Value> {
        Some(match self.field {
            Type::Boolean => Value::Boolean(match text {
                "t" | "true" => true,
                "f" | "false" => false,
                number => number.parse::<i64>().ok()? != 0,
            }),
            Type::Short => Value::Short(text.parse().ok()?),
            Type::Integer => Value::Integer(text.parse().ok()?),
            Type::Long => Value::Long(text.parse().ok()?),
            Type::Float => Value::Float(text.parse().ok()?),
            Type::Double => Value::Double(text.parse().ok()?),
            Type::Decimal => decimal(text)?.into(),
            Type::ByteArray => bytes(text)?,
            _ if self.notation == Notation::Tagged => match text.strip_prefix('\'') {
                Some(text) => text.into(),
                None => text
                    .parse()
                    .map(Value::Long)
                    .or_else(|_| text.parse().map(Value::Double))
                    .ok()
                    .or_else(|| bytes(text))?,
            },
            _ => text.into(),
        })
    }
}

/// Most decimals fit a machine's integer, which is far quicker than the general parser.
fn decimal(text: &str) -> Option<BigDecimal> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let add =
        |sum: i64, byte: u8| byte.is_ascii_digit().then(|| sum.checked_mul(10)?.checked_add((byte - b'0').into()))?;
    match whole.bytes().chain(fraction.bytes()).try_fold(0, add).filter(|_| !whole.is_empty()) {
        Some(sum) => {
            let signed = if digits.len() < text.len() { -sum } else { sum };
            Some(BigDecimal::new(signed.into(), fraction.len().try_into().ok()?))
        }
        None => text.parse().ok(),
    }
}

fn bytes(text: &str) -> Option<Value> {
    let digits = text.strip_prefix("\\x")?;
    let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>().map(Value::ByteArray)
}
