//! Moments, as the time since the epoch. A `Timestamp` ends a day short of 9999-12-31, which tables use for "no end".

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

pub fn of_millis(millis: i64, nanos: i32) -> SignedDuration {
    SignedDuration::from_millis(millis) + SignedDuration::from_nanos(nanos.into())
}

pub fn of_civil(civil: DateTime, zone: &TimeZone) -> SignedDuration {
    let at_the_end = |_| civil.duration_since(EPOCH) - length(zone.to_offset(Timestamp::MAX));
    zone.to_timestamp(civil).map_or_else(at_the_end, Timestamp::as_duration)
}

pub fn to_civil(moment: SignedDuration, zone: &TimeZone) -> Option<(DateTime, Offset)> {
    let offset = zone.to_offset(Timestamp::from_duration(moment).unwrap_or(Timestamp::MAX));
    Some((EPOCH.checked_add(moment + length(offset)).ok()?, offset))
}

fn length(offset: Offset) -> SignedDuration {
    SignedDuration::from_secs(offset.seconds().into())
}
