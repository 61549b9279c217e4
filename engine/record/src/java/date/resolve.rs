//! Makes a date and a time of the fields that were read, by the rules of Java's calendar.

use super::Moment;
use super::calendar::{Calendar, DAY, start_of_week};
use super::parse::Reading;
use super::pattern::Field::{self, *};

impl Reading {
    /// Milliseconds since the epoch on the local clock. What is out of range rolls over; what is absent is 1970's.
    pub(super) fn local_millis(&self, calendar: Calendar) -> i64 {
        let at = |years: i64| self.day_number(calendar, years) * DAY + self.time_millis();
        let local = at(0);
        if self.window_start.is_some_and(|start| local < start) { at(100) } else { local }
    }

    pub(super) fn nanosecond(&self) -> i32 {
        self.get(Nanosecond).unwrap_or(0) as i32
    }

    /// Refuses a reading that rolled over or contradicts itself, and text left over.
    pub(super) fn verify(&self, rest: &str, moment: &Moment) -> Result<(), String> {
        if !rest.trim().is_empty() {
            return Err(format!("`{rest}` is left over"));
        }
        let differs = |field: Field| self.get(field).is_some_and(|value| value != moment.get(field));
        if self.rank(WeekYear) > 0 && (differs(Month) || differs(Day)) {
            return Err("`Y` is the year of the week; write `y` for the calendar year".to_owned());
        }
        let has = |fields: &[Field]| fields.iter().any(|&field| self.rank(field) > 0);
        if has(&[Minute]) && has(&[Year, Day]) && !has(&[Month, DayOfYear, Hour, HourFromOne, HalfDayHour, ClockHour]) {
            return Err("`m` is the minute; write `M` for the month".to_owned());
        }
        if has(&[HalfDayHour, ClockHour]) && !has(&[Afternoon]) {
            return Err("`h` counts to 12 and needs `a` for AM or PM; write `H` for hours up to 23".to_owned());
        }
        if differs(Millisecond) {
            return Err("`S` counts milliseconds, so it takes at most three digits".to_owned());
        }
        let dates = [Month, Day, DayOfYear, Weekday, WeekOfYear, WeekOfMonth, WeekdayInMonth, WeekYear, Era];
        let times = [Hour, HourFromOne, HalfDayHour, ClockHour, Afternoon, Minute, Second];
        let year_differs = differs(Year) && self.window_start.is_none();
        if year_differs || dates.into_iter().chain(times).any(differs) || self.nanosecond() >= 1_000_000_000 {
            return Err("there is no such date or time".to_owned());
        }
        Ok(())
    }

    fn day_number(&self, calendar: Calendar, extra_years: i64) -> i64 {
        let days_past_sunday = self.get(Weekday).unwrap_or(0).rem_euclid(7);
        let in_week =
            |first: i64, week| start_of_week(first) + (self.get(week).unwrap_or(1) - 1) * 7 + days_past_sunday;
        if let Some(year) = self.get(WeekYear).filter(|_| self.rank(WeekYear) > self.rank(Year)) {
            return in_week(calendar.day_number(year + extra_years, 1, 1), WeekOfYear);
        }
        let year = self.get(Year).unwrap_or(1970) + extra_years;
        let year = if self.get(Era) == Some(0) { 1 - year } else { year };
        let in_month = |day| calendar.day_number(year, self.get(Month).unwrap_or(1), day);
        match self.day_field() {
            Some(DayOfYear) => calendar.day_number(year, 1, self.get(DayOfYear).unwrap_or(1)),
            Some(WeekOfYear) => in_week(calendar.day_number(year, 1, 1), WeekOfYear),
            Some(WeekOfMonth) => in_week(in_month(1), WeekOfMonth),
            Some(WeekdayInMonth | Weekday) => {
                let week_end = in_month(7 * self.get(WeekdayInMonth).unwrap_or(1));
                start_of_week(week_end - days_past_sunday) + days_past_sunday
            }
            _ => in_month(self.get(Day).unwrap_or(1)),
        }
    }

    /// The field that picks the day. A week competes with a day only if a weekday goes with it.
    fn day_field(&self) -> Option<Field> {
        let weeks = [WeekOfYear, WeekdayInMonth, WeekOfMonth];
        let weekday = self.rank(Weekday);
        let complete_weeks = weeks.into_iter().filter(|&week| weekday > 0 && self.rank(week) > 0);
        let days = [DayOfYear, Day].into_iter().filter(|&day| self.rank(day) > 0).map(|day| (day, self.rank(day)));
        let ranked = complete_weeks.map(|week| (week, self.rank(week).max(weekday))).chain(days);
        ranked.max_by_key(|(_, rank)| *rank).map(|(field, _)| field).or(self.latest(&weeks)).or(self.latest(&[Weekday]))
    }

    fn time_millis(&self) -> i64 {
        let value = |field| self.get(field).unwrap_or(0);
        let hours_of = |field| match (field, value(field)) {
            (HourFromOne, 24) | (ClockHour, 12) => 0,
            (_, hours) => hours,
        };
        let half_day = self.latest(&[HalfDayHour, ClockHour]);
        let overrides = |whole| {
            let afternoon = self.rank(Afternoon);
            half_day.is_some_and(|half| afternoon > 0 && self.rank(half).max(afternoon) > self.rank(whole))
        };
        let hours = match self.latest(&[Hour, HourFromOne]) {
            Some(whole) if !overrides(whole) => hours_of(whole),
            _ => half_day.map_or(0, hours_of) + 12 * value(Afternoon),
        };
        ((hours * 60 + value(Minute)) * 60 + value(Second)) * 1000 + value(Millisecond)
    }

    fn latest(&self, fields: &[Field]) -> Option<Field> {
        fields.iter().copied().filter(|&field| self.rank(field) > 0).max_by_key(|&field| self.rank(field))
    }
}
