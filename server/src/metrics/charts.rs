//! The charts that each kind of subject has, and how their lines follow from stored sums.

use std::collections::BTreeMap;

use millrace_protocol::ChartUnit::{self, Bytes, Count, Milliseconds, PerSecond, Percent};
use millrace_protocol::{Chart, ChartLine};

use super::archive::Row;
use super::series::{self, Field, Sums, Topic};
use super::tiers::Plan;

/// Counts are as of a checkpoint, so over less time than this they give a rate that never was.
const SHORTEST_RATE_MILLIS: f64 = 500.0;

pub struct Layout {
    title: &'static str,
    unit: ChartUnit,
    pub topic: &'static Topic,
    lines: &'static [(&'static str, Formula)],
}

enum Formula {
    /// A count by the second or a level's mean, added over the parts.
    Plain(&'static str),
    /// One count over another, times a factor.
    Ratio(&'static str, &'static str, f64),
}
use Formula::{Plain, Ratio};

const fn chart(
    title: &'static str,
    unit: ChartUnit,
    topic: &'static Topic,
    lines: &'static [(&'static str, Formula)],
) -> Layout {
    Layout { title, unit, topic, lines }
}

pub const JOB: &[Layout] = &[
    chart(
        "Throughput",
        PerSecond,
        &series::JOB,
        &[("Input", Plain("input")), ("Output", Plain("output")), ("Errors", Plain("error"))],
    ),
    chart("Error rate", Percent, &series::JOB, &[("Of the input", Ratio("error", "input", 100.0))]),
];

pub const ENGINE: &[Layout] = &[
    chart("CPU", Percent, &series::ENGINE, &[("Of all cores", Plain("cpu_percent"))]),
    chart("Memory", Bytes, &series::ENGINE, &[("Resident", Plain("memory_bytes"))]),
    chart("Jobs", Count, &series::ENGINE, &[("Held", Plain("jobs"))]),
];

pub const HUB: &[Layout] = &[
    chart(
        "Requests",
        PerSecond,
        &series::HUB_REQUESTS,
        &[("All", Plain("requests")), ("Over 1 s", Plain("slow")), ("Failed", Plain("failed"))],
    ),
    chart("Request latency", Milliseconds, &series::HUB_REQUESTS, &[("Mean", Ratio("micros", "requests", 0.001))]),
    chart("Engine reports", PerSecond, &series::HUB_LINKS, &[("Stored", Plain("reports"))]),
    chart("Linked engines", Count, &series::HUB_LINKS, &[("Reporting", Plain("engines"))]),
    chart(
        "Jobs by status",
        Count,
        &series::HUB_JOBS,
        &[
            ("Active", Plain("active")),
            ("Inactive", Plain("inactive")),
            ("Stop unconfirmed", Plain("inactive_error")),
            ("Starting", Plain("activating")),
            ("Stopping", Plain("deactivating")),
        ],
    ),
    chart(
        "Queue",
        Count,
        &series::HUB_QUEUE,
        &[("Waiting instances", Plain("queued")), ("Jobs that need attention", Plain("attention"))],
    ),
    chart("CPU", Percent, &series::HUB_PROCESS, &[("Of all cores", Plain("cpu_percent"))]),
    chart("Memory", Bytes, &series::HUB_PROCESS, &[("Resident", Plain("memory_bytes"))]),
    chart("Database latency", Milliseconds, &series::HUB_DATABASE, &[("Round trip", Plain("latency_millis"))]),
];

