//! The value of a cell.

use bigdecimal::BigDecimal;
use calamine::{Data, ExcelDateTime};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use millrace_record::Value;

use crate::clock::{DAY, from_wall};

/// Data Collector puts a time of day on Excel's day 0, the last of 1899.
const DAY_ZERO: i64 = -25_568 * DAY;
/// The day after Excel's last, which is the last of 9999.
const END_OF_DAYS: f64 = 2_958_466.0;

/// `Err` is what a cell shows in place of a value, such as `#DIV/0!`.
pub fn value(data: Data, zone: &TimeZone, lenient: bool) -> Result<Value, String> {
    Ok(match data {
        Data::Empty if lenient => "".into(),
        Data::Empty => Value::NULL,
        Data::String(text) | Data::DurationIso(text) => text.into(),
        Data::Bool(flag) => flag.into(),
        Data::Int(number) => BigDecimal::from(number).into(),
        Data::Float(number) => decimal(number)?,
        Data::DateTime(serial) => moment(&serial, zone, lenient).map_or_else(|| decimal(serial.as_f64()), Ok)?,
        Data::DateTimeIso(text) => text.parse().ok().and_then(|at| date(at, zone, lenient)).unwrap_or(text.into()),
        Data::Error(error) => return Err(error.to_string()),
    })
}

/// As a name in a header.
pub fn name(data: &Data) -> String {
    let at = match data {
        Data::DateTime(serial) if serial.is_datetime() => civil(serial),
        _ => None,
    };
    at.map_or_else(|| data.to_string(), |at| at.to_string().trim_end_matches("T00:00:00").to_owned())
}

pub fn is_blank(data: &Data) -> bool {
    match data {
        Data::String(text) => text.trim().is_empty(),
        _ => *data == Data::Empty,
    }
}

/// The shortest decimal that is this double, which is what was typed.
fn decimal(number: f64) -> Result<Value, String> {
    number.to_string().parse::<BigDecimal>().map(Value::from).map_err(|_| "#NUM!".to_owned())
}

/// `None` for what is no date or time of day, such as a span of 30 hours.
fn moment(serial: &ExcelDateTime, zone: &TimeZone, lenient: bool) -> Option<Value> {
    let days = serial.as_f64();
    if !(0.0..END_OF_DAYS).contains(&days) || (serial.is_duration() && !lenient) {
        return None;
    }
    if days < 1.0 {
        let wall = (days * DAY as f64).round() as i64 + if lenient { DAY_ZERO } else { 0 };
        return Some(Value::Time(from_wall(wall, zone)));
    }
    date(civil(serial)?, zone, lenient)
}

fn civil(serial: &ExcelDateTime) -> Option<DateTime> {
    let (year, month, day, hour, minute, second, millis) = serial.to_ymd_hms_milli();
    let date = Date::new(year.try_into().ok()?, month.cast_signed(), day.cast_signed()).ok()?;
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    DateTime::from(date).checked_add(SignedDuration::from_millis(seconds * 1000 + i64::from(millis))).ok()
}

fn date(at: DateTime, zone: &TimeZone, lenient: bool) -> Option<Value> {
    let since_1970 = at.duration_since(DateTime::from(Date::constant(1970, 1, 1)));
    let wall = i64::try_from(since_1970.as_millis()).ok()?;
    let kind = if lenient || wall % DAY == 0 { Value::Date } else { Value::DateTime };
    Some(kind(from_wall(wall, zone)))
}
