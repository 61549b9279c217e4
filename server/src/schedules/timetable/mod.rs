//! The instants at which a schedule fires: its expression, read on the clocks of its time zone.
//!
//! When the clocks change, an expression for every hour keeps its pace in real time: it fires whenever the clocks show
//! a time that matches. Any other fires once for each time of day: at the first of two, and for times that the clocks
//! skip, at the moment when they jump.

#[cfg(test)]
mod tests;

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use millrace_protocol::{Firing, Timing};

use super::cron::{Cron, LAST_YEAR};
use crate::error::{Error, Result};
use crate::text;

const MOMENT: SignedDuration = SignedDuration::from_millis(1);

#[derive(Debug)]
pub struct Timetable {
    cron: Cron,
    zone: TimeZone,
    from: Option<i64>,
    until: Option<i64>,
}

impl Timetable {
    pub fn new(timing: &Timing) -> Result<Self> {
        let expression = text::within("cron expression", &timing.cron, text::MAX_NAME_CHARS)
            .and_then(|cron| Cron::parse(&cron, timing.dialect).map_err(Error::bad_request));
        let cron = expression.map_err(|error| error.at("timing.cron"))?;
        let zone = zone(&timing.time_zone).map_err(|error| error.at("timing.time_zone"))?;
        let bound = |field: &str, text: &Option<String>| {
            text.as_deref().map(|text| instant(&zone, text).map_err(|error| error.at(field))).transpose()
        };
        let (from, until) = (bound("timing.from", &timing.from)?, bound("timing.until", &timing.until)?);
        if from.zip(until).is_some_and(|(from, until)| until < from) {
            return Err(Error::bad_request("The end is before the start.").at("timing.until"));
        }
        Ok(Self { cron, zone, from, until })
    }

    pub fn reading(&self) -> String {
        self.cron.reading()
    }

    /// The firings that are later than `time`, in order.
    pub fn after(&self, time: i64) -> impl Iterator<Item = i64> {
        std::iter::successors(self.next_after(time), |time| self.next_after(*time))
    }

    pub fn next_after(&self, time: i64) -> Option<i64> {
        self.next_ignoring_end(time).filter(|next| self.until.is_none_or(|until| *next <= until))
    }

    /// The first firing after `now`, or else why there is none.
    pub fn first_after(&self, now: i64) -> Result<i64> {
        self.next_after(now).ok_or_else(|| match self.next_ignoring_end(now) {
            Some(next) => {
                let next = self.firing(next).local;
                Error::bad_request(format!("This ends before its first firing, on {next}.")).at("timing.until")
            }
            None => Error::bad_request(format!("No date matches this, from its start until the end of {LAST_YEAR}."))
                .at("timing.cron"),
        })
    }

    /// The last `count` firings that are later than `after` and not later than `through`, and whether there are more.
    /// It searches by halves, as a year's pause may have missed half a million.
    pub fn latest(&self, after: i64, through: i64, count: usize) -> (Vec<i64>, bool) {
        let since = |time| self.after(time).take_while(move |firing| *firing <= through);
        let are_too_many = |time| since(time).nth(count).is_some();
        if !are_too_many(after) {
            return (since(after).collect(), false);
        }
        let (mut early, mut late) = (after, through);
        while late - early > 1 {
            let middle = early.midpoint(late);
            if are_too_many(middle) { early = middle } else { late = middle }
        }
        (since(late).collect(), true)
    }

    pub fn firing(&self, at: i64) -> Firing {
        let time = Timestamp::from_millisecond(at).unwrap_or(Timestamp::MAX);
        let local = time.to_zoned_datetime(self.zone.clone()).strftime("%a %Y-%m-%d %H:%M %Z").to_string();
        Firing { at, local, note: self.note(time) }
    }

    fn note(&self, time: Timestamp) -> Option<String> {
        let (shown, just_before) = (self.zone.to_datetime(time), self.zone.to_datetime(time.checked_sub(MOMENT).ok()?));
        let meant = self.cron.first_from(just_before).filter(|_| !self.cron.is_for_every_hour())?;
        let clock = meant.strftime("%H:%M");
        match self.zone.to_ambiguous_timestamp(shown).offset() {
            AmbiguousOffset::Fold { .. } => Some(format!("{clock} comes twice that day, and this is the first")),
            _ => (meant < shown).then(|| format!("The clocks skip {clock} that day")),
        }
    }

    /// Walks from one change of the clocks to the next. Between two, the wall clock is a fixed offset away.
    fn next_ignoring_end(&self, after: i64) -> Option<i64> {
        let after = self.from.map_or(after, |from| after.max(from - 1));
        let mut start = Timestamp::from_millisecond(after).ok()?;
        let mut floor = self.zone.to_datetime(start).checked_add(MOMENT).ok()?;
        let is_by_time_of_day = !self.cron.is_for_every_hour();
        loop {
            let shown = self.cron.first_from(floor)?;
            let time = self.zone.to_offset(start).to_timestamp(shown).ok()?;
            let change = self.zone.following(start).next().map(|change| change.timestamp());
            if let Some(change) = change.filter(|change| *change <= time) {
                (start, floor) = (change, self.zone.to_datetime(change));
                if is_by_time_of_day && shown < floor {
                    return Some(change.as_millisecond());
                }
            } else if is_by_time_of_day && self.zone.to_ambiguous_timestamp(shown).earlier().ok()? < time {
                floor = shown.checked_add(MOMENT).ok()?;
            } else {
                return Some(time.as_millisecond());
            }
        }
    }
}

/// The names that a [`Timing`] can have as its zone.
pub fn zone_names() -> Vec<String> {
    let names = jiff::tz::db().available().map(|name| name.to_string());
    let mut places: Vec<_> = names.filter(|name| name.contains('/') && name.starts_with(char::is_uppercase)).collect();
    places.sort_unstable();
    places.insert(0, "UTC".to_owned());
    places
}

pub fn zone(name: &str) -> Result<TimeZone> {
    let name = text::name("time zone", name)?;
    // Each hub has its own.
    let is_the_machines = name.eq_ignore_ascii_case("localtime");
    TimeZone::get(&name).ok().filter(|zone| !zone.is_unknown() && !is_the_machines).ok_or_else(|| {
        Error::bad_request(format!("The hub knows no time zone “{name}”. Use a name such as Europe/Berlin, or UTC."))
    })
}

/// The moment at which the zone's clocks show this date and time.
pub fn instant(zone: &TimeZone, text: &str) -> Result<i64> {
    // An offset after the time would be parsed, and ignored.
    let has_offset = text.contains(['+', '[']) || text.matches('-').count() > 2;
    let time = text.parse::<DateTime>().ok().filter(|_| !has_offset).and_then(|time| zone.to_timestamp(time).ok());
    time.map(Timestamp::as_millisecond).ok_or_else(|| {
        Error::bad_request("Write a date and time on the clocks of its time zone, such as 2030-01-31T18:00.")
    })
}
