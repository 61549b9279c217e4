//! From a field to the cell that its column takes, and from a cell to SQL.

use std::fmt::Write;

use bigdecimal::RoundingMode;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use millrace_record::format::json_text;
use millrace_record::{CompactString, Type, Value, java};

use super::{ColumnType, Notation, moment};
use crate::sql::{is_numeral, number};
use crate::{Dialect, row};

/// A decimal with more digits than this before or after its point is left in exponent form.
const MAX_PLAIN_SCALE: u64 = 1000;

/// What the cells of one database share.
#[derive(Clone)]
pub struct Encoding {
    pub dialect: Dialect,
    /// That of columns which have none.
    pub zone: TimeZone,
}

impl Encoding {
    /// Appends the cell. None if the column cannot take the value. `nanos` is what a time has below its millisecond.
    pub fn push(&self, column: ColumnType, value: &Value, nanos: i32, line: &mut String) -> Option<()> {
        let is_postgres = self.dialect == Dialect::Postgres;
        let is_number = column.field.is_number();
        let is_whole = matches!(column.field, Type::Short | Type::Integer | Type::Long);
        match value {
            Value::Null(_) => line.push_str(row::NULL),
            Value::ByteArray(bytes) if column.field == Type::ByteArray || column.notation == Notation::Tagged => {
                row::push_bytes(bytes, line);
            }
            Value::String(text) if column.field == Type::ByteArray => row::push_bytes(text.as_bytes(), line),
            Value::ByteArray(_) | Value::FileRef(_) => return None,
            _ if column.field == Type::ByteArray => return None,
            Value::String(text) => self.push_text(column, text, line)?,
            Value::List(items) if column.notation == Notation::Array => {
                self.push_text(column, &self.array(items)?, line)?
            }
            _ if column.notation == Notation::Json && (is_postgres || value.value_type().is_container()) => {
                row::push_text(&json_text(value).ok()?, line);
            }
            Value::Map(_) | Value::ListMap(_) | Value::List(_) => return None,
            Value::Boolean(is_true) if is_number || column.field == Type::Boolean => {
                line.push(if *is_true { '1' } else { '0' })
            }
            Value::Date(_) | Value::Time(_) | Value::DateTime(_) | Value::ZonedDateTime(_) if is_number => {
                return None;
            }
            Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) if column.is_time() || nanos > 0 => {
                self.push_moment(column, moment::of_millis(*millis, nanos), line)?;
            }
            Value::ZonedDateTime(zoned) if column.is_time() => {
                self.push_moment(column, zoned.timestamp().as_duration(), line)?
            }
            _ if let Some(whole) = value.as_whole() => _ = write!(line, "{whole}"),
            // As an INSERT would round them. COPY would refuse them, and SQLite would keep the fraction.
            Value::Float(float) if is_whole && float.is_finite() => _ = write!(line, "{:.0}", float.round_ties_even()),
            Value::Double(double) if is_whole && double.is_finite() => {
                _ = write!(line, "{:.0}", double.round_ties_even())
            }
            Value::Decimal(decimal)
                if is_whole && decimal.fractional_digit_count().unsigned_abs() <= MAX_PLAIN_SCALE =>
            {
                line.push_str(&decimal.with_scale_round(0, RoundingMode::HalfUp).to_plain_string());
            }
            Value::Float(float) if is_number && float.is_finite() => _ = write!(line, "{float}"),
            Value::Double(double) if is_number && double.is_finite() => _ = write!(line, "{double}"),
            Value::Double(double) if column.notation == Notation::Tagged && double.is_finite() => {
                _ = write!(line, "{double:?}")
            }
            _ => self.push_text(column, &plain_text(value, self.dialect, &self.zone), line)?,
        }
        Some(())
    }

    /// PostgreSQL judges text for itself. The others would take a word for 0, or store it in a column of numbers.
    fn push_text(&self, column: ColumnType, text: &str, line: &mut String) -> Option<()> {
        match (self.dialect, column.field) {
            _ if self.dialect != Dialect::MySql && text.contains('\0') => return None,
            (_, Type::Date | Type::DateTime) if is_ambiguous_date(text) => return None,
            (Dialect::Postgres | Dialect::MySql, Type::DateTime) if let Some(moment) = zoned_moment(text) => {
                self.push_moment(column, moment.as_duration(), line)?
            }
            (Dialect::Postgres, _) => row::push_text(text, line),
            (_, Type::Boolean) if text.eq_ignore_ascii_case("true") => line.push('1'),
            (_, Type::Boolean) if text.eq_ignore_ascii_case("false") => line.push('0'),
            (_, field) if field.is_number() || field == Type::Boolean => {
                text.trim().parse::<f64>().ok().filter(|number| number.is_finite())?;
                line.push_str(text.trim());
            }
            _ => {
                line.extend((column.notation == Notation::Tagged).then_some('\''));
                row::push_text(text, line);
            }
        }
        Some(())
    }

    fn push_moment(&self, column: ColumnType, moment: SignedDuration, line: &mut String) -> Option<()> {
        let utc = TimeZone::UTC;
        let zone = if column.notation == Notation::Utc { &utc } else { &self.zone };
        line.extend((column.notation == Notation::Tagged).then_some('\''));
        write_moment(moment, column, self.dialect, zone, line)
    }

    fn array(&self, items: &[Value]) -> Option<String> {
        let item = |item: &Value| match item {
            Value::Null(_) => Some("NULL".to_owned()),
            Value::List(inner) => self.array(inner),
            Value::ByteArray(_) | Value::FileRef(_) => None,
            Value::Double(double) => Some(double.to_string()),
            _ => {
                let text = plain_text(item, self.dialect, &self.zone);
                Some(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
            }
        };
        Some(format!("{{{}}}", items.iter().map(item).collect::<Option<Vec<_>>>()?.join(",")))
    }
}

