//! Java's ids and names for time zones, and its choice of offset where there is a doubt.

use compact_str::CompactString;
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::java::Error;

/// Before this instant, `java.util.TimeZone` knows no history and gives a zone's present standard offset.
const YEAR_1900: i64 = -2_208_988_800_000;

/// The three-letter ids that Java has beside the IANA database's.
#[rustfmt::skip]
const SHORT_IDS: &[(&str, &str)] = &[
    ("ACT", "Australia/Darwin"), ("AET", "Australia/Sydney"), ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"), ("AST", "America/Anchorage"), ("BET", "America/Sao_Paulo"), ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"), ("CNT", "America/St_Johns"), ("CST", "America/Chicago"), ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"), ("ECT", "Europe/Paris"), ("EST", "America/Panama"), ("HST", "Pacific/Honolulu"),
    ("IET", "America/Indiana/Indianapolis"), ("IST", "Asia/Kolkata"), ("JST", "Asia/Tokyo"), ("MIT", "Pacific/Apia"),
    ("MST", "America/Phoenix"), ("NET", "Asia/Yerevan"), ("NST", "Pacific/Auckland"), ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"), ("PRT", "America/Puerto_Rico"), ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"), ("VST", "Asia/Ho_Chi_Minh"),
];

/// Abbreviation, full name and minutes east. Of two with one abbreviation, text is read as the first.
#[rustfmt::skip]
const NAMES: &[(&str, &str, i32)] = &[
    ("UTC", "Coordinated Universal Time", 0), ("GMT", "Greenwich Mean Time", 0), ("BST", "British Summer Time", 60),
    ("WET", "Western European Standard Time", 0), ("WEST", "Western European Summer Time", 60),
    ("CET", "Central European Standard Time", 60), ("CEST", "Central European Summer Time", 120),
    ("EET", "Eastern European Standard Time", 120), ("EEST", "Eastern European Summer Time", 180),
    ("MSK", "Moscow Standard Time", 180), ("WAT", "West Africa Standard Time", 60), ("CAT", "Central Africa Time", 120),
    ("SAST", "South Africa Standard Time", 120), ("EAT", "East Africa Time", 180),
    ("PKT", "Pakistan Standard Time", 300), ("IST", "India Standard Time", 330),
    ("WIB", "Western Indonesia Time", 420), ("SGT", "Singapore Standard Time", 480),
    ("HKT", "Hong Kong Standard Time", 480), ("JST", "Japan Standard Time", 540), ("KST", "Korean Standard Time", 540),
    ("AWST", "Australian Western Standard Time", 480),
    ("ACST", "Australian Central Standard Time", 570), ("ACDT", "Australian Central Daylight Time", 630),
    ("AEST", "Australian Eastern Standard Time", 600), ("AEDT", "Australian Eastern Daylight Time", 660),
    ("NZST", "New Zealand Standard Time", 720), ("NZDT", "New Zealand Daylight Time", 780),
    ("BRT", "Brasilia Standard Time", -180),
    ("NST", "Newfoundland Standard Time", -210), ("NDT", "Newfoundland Daylight Time", -150),
    ("AST", "Atlantic Standard Time", -240), ("ADT", "Atlantic Daylight Time", -180),
    ("EST", "Eastern Standard Time", -300), ("EDT", "Eastern Daylight Time", -240),
    ("CST", "Central Standard Time", -360), ("CDT", "Central Daylight Time", -300), ("CST", "China Standard Time", 480),
    ("MST", "Mountain Standard Time", -420), ("MDT", "Mountain Daylight Time", -360),
    ("PST", "Pacific Standard Time", -480), ("PDT", "Pacific Daylight Time", -420),
    ("AKST", "Alaska Standard Time", -540), ("AKDT", "Alaska Daylight Time", -480),
    ("HST", "Hawaii-Aleutian Standard Time", -600),
];

/// As `TimeZone.getTimeZone`: `Europe/Paris`, `CST` or `GMT+02:00`, but not a bare `+02:00`.
pub fn time_zone(id: &str) -> Result<TimeZone, Error> {
    let name = SHORT_IDS.iter().find(|(short, _)| *short == id).map_or(id, |(_, name)| name);
    let custom = id.strip_prefix("GMT").and_then(fixed);
    custom
        .or_else(|| TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()))
        .ok_or_else(|| Error(format!("`{id}` is not a time zone. Use an id such as UTC, Europe/Paris or GMT+02:00")))
}

