//! Cron expressions in both dialects, as sets of times on a wall clock. Nothing here knows of time zones.
//!
//! The libraries lack part of Quartz (`L-3`, ranges that wrap, `L` as a day of the week), and their errors do not say
//! which field is wrong. The tests compare this with one of them, on what both understand.

mod field;
mod parse;
mod reading;
#[cfg(test)]
mod tests;

use jiff::civil::{Date, DateTime, Weekday};

/// Nothing fires after this year, which bounds the search for a day that never comes.
pub const LAST_YEAR: i16 = 2099;

/// In ascending order, and never empty.
type Values = Vec<i16>;

#[derive(Debug, Clone, PartialEq)]
pub struct Cron {
    minutes: Values,
    hours: Values,
    month_days: MonthDays,
    months: Values,
    week_days: WeekDays,
    years: Values,
    /// Whether a day need only match one of the two day fields.
    either_day: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum MonthDays {
    Listed(Values),
    /// `L` and `L-3`.
    Single(MonthDay),
    /// `15W` and `LW`.
    WeekdayNearest(MonthDay),
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum MonthDay {
    Number(i16),
    BeforeLast(i16),
}

/// Sunday is 0, whatever the dialect.
#[derive(Debug, Clone, PartialEq)]
enum WeekDays {
    Listed(Values),
    /// `6#3`.
    Nth {
        day: i16,
        nth: i16,
    },
    /// `6L`.
    Last(i16),
}

impl Cron {
    pub fn is_for_every_hour(&self) -> bool {
        self.hours.len() == 24
    }

    /// The first time that matches, of those that are not before `floor`.
    pub fn first_from(&self, floor: DateTime) -> Option<DateTime> {
        let years = self.years.iter().filter(|year| **year >= floor.year());
        let months =
            years.flat_map(|year| self.months.iter().filter_map(|month| Date::new(*year, *month as i8, 1).ok()));
        months
            .filter(|first| first.last_of_month() >= floor.date())
            .flat_map(|first| (1..=first.days_in_month()).filter_map(move |day| first.with().day(day).build().ok()))
            .filter(|date| *date >= floor.date() && self.is_for(*date))
            .find_map(|date| self.times_on(date, floor).find(|time| *time >= floor))
    }

    fn times_on(&self, date: Date, floor: DateTime) -> impl Iterator<Item = DateTime> {
        let hours = self.hours.iter().filter(move |hour| date > floor.date() || **hour >= floor.hour().into());
        hours.flat_map(move |hour| self.minutes.iter().map(move |minute| date.at(*hour as i8, *minute as i8, 0, 0)))
    }

    fn is_for(&self, date: Date) -> bool {
        let (in_month, in_week) = (self.month_days.holds(date), self.week_days.holds(date));
        if self.either_day { in_month || in_week } else { in_month && in_week }
    }
}

impl MonthDays {
    fn holds(&self, date: Date) -> bool {
        match self {
            Self::Listed(days) => days.contains(&date.day().into()),
            Self::Single(day) => day.in_month_of(date) == Some(date),
            Self::WeekdayNearest(day) => day.in_month_of(date).map(nearest_weekday) == Some(date.day()),
        }
    }
}

impl MonthDay {
    /// None if that month is too short.
    fn in_month_of(self, date: Date) -> Option<Date> {
        let day = match self {
            Self::Number(day) => day as i8,
            Self::BeforeLast(days) => date.days_in_month() - days as i8,
        };
        Date::new(date.year(), date.month(), day).ok()
    }
}

/// It never leaves the month.
fn nearest_weekday(date: Date) -> i8 {
    match (date.weekday(), date.day()) {
        (Weekday::Saturday, 1) => 3,
        (Weekday::Saturday, day) => day - 1,
        (Weekday::Sunday, day) if day == date.days_in_month() => day - 2,
        (Weekday::Sunday, day) => day + 1,
        (_, day) => day,
    }
}

impl WeekDays {
    fn holds(&self, date: Date) -> bool {
        let own = i16::from(date.weekday().to_sunday_zero_offset());
        match self {
            Self::Listed(days) => days.contains(&own),
            Self::Nth { day, nth } => own == *day && i16::from(date.day() + 6) / 7 == *nth,
            Self::Last(day) => own == *day && date.day() + 7 > date.days_in_month(),
        }
    }
}
