//! From a field to the text that its column takes. What is refused here costs no failed load.

use std::borrow::Cow;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime, civil};
use millrace_record::format::json_text;
use millrace_record::{BigDecimal, Type, Value, java};
use millrace_stage::Json;

use super::DataForm;
use crate::client::{Kind, TableColumn, hex};

/// What Snowflake allows a column whose type gives no length.
const MAX_TEXT: i64 = 16 << 20;
const MAX_DIGITS: i64 = 38;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Null,
    Sure(String),
    /// Only Snowflake can tell whether the column takes it, as with a date in a form other than ISO's.
    Doubtful(String),
}

pub struct Cells<'a> {
    pub form: &'a DataForm,
    pub zone: &'a TimeZone,
}

impl Cell {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Null => None,
            Self::Sure(text) | Self::Doubtful(text) => Some(text),
        }
    }
}

impl Cells<'_> {
    /// `nanos` is the part of a time that is below a millisecond. The error is a clause that says why it is unfit.
    pub fn cell(&self, value: &Value, nanos: i32, column: &TableColumn) -> Result<Cell, &'static str> {
        let text = value.as_str().map(|text| self.tidy(text));
        let is_null_text = |text: &str| self.form.null_texts.iter().any(|null| null == text);
        if value.is_null() || text.as_deref().is_some_and(is_null_text) {
            return Ok(Cell::Null);
        }
        let (text, unfit) = (text.as_deref(), "the column cannot take a value of that type");
        let fitting = |length: usize| length as i64 <= column.sizes.first().copied().unwrap_or(MAX_TEXT);
        match column.kind {
            Kind::Text => {
                let text = text.map(str::to_owned).or_else(|| self.text_of(value, nanos)).ok_or(unfit)?;
                if fitting(text.chars().count()) { Ok(Cell::Sure(text)) } else { Err("it is too long") }
            }
            Kind::Binary => {
                let Value::ByteArray(bytes) = value else {
                    return text.map(|text| Cell::Doubtful(text.to_owned())).ok_or(unfit);
                };
                if fitting(bytes.len()) { Ok(Cell::Sure(hex(bytes))) } else { Err("it is too long") }
            }
            Kind::Number => self.number(&numeral(value, text).ok_or(unfit)?, column).map(Cell::Sure),
            Kind::Float => {
                let number: f64 = numeral(value, text).ok_or(unfit)?.parse().map_err(|_| "it is not a number")?;
                Ok(Cell::Sure(format!("{number:e}")))
            }
            Kind::Boolean => {
                let spelt = text.map_or_else(|| java::value_text(value, self.zone).to_string(), str::to_owned);
                match spelt.trim().to_lowercase().as_str() {
                    "true" | "t" | "yes" | "y" | "on" | "1" => Ok(Cell::Sure("true".to_owned())),
                    "false" | "f" | "no" | "n" | "off" | "0" => Ok(Cell::Sure("false".to_owned())),
                    _ => Err("it is neither true nor false"),
                }
            }
            Kind::Variant | Kind::Object | Kind::Array => {
                let is_json = |text: &&str| text.starts_with(['{', '[']) && serde_json::from_str::<Json>(text).is_ok();
                let json = text.filter(is_json).map(str::to_owned).or_else(|| json_text(value).ok()).ok_or(unfit)?;
                match (column.kind, json.as_bytes().first()) {
                    (Kind::Variant, _) | (Kind::Object, Some(b'{')) | (Kind::Array, Some(b'[')) => Ok(Cell::Sure(json)),
                    _ => Err(unfit),
                }
            }
            Kind::Other => text.map(str::to_owned).or_else(|| json_text(value).ok()).map(Cell::Doubtful).ok_or(unfit),
            kind => match (self.moment(value, nanos).or_else(|| self.parse_moment(text?, kind)), kind.time_format()) {
                (Some(moment), Some(format)) => Ok(Cell::Sure(moment.strftime(format).to_string())),
                _ => text
                    .map(str::to_owned)
                    .or_else(|| Some(value.as_whole()?.to_string()))
                    .map(Cell::Doubtful)
                    .ok_or(unfit),
            },
        }
    }

    fn tidy<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = if self.form.trim_spaces { text.trim_matches(' ') } else { text };
        match self.form.replace_line_breaks && text.contains(['\r', '\n']) {
            true => text.replace("\r\n", "\n").replace(['\r', '\n'], &self.form.line_break_replacement).into(),
            false => text.into(),
        }
    }

    fn text_of(&self, value: &Value, nanos: i32) -> Option<String> {
        match value {
            Value::FileRef(_) => None,
            Value::ByteArray(bytes) => Some(hex(bytes)),
            Value::Decimal(number) if number.fractional_digit_count().abs() <= 1000 => Some(number.to_plain_string()),
            _ if value.value_type().is_container() => json_text(value).ok(),
            _ => match Kind::of(type_for(value.value_type())).time_format() {
                Some(format) => Some(self.moment(value, nanos)?.strftime(format).to_string()),
                None => Some(java::value_text(value, self.zone).into()),
            },
        }
    }

    /// At the column's scale, so that equal keys are spelt alike.
    fn number(&self, numeral: &str, column: &TableColumn) -> Result<String, &'static str> {
        let size = |at: usize, usual| column.sizes.get(at).copied().unwrap_or(usual);
        let (precision, scale) = (size(0, MAX_DIGITS), size(1, 0));
        let number = Some(numeral).filter(|it| it.len() < 1000).and_then(|it| it.parse::<BigDecimal>().ok());
        let number = number.ok_or("it is not a number")?.normalized();
        let whole_digits =
            |number: &BigDecimal| (number.digits() as i64).saturating_sub(number.fractional_digit_count());
        if number.fractional_digit_count() > scale && !self.form.round_numbers {
            return Err("it has more decimals than the column keeps");
        }
        // An exponent that is far out would take long to write out.
        let rounded = match whole_digits(&number) {
            digits if digits > MAX_DIGITS => return Err("it is too large"),
            digits if digits < -MAX_DIGITS => BigDecimal::default().with_scale(scale),
            _ => number.with_scale_round(scale, bigdecimal::RoundingMode::HalfUp),
        };
        if rounded.digits() as i64 > precision { Err("it is too large") } else { Ok(rounded.to_plain_string()) }
    }

    fn moment(&self, value: &Value, nanos: i32) -> Option<ZonedDateTime> {
        if let Value::ZonedDateTime(moment) = value {
            return Some((**moment).clone());
        }
        let moment = Timestamp::from_millisecond(value.as_millis()?).ok()?;
        Some(moment.checked_add(SignedDuration::from_nanos(nanos.into())).ok()?.to_zoned_datetime(self.zone.clone()))
    }

    /// Only ISO's forms. As in Snowflake, a column without a zone keeps the clock's reading and drops any offset.
    fn parse_moment(&self, text: &str, kind: Kind) -> Option<ZonedDateTime> {
        if kind == Kind::Time {
            let time: civil::Time = Some(text).filter(|text| text.get(2..3) == Some(":"))?.parse().ok()?;
            return Some(
                TimeZone::UTC
                    .to_timestamp(civil::date(1970, 1, 1).to_datetime(time))
                    .ok()?
                    .to_zoned_datetime(TimeZone::UTC),
            );
        }
        let pieces = jiff::fmt::temporal::Pieces::parse(Some(text).filter(|text| text.get(4..5) == Some("-"))?).ok()?;
        let zone = match pieces.to_numeric_offset() {
            _ if matches!(kind, Kind::Date | Kind::TimestampNtz) => TimeZone::UTC,
            Some(offset) => TimeZone::fixed(offset),
            None => self.zone.clone(),
        };
        let moment = zone.to_timestamp(pieces.date().to_datetime(pieces.time().unwrap_or_default())).ok()?;
        Some(moment.to_zoned_datetime(zone))
    }
}

