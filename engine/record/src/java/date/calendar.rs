//! Counts days as Java does. jiff cannot: databases mark "never" and "always" with 0001-01-01 and 9999-12-31,
//! of which Java reads the first as a Julian date, and the second is past jiff's last instant.

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::pattern::Field;
use super::zone;

pub(super) const DAY: i64 = 86_400_000;
/// 1582-10-15, in days since the epoch.
const FIRST_GREGORIAN_DAY: i64 = -141_427;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Calendar {
    /// Julian until October 1582, as `java.util.Date` is.
    Hybrid,
    Gregorian,
}

impl Calendar {
    /// Days since the epoch. A month or a day out of range rolls over.
    pub(super) fn day_number(self, year: i64, month: i64, day: i64) -> i64 {
        // Years that start in March have their leap day last.
        let months = year * 12 + month - 3;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
        let days = year * 365 + year.div_euclid(4) + (153 * month + 2) / 5 + day;
        let gregorian = days - year.div_euclid(100) + year.div_euclid(400) - 719_469;
        if self.is_julian(gregorian) { days - 719_471 } else { gregorian }
    }

    fn date(self, day_number: i64) -> (i64, i64, i64) {
        let (centuries, days) = if self.is_julian(day_number) {
            (0, day_number + 719_470)
        } else {
            let quarters = 4 * (day_number + 719_468) + 3;
            (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) / 4)
        };
        let (year, day_of_year) = ((4 * days + 3).div_euclid(1461), (4 * days + 3).rem_euclid(1461) / 4);
        let month = (5 * day_of_year + 2) / 153;
        let day = day_of_year - (153 * month + 2) / 5 + 1;
        (centuries * 100 + year + month / 10, (month + 2) % 12 + 1, day)
    }

    fn is_julian(self, day_number: i64) -> bool {
        self == Calendar::Hybrid && day_number < FIRST_GREGORIAN_DAY
    }
}

/// The Sunday on or before a day. In the US, weeks start then, and week 1 is the one with the first day in it.
pub(super) fn start_of_week(day_number: i64) -> i64 {
    day_number - (day_number + 4).rem_euclid(7)
}

/// An instant as a calendar and a clock show it in some zone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// Year 0 is 1 BC.
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    pub nanosecond: i64,
    /// Seconds east of Greenwich.
    pub offset: i32,
    pub(super) millis: i64,
    day_number: i64,
    calendar: Calendar,
}

impl Moment {
    pub fn at(millis: i64, zone: &TimeZone) -> Moment {
        Moment::new(millis, zone::offset_at(zone, millis), Calendar::Hybrid)
    }

    pub(super) fn of_zoned(zoned: &ZonedDateTime) -> Moment {
        let millis = zoned.timestamp().as_nanosecond().div_euclid(1_000_000) as i64;
        let moment = Moment::new(millis, zoned.offset().seconds(), Calendar::Gregorian);
        Moment { nanosecond: zoned.subsec_nanosecond().into(), ..moment }
    }

    pub(super) fn new(millis: i64, offset: i32, calendar: Calendar) -> Moment {
        let local = millis.saturating_add(i64::from(offset) * 1000);
        let (day_number, time) = (local.div_euclid(DAY), local.rem_euclid(DAY));
        let (year, month, day) = calendar.date(day_number);
        let (hour, minute, second) = (time / 3_600_000, time / 60_000 % 60, time / 1000 % 60);
        let nanosecond = time % 1000 * 1_000_000;
        Moment { year, month, day, hour, minute, second, nanosecond, offset, millis, day_number, calendar }
    }

    /// The instant at which clocks in `zone` show the date and time that the fields now hold.
    pub fn to_millis(&self, zone: &TimeZone) -> i64 {
        let time = ((self.hour * 60 + self.minute) * 60 + self.second) * 1000 + self.nanosecond / 1_000_000;
        let local = self.calendar.day_number(self.year, self.month, self.day).saturating_mul(DAY).saturating_add(time);
        local.saturating_sub(i64::from(zone::offset_for_local(zone, local)) * 1000)
    }

    pub(super) fn get(&self, field: Field) -> i64 {
        let first = |year, month| self.calendar.day_number(year, month, 1);
        let week_since = |first: i64| (self.day_number - start_of_week(first)) / 7 + 1;
        let week_year = || self.year + i64::from(self.day_number >= start_of_week(first(self.year + 1, 1)));
        match field {
            Field::Era => (self.year > 0).into(),
            Field::Year if self.year > 0 => self.year,
            Field::Year => 1 - self.year,
            Field::WeekYear => week_year(),
            Field::Month => self.month,
            Field::WeekOfYear => week_since(first(week_year(), 1)),
            Field::WeekOfMonth => week_since(first(self.year, self.month)),
            Field::DayOfYear => self.day_number - first(self.year, 1) + 1,
            Field::Day => self.day,
            Field::WeekdayInMonth => (self.day - 1) / 7 + 1,
            Field::Weekday => (self.day_number + 3).rem_euclid(7) + 1,
            Field::Afternoon => self.hour / 12,
            Field::Hour => self.hour,
            Field::HourFromOne => (self.hour + 23) % 24 + 1,
            Field::HalfDayHour => self.hour % 12,
            Field::ClockHour => (self.hour + 11) % 12 + 1,
            Field::Minute => self.minute,
            Field::Second => self.second,
            Field::Millisecond => self.nanosecond / 1_000_000,
            Field::Nanosecond => self.nanosecond,
        }
    }
}
