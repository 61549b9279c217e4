//! What times a period stands for. Each begins and ends on the quarter hour, and its end is not part of it.

#[cfg(test)]
mod tests;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use millrace_protocol::{MAX_REPORT_DAYS, MAX_REPORT_HOURS, REPORT_DAYS_KEPT, REPORT_RESOLUTION_MILLIS, ReportPeriod};

use crate::error::{Error, Result};
use crate::metrics::ledger::slot_of;
use crate::store::DAY_MILLIS;
use crate::{schedules, text};

pub const HOUR_MILLIS: i64 = 3600 * 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub from: i64,
    pub to: i64,
}

/// The time from which a period is reckoned.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// A user asks, and wants the last hours to include what has only just happened.
    Now(i64),
    /// A schedule was due. Its last hours are whole, so that one report ends where the next begins.
    Due(i64),
}

pub struct Calendar(TimeZone);

impl Calendar {
    pub fn new(time_zone: &str) -> Result<Self> {
        schedules::zone(time_zone).map(Self).map_err(|error| error.at("time_zone"))
    }

    /// Refuses a period that could never be reported on.
    pub fn check(&self, period: &ReportPeriod) -> Result<()> {
        self.span(period, Anchor::Due(0)).map(drop)
    }

    pub fn span(&self, period: &ReportPeriod, anchor: Anchor) -> Result<Span> {
        let (time, end_of_hours) = match anchor {
            Anchor::Now(time) => (time, slot_of(time) + REPORT_RESOLUTION_MILLIS),
            Anchor::Due(time) => (time, slot_of(time)),
        };
        let today = self.zoned(time)?.date();
        let counted = |count: &u32, most| text::between("period.count", *count, 1..=most).map(i64::from);
        match period {
            ReportPeriod::LastHours { count } => {
                Ok(Span { from: end_of_hours - counted(count, MAX_REPORT_HOURS)? * HOUR_MILLIS, to: end_of_hours })
            }
            ReportPeriod::LastDays { count } => self.days(today - counted(count, MAX_REPORT_DAYS)?.days(), today),
            ReportPeriod::Today => self.days(today, today + 1.day()),
            ReportPeriod::Yesterday => self.days(today - 1.day(), today),
            ReportPeriod::LastWeek => {
                let monday = today - today.weekday().to_monday_zero_offset().days();
                self.days(monday - 1.week(), monday)
            }
            ReportPeriod::LastMonth => self.days(today.first_of_month() - 1.month(), today.first_of_month()),
            ReportPeriod::Fixed { from, to } => self.fixed(from, to),
        }
    }

    /// Refuses a span of which the ledger cannot tell.
    pub fn check_known(&self, span: Span, now: i64) -> Result<()> {
        let fault = if span.from > now {
            "has not come yet".to_owned()
        } else if span.from < now - i64::from(REPORT_DAYS_KEPT) * DAY_MILLIS {
            format!("is too long ago: the hub keeps counts for {REPORT_DAYS_KEPT} days")
        } else {
            return Ok(());
        };
        Err(Error::conflict(format!("The period’s start, {}, {fault}.", self.local(span.from)?)))
    }

    /// `2030-01-31 18:00`
    pub fn local(&self, time: i64) -> Result<String> {
        Ok(self.zoned(time)?.strftime("%F %R").to_string())
    }

    /// `2030-01-31T18:00:00+01:00`
    pub fn exact(&self, time: i64) -> Result<String> {
        Ok(self.zoned(time)?.strftime("%FT%T%:z").to_string())
    }

    fn zoned(&self, time: i64) -> Result<ZonedDateTime> {
        Ok(Timestamp::from_millisecond(time).map_err(Error::internal)?.to_zoned_datetime(self.0.clone()))
    }

    fn days(&self, first: Date, after_last: Date) -> Result<Span> {
        let start = |day: Date| -> Result<i64> {
            Ok(slot_of(day.to_zoned_datetime(self.0.clone()).map_err(Error::internal)?.timestamp().as_millisecond()))
        };
        Ok(Span { from: start(first)?, to: start(after_last)? })
    }

    fn fixed(&self, from: &str, to: &str) -> Result<Span> {
        let edge = |field, given| match schedules::instant(&self.0, given) {
            Ok(time) if time == slot_of(time) => Ok(time),
            Ok(_) => {
                Err(Error::bad_request("Counts are kept by the quarter hour. Choose :00, :15, :30 or :45.").at(field))
            }
            Err(error) => Err(error.at(field)),
        };
        let span = Span { from: edge("period.from", from)?, to: edge("period.to", to)? };
        // The clocks may go back by an hour in it.
        let longest = i64::from(MAX_REPORT_DAYS) * DAY_MILLIS + HOUR_MILLIS;
        let fault = match span.to - span.from {
            ..=0 => "The end must be after the start.".to_owned(),
            length if length > longest => format!("A period has at most {MAX_REPORT_DAYS} days."),
            _ => return Ok(span),
        };
        Err(Error::bad_request(fault).at("period.to"))
    }
}
