//! An expression in plain words. They come from the times that it matches, so they tell what it does, which may not
//! be what it seems to say.

use super::field::{DAY_NAMES, MINUTE, MONTH, MONTH_DAY, MONTH_NAMES, YEAR};
use super::{Cron, MonthDay, MonthDays, WeekDays};

/// More times of day than this are told by minute and hour.
const MAX_TIMES_SPELT: usize = 6;
const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];

impl Cron {
    pub fn reading(&self) -> String {
        let spelt = self.spelt_times();
        let days = self.days().or_else(|| spelt.is_some().then(|| "every day".to_owned()));
        let month_name = |month: i16| MONTH_NAMES[month as usize - 1].to_owned();
        let months = (!MONTH.is_filled_by(&self.months)).then(|| format!("in {}", runs(&self.months, month_name)));
        let years = (!YEAR.is_filled_by(&self.years)).then(|| format!("in {}", numbers(&self.years)));
        let times = spelt.unwrap_or_else(|| self.rhythm());
        [Some(times), days, months, years].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn spelt_times(&self) -> Option<String> {
        let times = self.hours.iter().flat_map(|hour| self.minutes.iter().map(move |minute| (hour, minute)));
        (self.hours.len() * self.minutes.len() <= MAX_TIMES_SPELT)
            .then(|| format!("At {}", all_of(times.map(|(hour, minute)| format!("{hour:02}:{minute:02}")).collect())))
    }

    fn rhythm(&self) -> String {
        let (minutes, is_steady) = match stride(&self.minutes, 60) {
            _ if MINUTE.is_filled_by(&self.minutes) => ("Every minute".to_owned(), true),
            Some(minutes) => (format!("Every {minutes} minutes"), true),
            None => (format!("At {}", counted("minute", &self.minutes)), false),
        };
        match stride(&self.hours, 24) {
            Some(1) if is_steady => minutes,
            Some(1) => format!("{minutes} of every hour"),
            Some(hours) if !is_steady => format!("{minutes}, every {hours} hours from midnight"),
            _ => format!("{minutes} of {}", counted("hour", &self.hours)),
        }
    }

    /// None if it is every day.
    fn days(&self) -> Option<String> {
        match (self.month_days.reading(), self.week_days.reading()) {
            (Some(in_month), Some(in_week)) if self.either_day => Some(format!("on {in_month}, and also on {in_week}")),
            (Some(in_month), Some(in_week)) => Some(format!("on {in_month}, but only on {in_week}")),
            _ if self.either_day => None,
            (in_month, in_week) => in_month.or(in_week).map(|days| format!("on {days}")),
        }
    }
}

impl MonthDays {
    fn reading(&self) -> Option<String> {
        let single = |day: &MonthDay| match day {
            MonthDay::Number(day) => format!("day {day}"),
            MonthDay::BeforeLast(0) => "the last day".to_owned(),
            MonthDay::BeforeLast(1) => "the day before the last".to_owned(),
            MonthDay::BeforeLast(days) => format!("the day {days} days before the last"),
        };
        let days = match self {
            Self::Listed(days) if MONTH_DAY.is_filled_by(days) => return None,
            Self::Listed(days) => counted("day", days),
            Self::Single(day) => single(day),
            Self::WeekdayNearest(MonthDay::BeforeLast(0)) => "the last weekday".to_owned(),
            Self::WeekdayNearest(day) => format!("the weekday nearest {}", single(day)),
        };
        Some(format!("{days} of the month"))
    }
}

impl WeekDays {
    fn reading(&self) -> Option<String> {
        let name = |day: i16| DAY_NAMES[day as usize].to_owned();
        match *self {
            Self::Listed(ref days) => (days.len() < DAY_NAMES.len()).then(|| runs(days, name)),
            Self::Nth { day, nth } => Some(format!("the {} {} of the month", ORDINALS[nth as usize - 1], name(day))),
            Self::Last(day) => Some(format!("the last {} of the month", name(day))),
        }
    }
}

/// The distance between values that divide a whole `cycle` evenly, starting at 0.
fn stride(values: &[i16], cycle: i16) -> Option<i16> {
    let stride = *values.get(1)?;
    (cycle % stride == 0 && (0..cycle).step_by(stride as usize).eq(values.iter().copied())).then_some(stride)
}

/// `hour 9`, `hours 9 to 17`
fn counted(noun: &str, values: &[i16]) -> String {
    format!("{noun}{} {}", if values.len() == 1 { "" } else { "s" }, numbers(values))
}

fn numbers(values: &[i16]) -> String {
    runs(values, |value| value.to_string())
}

/// `1, 2 and 5 to 9`
fn runs(values: &[i16], name: impl Fn(i16) -> String) -> String {
    let words = |run: &[i16]| match *run {
        [first, _, .., last] => vec![format!("{} to {}", name(first), name(last))],
        _ => run.iter().copied().map(&name).collect(),
    };
    all_of(values.chunk_by(|value, next| value + 1 == *next).flat_map(words).collect())
}

fn all_of(words: Vec<String>) -> String {
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}