impl Layout {
    pub fn draw(&self, rows: &[Row], plan: &Plan) -> Chart {
        let mut parts = BTreeMap::<&str, Vec<Sums>>::new();
        for row in rows.iter().filter(|row| row.topic == self.topic.name && plan.range.contains(&row.at)) {
            let steps = parts.entry(&row.part).or_insert_with(|| vec![Sums::default(); plan.steps()]);
            steps[((row.at - plan.range.start) / plan.step) as usize] += row.sums;
        }
        let line = |(name, formula): &(&str, Formula)| {
            let value = |index| {
                let reported: Vec<_> = parts.values().filter_map(|steps| reported(steps, index, plan.step)).collect();
                (!reported.is_empty()).then(|| self.value(formula, &reported)).flatten()
            };
            let total = match formula {
                Plain(field) if self.unit == PerSecond => {
                    Some(parts.values().flatten().map(|sums| self.field(field, sums).1).sum::<f64>() as u64)
                }
                _ => None,
            };
            // More digits would only make the answer longer.
            let values = (0..plan.steps()).map(|index| Some((value(index)? * 1000.0).round() / 1000.0)).collect();
            ChartLine { name: (*name).to_owned(), values, total }
        };
        Chart { title: self.title.to_owned(), unit: self.unit, lines: self.lines.iter().map(line).collect() }
    }

    fn value(&self, formula: &Formula, parts: &[&Sums]) -> Option<f64> {
        let plain = |name: &str| -> f64 {
            let of_part = |sums: &&Sums| match self.field(name, sums) {
                (true, count) => 1000.0 * count / sums.millis.max(SHORTEST_RATE_MILLIS),
                (false, level) => level / sums.millis,
            };
            parts.iter().map(of_part).sum()
        };
        match formula {
            Plain(field) => Some(plain(field)),
            Ratio(part, whole, factor) => Some(factor * plain(part) / plain(whole)).filter(|ratio| ratio.is_finite()),
        }
    }

    /// Whether it is a count, and its sum.
    fn field(&self, name: &str, sums: &Sums) -> (bool, f64) {
        let found = self.topic.position(name).map(|index| (self.topic.fields[index], sums.values[index]));
        found.map_or((false, 0.0), |(field, sum)| (matches!(field, Field::Count(_)), sum))
    }
}

/// A step that one late report left empty is covered by that report, and is no gap.
fn reported(steps: &[Sums], index: usize, step: i64) -> Option<&Sums> {
    let is_filled = |sums: &&Sums| sums.millis > 0.0;
    let late = || {
        steps.get(index.checked_sub(1)?).filter(is_filled)?;
        steps.get(index + 1).filter(|next| next.millis > step as f64)
    };
    steps.get(index).filter(is_filled).or_else(late)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_names_fields_of_its_topic() {
        for layout in [JOB, ENGINE, HUB].into_iter().flatten() {
            assert!(layout.topic.fields.len() <= series::WIDTH);
            for (name, formula) in layout.lines {
                let fields = match formula {
                    Plain(field) => vec![field],
                    Ratio(part, whole, _) => vec![part, whole],
                };
                assert!(fields.iter().all(|field| layout.topic.position(field).is_some()), "{name}");
            }
        }
    }

    #[test]
    fn uneven_reports_give_an_even_rate_and_silence_a_gap() {
        let row = |part: &str, at, millis: f64, rate: f64| {
            let sums = series::JOB.sums(millis, &[rate * millis / 1000.0, 0.0, rate * millis / 4000.0]);
            Row { topic: "job".to_owned(), part: part.to_owned(), at, sums }
        };
        let rows = [
            row("1", 0, 1000.0, 100.0),
            row("1", 2000, 3000.0, 100.0),
            row("1", 6000, 4000.0, 100.0),
            row("1", 12_000, 6000.0, 0.0),
            // One instance, through two hubs.
            row("2", 2000, 1000.0, 10.0),
            row("2", 2000, 1000.0, 30.0),
        ];
        let plan = Plan { range: 0..14_000, step: 2000, pieces: Vec::new() };
        let [input, errors] = [0, 1].map(|index| JOB[index].draw(&rows, &plan).lines.remove(0));
        assert_eq!(input.values, [Some(100.0), Some(120.0), Some(100.0), Some(100.0), None, None, Some(0.0)]);
        assert_eq!(input.total, Some(840));
        assert_eq!(errors.values, [Some(25.0), Some(25.0), Some(25.0), Some(25.0), None, None, None]);
    }
}