/// As `ZoneId.of`: all that [`time_zone`] takes, and also `Z`, `+02:00` and `UTC+2`.
pub fn zone_id(id: &str) -> Result<TimeZone, Error> {
    let offset = if id == "Z" { "+0" } else { id.strip_prefix("UTC").unwrap_or(id) };
    fixed(offset).map_or_else(|| time_zone(id), Ok)
}

/// `+2`, `-02`, `+0230` or `+2:30`.
fn fixed(text: &str) -> Option<TimeZone> {
    let digits = text.strip_prefix(['+', '-']).filter(|rest| rest.bytes().all(|b| b.is_ascii_digit() || b == b':'))?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at(digits.len() - 2),
        None => (digits, "00"),
    };
    let hours = hours.parse::<i32>().ok().filter(|hours| *hours < 24)?;
    let minutes = minutes.parse::<i32>().ok().filter(|value| *value < 60 && minutes.len() == 2)?;
    let sign = if text.starts_with('-') { -60 } else { 60 };
    Offset::from_seconds(sign * (hours * 60 + minutes)).ok().map(nameless)
}

/// A zone that is only an offset. jiff would give an offset of zero the name UTC, which Java would then print.
pub(super) fn nameless(offset: Offset) -> TimeZone {
    offset.is_zero().then(|| TimeZone::posix("GMT0").ok()).flatten().unwrap_or(TimeZone::fixed(offset))
}

fn nearest_timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or(if millis < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

/// An instant in each half of the year.
fn both_seasons() -> [Timestamp; 2] {
    let now = Timestamp::now().as_millisecond();
    [now, now + 182 * super::calendar::DAY].map(nearest_timestamp)
}

/// The instant whose offset and name Java uses for this one.
fn reference(zone: &TimeZone, millis: i64) -> Timestamp {
    if millis >= YEAR_1900 {
        // Whole seconds, rounded down also before the epoch.
        return nearest_timestamp(millis - millis.rem_euclid(1000));
    }
    let [first, second] = both_seasons();
    if zone.to_offset(first) <= zone.to_offset(second) { first } else { second }
}

pub(super) fn offset_at(zone: &TimeZone, millis: i64) -> i32 {
    zone.to_offset(reference(zone, millis)).seconds()
}

/// A time that clocks skipped or repeated is read as standard time.
pub(super) fn offset_for_local(zone: &TimeZone, local_millis: i64) -> i32 {
    if local_millis < YEAR_1900 {
        return offset_at(zone, local_millis);
    }
    match zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(nearest_timestamp(local_millis))).offset() {
        AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { after: offset, .. } => offset.seconds(),
    }
}

/// `CEST` or `Central European Summer Time`, where the zone has such a name.
pub(super) fn name_at(zone: &TimeZone, millis: i64, full: bool) -> Option<CompactString> {
    let info = zone.to_offset_info(reference(zone, millis));
    let short = info.abbreviation();
    if !full {
        return short.starts_with(char::is_alphabetic).then(|| short.into());
    }
    let known = NAMES.iter().find(|(name, _, minutes)| *name == short && minutes * 60 == info.offset().seconds());
    known.map(|(_, name, _)| (*name).into())
}

/// The offset of the name that `text` starts with, and the name's length. The names of `home` come first.
pub(super) fn offset_named(text: &str, home: &TimeZone) -> Option<(i32, usize)> {
    let found = |name: &str, offset: i32| {
        text.get(..name.len()).filter(|start| start.eq_ignore_ascii_case(name)).map(|_| (offset, name.len()))
    };
    let at_home = both_seasons().into_iter().find_map(|season| {
        let info = home.to_offset_info(season);
        found(info.abbreviation(), info.offset().seconds())
    });
    let full = || NAMES.iter().find_map(|(_, name, minutes)| found(name, minutes * 60));
    full().or(at_home).or_else(|| NAMES.iter().find_map(|(name, _, minutes)| found(name, minutes * 60)))
}
