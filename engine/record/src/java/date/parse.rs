//! Reads the fields of a date out of text.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::pattern::{Field, Item, Minutes, OffsetStyle};
use super::print::short_name;
use super::{Moment, zone};

/// Larger years would overflow a count of milliseconds.
const MAX_YEAR: i64 = 99_999_999;

/// What a text says, before it is made into an instant.
#[derive(Debug, Clone, Default)]
pub(super) struct Reading {
    /// Each field's value, and its rank in the text from 1; of two fields that disagree, the later counts.
    fields: [(i32, u32); Field::COUNT],
    count: u32,
    /// The year had two digits, and was placed in the hundred years that start at this instant.
    pub(super) window_start: Option<i64>,
    pub(super) offset: Option<i32>,
    pub(super) zone: Option<TimeZone>,
}

impl Reading {
    /// The reading and the text left over, or nothing if the text does not have the pattern's form.
    pub(super) fn of<'a>(items: &[Item], text: &'a str, zone: &TimeZone, lenient: bool) -> Option<(Self, &'a str)> {
        let mut parser = Parser { rest: text, reading: Reading::default(), zone, lenient };
        parser.items(items)?;
        (parser.rest.len() < text.len()).then_some((parser.reading, parser.rest))
    }

    pub(super) fn get(&self, field: Field) -> Option<i64> {
        (self.rank(field) > 0).then_some(self.fields[field as usize].0.into())
    }

    /// Zero for a field that the text lacks.
    pub(super) fn rank(&self, field: Field) -> u32 {
        self.fields[field as usize].1
    }

    fn set(&mut self, field: Field, value: i64) -> Option<()> {
        if matches!(field, Field::Year | Field::WeekYear) && value.abs() > MAX_YEAR {
            return None;
        }
        self.count += 1;
        self.fields[field as usize] = (value.try_into().ok()?, self.count);
        Some(())
    }
}

#[derive(Clone)]
struct Parser<'t, 'z> {
    rest: &'t str,
    reading: Reading,
    zone: &'z TimeZone,
    lenient: bool,
}

impl Parser<'_, '_> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        for (index, item) in items.iter().enumerate() {
            // With no separator before the next number, only the pattern tells where this one ends.
            let abuts = items.get(index + 1).is_some_and(Item::is_numeric);
            let limit = |width: usize| if abuts { width } else { usize::MAX };
            let start = self.rest.len();
            if !matches!(item, Item::Literal(_) | Item::Optional(_)) {
                self.rest = self.rest.trim_start_matches([' ', '\t']);
            }
            let padding = start - self.rest.len();
            match *item {
                Item::Literal(c) => self.rest = self.rest.strip_prefix(c)?,
                Item::Number(field, width) => self.number(field, width, limit(width).saturating_sub(padding), None)?,
                Item::ShortYear(field, base) => self.number(field, 2, limit(2).saturating_sub(padding), base)?,
                Item::Name { field, .. } => self.name(field)?,
                Item::Fraction(width) => {
                    let fraction = self.digits(width, width)?;
                    self.reading.set(Field::Nanosecond, fraction * 10_i64.pow(9 - width as u32))?;
                }
                Item::Offset(style) => self.reading.offset = Some(self.offset(style)?),
                Item::MailOffset | Item::ZoneName { .. } => self.reading.offset = Some(self.zone_name()?),
                Item::ZoneId => self.zone_id()?,
                Item::Optional(ref items) => _ = self.attempt(|parser| parser.items(items)),
            }
        }
        Some(())
    }

    /// Leaves the parser as it was unless `parse` succeeds.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = self.clone();
        let parsed = parse(&mut trial)?;
        *self = trial;
        Some(parsed)
    }

    fn number(&mut self, field: Field, width: usize, most: usize, century: Option<i64>) -> Option<()> {
        let start = self.rest.len();
        let negative = self.lenient && self.accept("-");
        // Java reads the `.5` of `10.5` as five milliseconds, which nobody means.
        let least = if field == Field::Millisecond && !self.lenient { width } else { 1 };
        let mut value = self.digits(least, most.saturating_sub(negative.into()))?;
        if negative {
            value = -value;
        } else if matches!(field, Field::Year | Field::WeekYear) && width <= 2 && start - self.rest.len() == 2 {
            value = century.map_or_else(|| self.recent_year(value), |century| century + value);
        }
        self.reading.set(field, value)
    }

    fn recent_year(&mut self, digits: i64) -> i64 {
        let mut start = Moment::at(Timestamp::now().as_millisecond(), &TimeZone::UTC);
        start.year -= 80;
        let years = (digits - start.year).rem_euclid(100);
        self.reading.window_start = (years == 0).then(|| start.to_millis(&TimeZone::UTC));
        start.year + years
    }

    fn name(&mut self, field: Field) -> Option<()> {
        let (value, _) = field.names().find(|(_, name)| self.accept(name) || self.accept(short_name(name)))?;
        self.reading.set(field, value)
    }

    fn offset(&mut self, style: OffsetStyle) -> Option<i32> {
        let signed = self.attempt(|parser| {
            parser.accept(style.prefix).then_some(())?;
            let sign = [("+", 60), ("-", -60)].into_iter().find(|(sign, _)| parser.accept(sign))?.1;
            let hours = parser.digits(if style.prefix.is_empty() { 2 } else { 1 }, 2)?;
            let minutes = |parser: &mut Self| parser.accept(style.separator).then(|| parser.digits(2, 2))?;
            let minutes = match style.minutes {
                Minutes::Never => 0,
                Minutes::UnlessZero => parser.attempt(minutes).unwrap_or(0),
                Minutes::Always => minutes(parser)?,
            };
            (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes) as i32)
        });
        signed.or_else(|| (self.accept(style.zero?) && !self.rest.starts_with(['+', '-'])).then_some(0))
    }

    fn zone_name(&mut self) -> Option<i32> {
        if self.rest.starts_with(['+', '-']) {
            return self.offset(OffsetStyle::MAIL);
        }
        if self.rest.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("GMT")) {
            return self.offset(OffsetStyle::GMT);
        }
        let (offset, length) = zone::offset_named(self.rest, self.zone)?;
        self.rest = &self.rest[length..];
        Some(offset)
    }

    fn zone_id(&mut self) -> Option<()> {
        let in_id = |c: char| c.is_ascii_alphanumeric() || "/_+-:".contains(c);
        let (id, rest) = self.rest.split_at(self.rest.find(|c| !in_id(c)).unwrap_or(self.rest.len()));
        self.reading.zone = Some(zone::zone_id(id).ok()?);
        self.rest = rest;
        Some(())
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let (digits, rest) = self.rest.split_at(self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        digits.parse().ok().filter(|_| digits.len() >= least)
    }

    /// Takes a word, in any case.
    fn accept(&mut self, word: &str) -> bool {
        let found = self.rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        if found {
            self.rest = &self.rest[word.len()..];
        }
        found
    }
}
