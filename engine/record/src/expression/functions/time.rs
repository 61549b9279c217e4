//! `time:` functions, and those that build a folder's name from a time.

use compact_str::{CompactString, format_compact};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::read::Unchecked;
use crate::Value;
use crate::expression::{Evaluated, Frame, coerce, fail};
use crate::java::{self, DatePattern, Moment};

functions! { frame;
    Chance {
        /// The present time.
        "time:now"() => Value::DateTime(now());
        /// A zone's present offset from UTC, in milliseconds.
        "time:timeZoneOffset"(zone: zone) => offset(now(), zone, frame)?;
        /// A zone's offset from UTC at a date, in milliseconds.
        "time:dateTimeZoneOffset"(date: date, zone: zone) => offset(date.unwrap_or_else(now), zone, frame)?;
    }
    Nothing {
        /// The date at so many milliseconds since the epoch.
        "time:millisecondsToDateTime"(milliseconds: long) => Value::DateTime(milliseconds);
        /// A date in milliseconds since the epoch; 0 for null.
        "time:dateTimeToMilliseconds"(date: date) => date.unwrap_or(0);
        /// The same time of day on 1 January 1970.
        "time:trimDate"(date: date) => adjust(date, frame, |at| (at.year, at.month, at.day) = (1970, 1, 1));
        /// The same day at midnight, with the milliseconds kept.
        "time:trimTime"(date: date) => adjust(date, frame, |at| (at.hour, at.minute, at.second) = (0, 0, 0));
        /// Writes a date by a pattern such as `yyyy-MM-dd HH:mm`.
        "time:extractStringFromDate"(date: date, pattern: date_pattern) => format(date, pattern, frame.zone())?;
        /// Writes a date by a pattern, in a zone.
        "time:extractStringFromDateTZ"(date: date, zone: zone, pattern: date_pattern) =>
            in_zone(zone, frame, |zone| format(date, pattern, zone))?;
        /// Writes a date by a pattern, and gives its digits as a number.
        "time:extractLongFromDate"(date: date, pattern: date_pattern) => {
            let digits: CompactString = format(date, pattern, frame.zone())?.matches(char::is_numeric).collect();
            coerce::long(&digits.into(), frame)?
        };
        /// Reads a date by a pattern; null for empty text.
        "time:extractDateFromString"(text: text, pattern: date_pattern) =>
            parse(&text, pattern, frame.zone(), frame)?.map(Value::DateTime);
        /// Reads a date by a pattern, in a zone.
        "time:createDateFromStringTZ"(text: text, zone: zone, pattern: date_pattern) =>
            in_zone(zone, frame, |zone| parse(&text, pattern, zone, frame))?.map(Value::DateTime);
        /// Turns `2016-05-17 10:20:30.400000506` into epoch milliseconds, `<n>` and the nanoseconds left over.
        "time:extractNanosecondsFromString"(text: text) => split_nanoseconds(&text, frame)?;
    }
    Time {
        /// The year, in four digits.
        "YYYY"() => format_compact!("{:04}", frame.time()?.year);
        /// The year, in two digits.
        "YY"() => two_digits(frame.time()?.year.rem_euclid(100));
        /// The month, from 01 to 12.
        "MM"() => two_digits(frame.time()?.month);
        /// The day of the month, from 01 to 31.
        "DD"() => two_digits(frame.time()?.day);
        /// The hour, from 00 to 23.
        "hh"() => two_digits(frame.time()?.hour);
        /// The minute, from 00 to 59.
        "mm"() => two_digits(frame.time()?.minute);
        /// The second, from 00 to 59.
        "ss"() => two_digits(frame.time()?.second);
        /// The millisecond, from 000 to 999.
        "SSS"() => format_compact!("{:03}", frame.time()?.nanosecond / 1_000_000);
        /// Rounds `hh()`, `mm()` or `ss()` down to a step: `every(15, mm())` gives 00, 15, 30 or 45.
        "every"(step: long, unit: clock_unit) => every(step, unit)?;
    }
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn two_digits(number: i64) -> CompactString {
    format_compact!("{number:02}")
}

fn every(step: i64, (value, span): (i64, i64)) -> Evaluated<CompactString> {
    if !(1..span).contains(&step) || span % step != 0 {
        return fail(format!("The step of `every` must divide {span}, which {step} does not"));
    }
    Ok(two_digits(value - value % step))
}

fn offset(millis: i64, zone: Unchecked<TimeZone>, frame: &Frame) -> Evaluated<i64> {
    Ok(i64::from(Moment::at(millis, zone?.as_deref().unwrap_or(frame.zone())).offset) * 1000)
}

fn adjust(date: Option<i64>, frame: &Frame, change: fn(&mut Moment)) -> Option<Value> {
    let mut moment = Moment::at(date?, frame.zone());
    change(&mut moment);
    Some(Value::DateTime(moment.to_millis(frame.zone())))
}

fn format(date: Option<i64>, pattern: Unchecked<DatePattern>, zone: &TimeZone) -> Result<CompactString, java::Error> {
    let Some(millis) = date else { return Ok(CompactString::default()) };
    Ok(pattern?.map(|pattern| pattern.format(millis, zone)).unwrap_or_default())
}

fn parse(
    text: &str,
    pattern: Unchecked<DatePattern>,
    zone: &TimeZone,
    frame: &Frame,
) -> Result<Option<i64>, java::Error> {
    if text.is_empty() {
        return Ok(None);
    }
    pattern?.map(|pattern| pattern.parse(text, zone, frame.environment.lenient)).transpose()
}

/// In Data Collector, the functions that take a zone give blank or null where the others fail.
fn in_zone<T: Default>(
    zone: Unchecked<TimeZone>,
    frame: &Frame,
    apply: impl FnOnce(&TimeZone) -> Result<T, java::Error>,
) -> Evaluated<T> {
    match zone.and_then(|zone| zone.map_or_else(|| Ok(T::default()), |zone| apply(&zone))) {
        Err(_) if frame.environment.lenient => Ok(T::default()),
        result => Ok(result?),
    }
}

fn split_nanoseconds(text: &str, frame: &Frame) -> Evaluated<String> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let (seconds, fraction) = java::trim(text).split_once('.').unwrap_or((text, "0"));
    let is_fraction = (1..=9).contains(&fraction.len()) && fraction.bytes().all(|byte| byte.is_ascii_digit());
    let Some(nanos) = format!("{fraction:0<9}").parse::<i64>().ok().filter(|_| is_fraction) else {
        return coerce::mismatch("a time with at most nine digits after its seconds", &text.into());
    };
    let whole = DatePattern::compile("yyyy-MM-dd HH:mm:ss")?.parse(seconds, frame.zone(), frame.environment.lenient)?;
    Ok(match (whole + nanos / 1_000_000, nanos % 1_000_000) {
        (millis, 0) => millis.to_string(),
        (millis, rest) => format!("{millis}<n>{rest}"),
    })
}
