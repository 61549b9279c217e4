//! Round numbers and round times for a chart's axes, and how each unit is written.

use millrace_protocol::ChartUnit;

use super::Clock;
use crate::kit::format;

pub const DIVISIONS: u32 = 4;
const MAX_TIMES: i64 = 6;
const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const BYTE_UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

pub fn reading(unit: ChartUnit, value: f64) -> String {
    format!("{}{}", level(unit, value), if unit == ChartUnit::PerSecond { "/s" } else { "" })
}

pub fn level(unit: ChartUnit, value: f64) -> String {
    // A trickle must not read as nothing.
    let number = |value: f64| if value > 0.0 && value < 0.05 { "<0.1".to_owned() } else { format::compact(value) };
    match unit {
        ChartUnit::PerSecond | ChartUnit::Count => number(value),
        ChartUnit::Percent => format!("{}%", number(value)),
        ChartUnit::Milliseconds if value >= 1000.0 => format!("{} s", number(value / 1000.0)),
        ChartUnit::Milliseconds => format!("{} ms", number(value)),
        ChartUnit::Bytes => {
            let (scale, name) = byte_unit(value);
            format!("{} {name}", number(value / scale))
        }
    }
}

fn byte_unit(bytes: f64) -> (f64, &'static str) {
    let larger = |(scale, own), name| if bytes >= scale * 1000.0 { (scale * 1024.0, name) } else { (scale, own) };
    BYTE_UNITS[1..].iter().copied().fold((1.0, BYTE_UNITS[0]), larger)
}

/// The value at the top of a chart, such that each division is a round number.
pub fn ceiling(unit: ChartUnit, peak: f64) -> f64 {
    let scale = if unit == ChartUnit::Bytes { byte_unit(peak).0 } else { 1.0 };
    let least = (peak / scale / f64::from(DIVISIONS)).max(if unit == ChartUnit::Count { 1.0 } else { 0.5 });
    let power = 10f64.powf(least.log10().floor());
    let rounds = [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 7.5].map(|factor| factor * power);
    let division = rounds.into_iter().find(|round| *round >= least && (*round == 0.5 || round.fract() == 0.0));
    division.unwrap_or(10.0 * power) * f64::from(DIVISIONS) * scale
}

/// A few round times within the range, and their labels.
pub fn times(clock: &Clock, from: i64, to: i64) -> Vec<(i64, String)> {
    let seconds = [1, 2, 5, 10, 15, 30].map(|seconds| seconds * 1000);
    let minutes = [1, 2, 3, 5, 10, 15, 30, 60, 120, 180, 360, 720].map(|minutes| minutes * MINUTE);
    let least = (to - from) / MAX_TIMES;
    let gap = seconds.into_iter().chain(minutes).find(|gap| *gap >= least).unwrap_or((least / DAY + 1) * DAY);
    let offset = |at: i64| clock.offset(at);
    let label = |local: i64| {
        let at = local - offset(local - offset(local));
        let text = clock.date_time(at);
        let (date, time) = text.split_once(' ')?;
        let label = match gap {
            ..MINUTE => time,
            _ if local % DAY != 0 => time.get(..5)?,
            _ => date,
        };
        (from..=to).contains(&at).then(|| (at, label.to_owned()))
    };
    ((from + offset(from)) / gap..=(to + offset(to)) / gap).filter_map(|count| label(count * gap)).collect()
}

/// The start of a step, as exactly as its length calls for.
pub fn moment(clock: &Clock, at: i64, step: i64) -> String {
    let mut text = clock.date_time(at);
    text.truncate(text.len() - if step < MINUTE { 0 } else { ":00".len() });
    text
}
