//! One field of an expression: a list of values, ranges and steps.

use super::{LAST_YEAR, Values};

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const DAY_NAMES: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Copy)]
pub struct Field {
    title: &'static str,
    pub first: i16,
    last: i16,
    /// The first three letters of each stand for a value, from `first` on.
    names: &'static [&'static str],
}

pub const MINUTE: Field = Field { title: "minute", first: 0, last: 59, names: &[] };
pub const HOUR: Field = Field { title: "hour", first: 0, last: 23, names: &[] };
pub const MONTH_DAY: Field = Field { title: "day-of-month", first: 1, last: 31, names: &[] };
pub const MONTH: Field = Field { title: "month", first: 1, last: 12, names: &MONTH_NAMES };
/// Sunday is at both ends.
pub const STANDARD_WEEK_DAY: Field = Field { title: "day-of-week", first: 0, last: 7, names: &DAY_NAMES };
pub const QUARTZ_WEEK_DAY: Field = Field { first: 1, ..STANDARD_WEEK_DAY };
pub const YEAR: Field = Field { title: "year", first: 1970, last: LAST_YEAR, names: &[] };

impl Field {
    /// Parses `text`, and puts the field's name before whatever is wrong with it.
    pub fn read<T>(self, text: &str, parse: impl FnOnce(Self, &str) -> Result<T, String>) -> Result<T, String> {
        parse(self, &text.to_ascii_uppercase()).map_err(|fault| format!("In the {} field, {fault}.", self.title))
    }

    pub fn is_filled_by(self, values: &Values) -> bool {
        values.len() == (self.first..=self.last).len()
    }

    /// If it `wraps`, a range such as `22-2` goes round the end.
    pub fn list(self, text: &str, wraps: bool) -> Result<Values, String> {
        let mut values = Vec::new();
        for entry in text.split(',') {
            values.extend(self.entry(entry, wraps)?);
        }
        values.sort_unstable();
        values.dedup();
        Ok(values)
    }

    fn entry(self, text: &str, wraps: bool) -> Result<impl Iterator<Item = i16>, String> {
        let size = self.last - self.first + 1;
        let (range, step) = match text.split_once('/') {
            Some((range, step)) => (range, Some(number_within("step", step, 1, size)?)),
            None => (text, None),
        };
        let (from, to) = match (range, range.split_once('-')) {
            ("*", _) => (self.first, self.last),
            ("", _) if step.is_some() => (self.first, self.last),
            (_, Some((from, to))) => (self.value(from)?, self.value(to)?),
            (_, None) if step.is_some() => (self.value(range)?, self.last),
            (_, None) => (self.value(range)?, self.value(range)?),
        };
        let has_two_sundays = self.names.len() == 7 && size == 8;
        let to = match to < from {
            false => to,
            true if wraps => to + size,
            true if has_two_sundays && to == self.first => self.last,
            true => return Err(format!("the range “{range}” runs backwards; write it as two, with a comma between")),
        };
        let values = (from..=to).step_by(step.unwrap_or(1) as usize);
        Ok(values.map(move |value| if value > self.last { value - size } else { value }))
    }

    pub fn value(self, text: &str) -> Result<i16, String> {
        let named = self.names.iter().position(|name| name[..3].eq_ignore_ascii_case(text));
        let value = named.map(|index| self.first + index as i16).or_else(|| number(text));
        value.filter(|value| (self.first..=self.last).contains(value)).ok_or_else(|| {
            let names = match self.names {
                [first, .., last] => format!(", or {} to {}", first[..3].to_uppercase(), last[..3].to_uppercase()),
                _ => String::new(),
            };
            let fault =
                if text.is_empty() { "a value is missing".to_owned() } else { format!("“{text}” is not valid") };
            format!("{fault}; use {} to {}{names}", self.first, self.last)
        })
    }
}

pub fn number_within(what: &str, text: &str, least: i16, most: i16) -> Result<i16, String> {
    let value = number(text).filter(|value| (least..=most).contains(value));
    value.ok_or_else(|| format!("the {what} must be from {least} to {most}, not “{text}”"))
}

/// Digits alone, where `parse` would take a sign too.
fn number(text: &str) -> Option<i16> {
    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
}
