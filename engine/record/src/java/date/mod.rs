//! Dates as text, in US English: `SimpleDateFormat` for instants and `DateTimeFormatter` for zoned times.

mod calendar;
mod parse;
mod pattern;
mod print;
mod resolve;
mod zone;

use std::sync::{Arc, LazyLock};

use calendar::Calendar;
pub use calendar::Moment;
use compact_str::{CompactString, format_compact};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ZonedDateTime};
use parse::Reading;
use pattern::{Dialect, Item};
pub use zone::{time_zone, zone_id};

use super::Error;

/// A `SimpleDateFormat` pattern, such as `yyyy-MM-dd HH:mm:ss.SSS`. Instants are milliseconds since the epoch.
#[derive(Debug, Clone)]
pub struct DatePattern {
    text: Arc<str>,
    items: Arc<[Item]>,
}

impl DatePattern {
    pub fn compile(pattern: &str) -> Result<DatePattern, Error> {
        Ok(DatePattern { text: pattern.into(), items: pattern::compile(pattern, Dialect::Simple)?.into() })
    }

    pub fn format(&self, millis: i64, zone: &TimeZone) -> CompactString {
        print::print(&self.items, &Moment::at(millis, zone), zone)
    }

    /// `zone` applies unless the text names its own. When `lenient`, February 31 rolls over into March and
    /// trailing text is ignored, as in Java; otherwise both are refused.
    pub fn parse(&self, text: &str, zone: &TimeZone, lenient: bool) -> Result<i64, Error> {
        let refuse = |reason: &str| mismatch(text, &self.text, reason);
        let (reading, rest) = Reading::of(&self.items, text, zone, lenient).ok_or_else(|| refuse(""))?;
        let local = reading.local_millis(Calendar::Hybrid);
        let offset = reading.offset.unwrap_or_else(|| zone::offset_for_local(zone, local));
        let millis = local - i64::from(offset) * 1000;
        if !lenient {
            let offset = reading.offset.unwrap_or_else(|| zone::offset_at(zone, millis));
            reading.verify(rest, &Moment::new(millis, offset, Calendar::Hybrid)).map_err(|reason| refuse(&reason))?;
        }
        Ok(millis)
    }
}

/// How a ZONED_DATETIME is written and read.
#[derive(Debug, Clone)]
pub struct ZonedPattern(Zoned);

#[derive(Debug, Clone)]
enum Zoned {
    Iso { with_zone: bool },
    Custom { text: Arc<str>, items: Arc<[Item]> },
}

impl ZonedPattern {
    /// `2020-07-01T14:30:15+02:00`
    pub const ISO_OFFSET: ZonedPattern = ZonedPattern(Zoned::Iso { with_zone: false });
    /// `2020-07-01T14:30:15+02:00[Europe/Berlin]`
    pub const ISO_ZONED: ZonedPattern = ZonedPattern(Zoned::Iso { with_zone: true });

    /// A `DateTimeFormatter` pattern, in which `S` is a fraction, `VV` a zone id and `[…]` optional.
    pub fn compile(pattern: &str) -> Result<ZonedPattern, Error> {
        Ok(ZonedPattern(Zoned::Custom {
            text: pattern.into(),
            items: pattern::compile(pattern, Dialect::Zoned)?.into(),
        }))
    }

    /// Whether the pattern has an offset or a zone, without which it can read nothing.
    pub fn has_zone(&self) -> bool {
        match &self.0 {
            Zoned::Iso { .. } => true,
            Zoned::Custom { items, .. } => items.iter().any(Item::has_zone),
        }
    }

    pub fn format(&self, zoned: &ZonedDateTime) -> CompactString {
        match &self.0 {
            Zoned::Iso { with_zone } => iso_text(format_compact!("{}", zoned.datetime()), zoned, *with_zone),
            Zoned::Custom { items, .. } => print::print(items, &Moment::of_zoned(zoned), zoned.time_zone()),
        }
    }

    pub fn parse(&self, text: &str) -> Result<ZonedDateTime, Error> {
        match &self.0 {
            Zoned::Iso { with_zone } => parse_iso(text, *with_zone).ok_or_else(|| {
                mismatch(text, if *with_zone { "yyyy-MM-dd'T'HH:mm:ssX[VV]" } else { "yyyy-MM-dd'T'HH:mm:ssX" }, "")
            }),
            Zoned::Custom { text: pattern, items } => {
                parse_custom(items, text).map_err(|reason| mismatch(text, pattern, &reason))
            }
        }
    }
}

fn parse_iso(text: &str, with_zone: bool) -> Option<ZonedDateTime> {
    let pieces = Pieces::parse(text).ok()?;
    let offset = pieces.to_numeric_offset()?;
    let zone = match pieces.to_time_zone().ok()? {
        Some(zone) => with_zone.then_some(zone)?,
        None => zone::nameless(offset),
    };
    Some(offset.to_timestamp(pieces.date().to_datetime(pieces.time()?)).ok()?.to_zoned_datetime(zone))
}

fn parse_custom(items: &[Item], text: &str) -> Result<ZonedDateTime, String> {
    let (reading, rest) = Reading::of(items, text, &TimeZone::UTC, false).ok_or("")?;
    let local = reading.local_millis(Calendar::Gregorian);
    reading.verify(rest, &Moment::new(local, 0, Calendar::Gregorian))?;
    let offset = reading.offset.and_then(|seconds| Offset::from_seconds(seconds).ok());
    let zone = reading.zone.clone().or(offset.map(zone::nameless)).ok_or("it has no offset or zone")?;
    let placed = Timestamp::new(local.div_euclid(1000), reading.nanosecond()).and_then(|local| {
        let local = Offset::UTC.to_datetime(local);
        offset.map_or_else(|| zone.to_timestamp(local), |offset| offset.to_timestamp(local))
    });
    Ok(placed.map_err(|_| "its year is out of range")?.to_zoned_datetime(zone))
}

fn mismatch(text: &str, pattern: &str, reason: &str) -> Error {
    let separator = if reason.is_empty() { "" } else { ": " };
    Error(format!("`{text}` is not a date of the form `{pattern}`{separator}{reason}"))
}

fn iso_text(mut local: CompactString, zoned: &ZonedDateTime, with_zone: bool) -> CompactString {
    print::push_offset(&mut local, zoned.offset().seconds(), pattern::OffsetStyle::ISO);
    local.extend(zoned.time_zone().iana_name().filter(|_| with_zone).into_iter().flat_map(|name| ["[", name, "]"]));
    local
}

/// As `ZonedDateTime.toString`, which leaves out seconds of zero and writes a fraction in threes.
pub fn zoned_text(zoned: &ZonedDateTime) -> CompactString {
    let mut local = format_compact!("{:.9}", zoned.datetime());
    for zeros in ["000", "000", ".000", ":00"] {
        let Some(shorter) = local.strip_suffix(zeros) else { break };
        local.truncate(shorter.len());
    }
    iso_text(local, zoned, true)
}

/// As `Date.toString`: `Tue Mar 01 00:00:00 UTC 2016`.
pub fn date_text(millis: i64, zone: &TimeZone) -> CompactString {
    static PATTERN: LazyLock<DatePattern> =
        LazyLock::new(|| DatePattern::compile("EEE MMM dd HH:mm:ss zzz y").expect("the pattern is valid"));
    PATTERN.format(millis, zone)
}

#[cfg(test)]
mod tests;