fn numeral(value: &Value, text: Option<&str>) -> Option<String> {
    match value {
        Value::Boolean(flag) => Some(u8::from(*flag).to_string()),
        Value::Float(number) => Some(number.to_string()),
        Value::Double(number) => Some(number.to_string()),
        Value::Decimal(number) => Some(number.to_string()),
        _ => text.map(|text| text.trim().to_owned()).or_else(|| Some(value.as_whole()?.to_string())),
    }
}

/// The type of a new column. `scale` is what the field's attribute says of a decimal.
pub fn column_type(value: &Value, scale: Option<i64>) -> String {
    if value.value_type() != Type::Decimal {
        return type_for(value.value_type()).to_owned();
    }
    // Later values may have more decimals than the first.
    let seen = if let Value::Decimal(number) = value { number.fractional_digit_count() } else { 0 };
    let scale = scale.filter(|scale| (seen.max(0)..MAX_DIGITS).contains(scale)).unwrap_or(seen.clamp(9, 18));
    format!("NUMBER({MAX_DIGITS},{scale})")
}

fn type_for(field: Type) -> &'static str {
    match field {
        Type::Boolean => "BOOLEAN",
        Type::Byte | Type::Short | Type::Integer | Type::Long | Type::Decimal => "NUMBER(38,0)",
        Type::Float | Type::Double => "FLOAT",
        Type::Char | Type::String | Type::FileRef => "VARCHAR",
        Type::ByteArray => "BINARY",
        Type::Date => "DATE",
        Type::Time => "TIME",
        Type::DateTime => "TIMESTAMP_NTZ",
        Type::ZonedDateTime => "TIMESTAMP_TZ",
        Type::Map | Type::List | Type::ListMap => "VARIANT",
    }
}
