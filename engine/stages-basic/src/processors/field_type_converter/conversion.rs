//! One row's conversion, compiled, and what it makes of each type.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use millrace_record::java::{self, Charset, DatePattern, ZonedPattern};
use millrace_record::{FieldPath, RecordError, Type, Value};
use millrace_stage::SettingError;

use super::locale::Locale;
use super::number::NumberConversion;
use super::options::{DatesAs, EmptyText, Options, ZonedFormat};

/// How many characters of a value an error quotes.
const QUOTED: usize = 80;

const YEAR_1000: i64 = -30_610_224_000_000;

const NO_CONVERSION: &str = "There is no conversion between these types";

pub struct Conversion {
    to: Type,
    lenient: bool,
    empty_text: EmptyText,
    locale: Locale,
    number: NumberConversion,
    date_format: DateFormat,
    long_as_date: bool,
    zoned_pattern: ZonedPattern,
    /// The zone of dates as text.
    zone: TimeZone,
    /// The zone of a new ZONED_DATETIME.
    target_zone: TimeZone,
    charset: Charset,
}

enum DateFormat {
    Pattern(DatePattern),
    /// A count of units of this many milliseconds since 1970.
    Unix(i64),
}

pub enum Converted {
    To(Value),
    Unchanged,
    Removed,
}

/// Why a value cannot be converted, as sentences without the last full stop.
type Reason = Cow<'static, str>;

impl Conversion {
    pub fn compile(options: Options, lenient: bool, zone: &TimeZone) -> Result<Self, SettingError> {
        let at = |field: &'static str| move |error: java::Error| SettingError::new(field, error);
        let to = options.to.into();
        let zoned_pattern = match options.zoned_format {
            ZonedFormat::IsoZoned => ZonedPattern::ISO_ZONED,
            ZonedFormat::IsoOffset => ZonedPattern::ISO_OFFSET,
            ZonedFormat::Pattern => ZonedPattern::compile(&options.zoned_pattern).map_err(at("zoned_pattern"))?,
        };
        if to == Type::ZonedDateTime && !zoned_pattern.has_zone() {
            let message =
                "The pattern has no zone. Add `XXX` for an offset or `VV` for a zone, or convert to DATETIME.";
            return Err(SettingError::new("zoned_pattern", message).with_code("CONVERTER_03"));
        }
        Ok(Self {
            to,
            lenient,
            empty_text: options.empty_text,
            locale: Locale::named(&options.locale).map_err(|message| SettingError::new("locale", message))?,
            number: NumberConversion { to, scale: options.scale, rounding: options.rounding, lenient },
            date_format: match options.dates_as {
                DatesAs::Pattern => {
                    DateFormat::Pattern(DatePattern::compile(&options.date_format).map_err(at("date_format"))?)
                }
                DatesAs::UnixSeconds => DateFormat::Unix(1000),
                DatesAs::UnixMilliseconds => DateFormat::Unix(1),
            },
            long_as_date: options.long_as_date,
            zoned_pattern,
            zone: zone.clone(),
            target_zone: match options.time_zone.as_str() {
                "" => zone.clone(),
                name => java::zone_id(name).map_err(at("time_zone"))?,
            },
            charset: Charset::named(&options.charset).map_err(at("charset"))?,
        })
    }

    /// What [`Conversion::apply`] gives for text such as `12` or `-3.25`, the quick way. Any other text gives none.
    #[inline]
    pub fn plain_number(&self, text: &str) -> Option<Value> {
        let number = java::short_decimal(text)?;
        match self.to {
            Type::Double if number.scale == 0 || self.locale.has_point_before(number.scale) => {
                Some(number.as_double().into())
            }
            Type::Long => number.as_whole().map(Value::Long),
            Type::Integer => number.as_whole()?.try_into().ok().map(Value::Integer),
            _ => None,
        }
    }

    pub fn apply(&self, value: &Value) -> Result<Converted, Reason> {
        let from = value.value_type();
        if from == Type::ZonedDateTime && !matches!(self.to, Type::String | Type::ZonedDateTime) {
            return Err("Convert it to STRING first".into());
        }
        Ok(Converted::To(match (value, self.empty_text) {
            _ if from == self.to && matches!(from, Type::String | Type::ZonedDateTime) => {
                return Ok(Converted::Unchanged);
            }
            (Value::Null(_), _) => Value::Null(self.to),
            (Value::String(text), EmptyText::Null) if text.is_empty() => Value::Null(self.to),
            (Value::String(text), EmptyText::Remove) if text.is_empty() => return Ok(Converted::Removed),
            (Value::String(text), EmptyText::Leave) if text.is_empty() => return Ok(Converted::Unchanged),
            (Value::String(text), _) => self.read(text)?,
            _ if self.to == Type::String => self.write(value)?,
            _ => self.cast(value)?,
        }))
    }

    pub fn error(&self, path: &FieldPath, value: &Value, reason: &str) -> RecordError {
        let from = value.value_type();
        let code = if from == Type::ZonedDateTime { "CONVERTER_04" } else { "CONVERTER_00" };
        let text = java::value_text(value, &self.zone);
        let shown = text.char_indices().nth(QUOTED).map_or(text.to_string(), |(end, _)| format!("{}…", &text[..end]));
        let reason = reason.trim_end_matches('.');
        // A date's reason quotes the text, which this message has just done.
        let reason = reason.replacen(&format!("`{shown}` is"), "It is", 1);
        RecordError::new(code, format!("Cannot convert {path} from {from} “{shown}” to {}. {reason}.", self.to))
    }