impl ColumnType {
    pub(crate) fn is_time(self) -> bool {
        matches!(self.field, Type::Date | Type::Time | Type::DateTime)
    }

    /// SQL for a cell of this column.
    pub(crate) fn literal(self, cell: Option<&str>, dialect: Dialect) -> String {
        let Some(text) = cell else {
            return "NULL".to_owned();
        };
        let is_tagged = self.notation == Notation::Tagged;
        // In quotes, PostgreSQL reads it as the column's own type, and SQLite keeps every digit of a decimal.
        let may_be_bare = match (dialect, self.field) {
            (Dialect::Postgres, field) => matches!(field, Type::Short | Type::Integer | Type::Long | Type::Decimal),
            (Dialect::Sqlite, Type::Decimal) => false,
            (_, field) => {
                field.is_number() || field == Type::Boolean || is_tagged || self.notation == Notation::AnyTime
            }
        };
        match (text.strip_prefix("\\x"), text.strip_prefix('\'')) {
            (Some(digits), _) if self.field == Type::ByteArray || is_tagged => dialect.bytes(digits),
            (_, Some(text)) if is_tagged => dialect.text(text),
            _ if may_be_bare && is_numeral(text) => number(text),
            _ => dialect.text(text),
        }
    }
}

/// Such as `01/02/2024`, in which each database would guess the day and the month in its own way.
fn is_ambiguous_date(text: &str) -> bool {
    matches!(
        text.trim_start().as_bytes(),
        [b'0'..=b'9', b'/' | b'.' | b'-', b'0'..=b'9', ..]
            | [b'0'..=b'9', b'0'..=b'9', b'/' | b'.' | b'-', b'0'..=b'9', ..]
    )
}

/// A value as text that a database understands. Null is blank, and a map or a list is JSON.
pub fn plain_text(value: &Value, dialect: Dialect, zone: &TimeZone) -> CompactString {
    match value {
        Value::Null(_) => CompactString::default(),
        Value::Decimal(decimal) if decimal.fractional_digit_count().unsigned_abs() <= MAX_PLAIN_SCALE => {
            decimal.to_plain_string().into()
        }
        Value::ZonedDateTime(zoned) => zoned.strftime("%Y-%m-%d %H:%M:%S%.f%:z").to_string().into(),
        Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) => {
            let (mut text, column) = (String::new(), ColumnType::of_field(value.value_type()));
            let written = write_moment(moment::of_millis(*millis, 0), column, dialect, zone, &mut text);
            written.map_or_else(|| millis.to_string(), |()| text).into()
        }
        _ if value.value_type().is_container()
            && let Ok(json) = json_text(value) =>
        {
            json.into()
        }
        _ => java::value_text(value, zone),
    }
}

/// None for a moment beyond the year 9999.
fn write_moment(
    moment: SignedDuration,
    column: ColumnType,
    dialect: Dialect,
    zone: &TimeZone,
    text: &mut String,
) -> Option<()> {
    let (civil, offset) = moment::to_civil(moment, zone)?;
    let written = match column.field {
        _ if column.notation == Notation::Year => write!(text, "{}", civil.year()),
        Type::Date => write!(text, "{}", civil.date()),
        Type::Time => write!(text, "{}", civil.time()),
        // A column without a zone leaves the offset out.
        _ if dialect == Dialect::Postgres => {
            write!(text, "{} {}{offset}", civil.date(), civil.time())
        }
        _ => write!(text, "{} {}", civil.date(), civil.time()),
    };
    written.ok()
}

/// Only text with an offset is one. Looking for that first spares most cells a parse that fails.
fn zoned_moment(text: &str) -> Option<Timestamp> {
    text.get(10..)?.contains(['Z', 'z', '+', '-']).then(|| text.parse().ok())?
}
