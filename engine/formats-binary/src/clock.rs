//! Between instants and the dates and times of day that formats store without a zone.

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub const DAY: i64 = 86_400_000;

/// What a clock in the zone shows at the instant, as milliseconds since it showed 1970.
pub fn to_wall(instant: i64, zone: &TimeZone) -> i64 {
    let offset = Timestamp::from_millisecond(instant).map_or(0, |at| zone.to_offset(at).seconds());
    instant.saturating_add(i64::from(offset) * 1000)
}

pub fn from_wall(wall: i64, zone: &TimeZone) -> i64 {
    let instant = Timestamp::from_millisecond(wall).and_then(|at| zone.to_timestamp(TimeZone::UTC.to_datetime(at)));
    instant.map_or(wall, Timestamp::as_millisecond)
}