    fn read(&self, text: &str) -> Result<Value, Reason> {
        let trimmed = java::trim(text);
        let unreadable = |error: java::Error| Reason::from(error.to_string());
        match self.to {
            Type::ByteArray => Ok(Value::ByteArray(text.into())),
            Type::Boolean if trimmed.eq_ignore_ascii_case("true") => Ok(true.into()),
            Type::Boolean if self.lenient || trimmed.eq_ignore_ascii_case("false") => Ok(false.into()),
            _ if text.is_empty() => Err("Choose what becomes of empty text, such as null".into()),
            Type::Boolean => Err("It is neither `true` nor `false`".into()),
            Type::Char => {
                let first = text.chars().next().filter(|first| self.lenient || first.len_utf8() == text.len());
                first.map(Value::Char).ok_or("It has more than one character".into())
            }
            Type::Date | Type::Time | Type::DateTime => match &self.date_format {
                DateFormat::Pattern(pattern) => self.read_date(pattern, trimmed),
                DateFormat::Unix(_) => {
                    self.cast(&Value::Long(trimmed.parse().map_err(|_| "It is not a whole number")?))
                }
            },
            Type::ZonedDateTime => self.zoned_pattern.parse(trimmed).map(Value::from).map_err(unreadable),
            _ => {
                let digits =
                    self.locale.normalize(trimmed, self.lenient).ok_or_else(|| self.locale.complaint(trimmed))?;
                Ok(self.number.read(&digits)?)
            }
        }
    }

    fn read_date(&self, pattern: &DatePattern, text: &str) -> Result<Value, Reason> {
        let has_full_year = || text.as_bytes().windows(4).any(|run| run.iter().all(u8::is_ascii_digit));
        match pattern.parse(text, &self.zone, self.lenient) {
            Ok(millis) if millis < YEAR_1000 && !self.lenient && !has_full_year() => {
                Err("Its year is short. Write `yy` in Date format for a year of two digits".into())
            }
            Ok(millis) => Ok(self.instant(millis)),
            Err(error) => {
                Err(format!("{error}. Check Date format, and its order of day (`dd`) and month (`MM`)").into())
            }
        }
    }

    fn write(&self, value: &Value) -> Result<Value, Reason> {
        Ok(match value {
            Value::Long(millis) if self.long_as_date => self.date_text(*millis),
            Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) => self.date_text(*millis),
            Value::ZonedDateTime(zoned) => self.zoned_pattern.format(zoned).into(),
            Value::ByteArray(bytes) => {
                let text = self.charset.decode(bytes);
                if !self.lenient && text.contains(char::REPLACEMENT_CHARACTER) && self.charset.encode(&text) != *bytes {
                    return Err("The bytes are not text in this charset".into());
                }
                text.into()
            }
            Value::Map(_) | Value::List(_) | Value::ListMap(_) | Value::FileRef(_) => return Err(NO_CONVERSION.into()),
            _ => java::value_text(value, &self.zone).into(),
        })
    }

    /// Between two types of which neither is text.
    fn cast(&self, value: &Value) -> Result<Value, Reason> {
        let from = value.value_type();
        match (value, value.as_millis(), self.to) {
            (_, _, to) if from.is_number() && (to.is_number() || to == Type::Boolean) => Ok(self.number.cast(value)?),
            (_, _, to) if from == to => Ok(value.clone()),
            (&Value::Boolean(flag), _, Type::Short | Type::Integer | Type::Long) => {
                Ok(self.number.cast(&i32::from(flag).into())?)
            }
            (_, Some(millis), Type::Date | Type::Time | Type::DateTime) => Ok(self.instant(millis)),
            (_, None, Type::Date | Type::Time | Type::DateTime) => match (&self.date_format, value.as_whole()) {
                (DateFormat::Unix(unit), Some(count)) => {
                    Ok(self.instant(count.checked_mul(*unit).ok_or("It is too far from 1970")?))
                }
                (DateFormat::Pattern(_), Some(millis)) if from == Type::Long => Ok(self.instant(millis)),
                (DateFormat::Pattern(_), Some(_)) => {
                    Err("Say whether it is a Unix time in seconds or milliseconds".into())
                }
                (_, None) => Err(NO_CONVERSION.into()),
            },
            (_, Some(millis), Type::Long) => Ok(millis.into()),
            (_, Some(millis), Type::ZonedDateTime) => {
                let instant =
                    Timestamp::from_millisecond(millis).map_err(|_| "Its year is not between -9999 and 9999")?;
                Ok(instant.to_zoned_datetime(self.target_zone.clone()).into())
            }
            _ => Err(NO_CONVERSION.into()),
        }
    }

    fn date_text(&self, millis: i64) -> Value {
        match &self.date_format {
            DateFormat::Pattern(pattern) => pattern.format(millis, &self.zone).into(),
            DateFormat::Unix(unit) => millis.div_euclid(*unit).to_string().into(),
        }
    }

    fn instant(&self, millis: i64) -> Value {
        match self.to {
            Type::Date => Value::Date(millis),
            Type::Time => Value::Time(millis),
            _ => Value::DateTime(millis),
        }
    }
}
