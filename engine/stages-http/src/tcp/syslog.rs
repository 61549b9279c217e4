//! The head of a syslog message, of RFC 3164 or RFC 5424, in Data Collector's fields.

use std::net::SocketAddr;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use millrace_record::{Map, RecordError, Value};

/// That of `Oct  1 22:14:15`.
const OLD_TIME_LENGTH: usize = 15;

pub fn parse(raw: &str, sender: SocketAddr, receiver: SocketAddr) -> Result<Map, RecordError> {
    let priority = raw.strip_prefix('<').and_then(|rest| rest.split_once('>'));
    let (priority, rest) = priority
        .and_then(|(digits, rest)| Some((i32::from(digits.parse::<u16>().ok()?), rest)))
        .ok_or_else(|| RecordError::new("SYSLOG_01", "A syslog message starts with its priority, as in <34>."))?;
    let (version, rest) = rest.strip_prefix("1 ").map_or((0, rest), |rest| (1, rest));
    let (time, rest) = time(rest.trim_start_matches(' '), Timestamp::now())?;
    let no_host = || RecordError::new("SYSLOG_03", "The time must be followed by a host's name and a space.");
    let (host, remaining) = rest.strip_prefix(' ').and_then(|rest| rest.split_once(' ')).ok_or_else(no_host)?;
    Ok(Map::from_iter([
        ("priority", Value::Integer(priority)),
        ("facility", Value::Integer(priority / 8)),
        ("severity", Value::Integer(priority % 8)),
        ("version", Value::Integer(version)),
        ("timestamp", Value::Long(time.as_millisecond())),
        ("host", host.into()),
        ("remaining", remaining.into()),
        ("raw", raw.into()),
        ("senderAddr", sender.to_string().into()),
        ("senderPort", Value::Integer(sender.port().into())),
        ("receiverAddr", receiver.to_string().into()),
        ("receiverPort", Value::Integer(receiver.port().into())),
    ]))
}

/// The time that the text starts with, and the rest. One without a zone is in UTC.
fn time(text: &str, now: Timestamp) -> Result<(Timestamp, &str), RecordError> {
    let unreadable =
        |code| RecordError::new(code, "The time is neither like `Oct 11 22:14:15` nor like `2003-10-11T22:14:15Z`.");
    if text.starts_with(|first: char| first.is_ascii_uppercase()) {
        let (written, rest) = text.split_at_checked(OLD_TIME_LENGTH).ok_or_else(|| unreadable("SYSLOG_04"))?;
        return Ok((in_likeliest_year(written, now).ok_or_else(|| unreadable("SYSLOG_10"))?, rest));
    }
    let (written, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
    let time = if written == "-" { Some(now) } else { written.parse().ok().or_else(|| in_utc(written.parse().ok()?)) };
    Ok((time.ok_or_else(|| unreadable("SYSLOG_05"))?, rest))
}

/// The latest that is no more than a month ahead.
fn in_likeliest_year(written: &str, now: Timestamp) -> Option<Timestamp> {
    let horizon = TimeZone::UTC.to_datetime(now).checked_add(1.month()).ok()?;
    let written = written.split_whitespace().collect::<Vec<_>>().join(" ");
    let in_year = |year: i16| DateTime::strptime("%Y %b %d %H:%M:%S", format!("{year} {written}")).ok();
    in_utc([horizon.year(), horizon.year() - 1].into_iter().filter_map(in_year).find(|time| *time <= horizon)?)
}

fn in_utc(time: DateTime) -> Option<Timestamp> {
    TimeZone::UTC.to_timestamp(time).ok()
}
