//! Adding jobs' accounts up: by job, by destination and over time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use millrace_protocol::{
    Chart, ChartLine, ChartUnit, DeliveryReport, History, Named, REPORT_RESOLUTION_MILLIS, RecordCounts, ReportHeading,
    ReportedDestination, ReportedJob,
};

use super::period::{HOUR_MILLIS, Span};
use crate::metrics::ledger::{Account, Destination};
use crate::store::DAY_MILLIS;

const MAX_STEPS: i64 = 200;
/// Beyond these, the smallest share one line.
const MAX_LINES: usize = 5;

/// The counts of each step.
type Series = Vec<RecordCounts>;

pub struct Tally {
    span: Span,
    step: i64,
    jobs: Vec<(Named, Series)>,
    /// With the names of the jobs that write to each.
    destinations: BTreeMap<Destination, (BTreeSet<String>, Series)>,
}

impl Tally {
    pub fn new(span: Span) -> Self {
        let mut steps = [REPORT_RESOLUTION_MILLIS, HOUR_MILLIS, 6 * HOUR_MILLIS].into_iter();
        let step = steps.find(|step| span.to - span.from <= step * MAX_STEPS).unwrap_or(DAY_MILLIS);
        Self { span, step, jobs: Vec::new(), destinations: BTreeMap::new() }
    }

    pub fn add(&mut self, job: Named, account: &Account) {
        let (Span { from, to }, blank) = (self.span, self.blank());
        let mut own = blank.clone();
        for (into, slot, counts) in account.entries().filter(|(_, slot, _)| (from..to).contains(slot)) {
            let series = match into {
                None => &mut own,
                Some(into) => {
                    let new = || (BTreeSet::new(), blank.clone());
                    let (writers, series) = self.destinations.entry(into.clone()).or_insert_with(new);
                    writers.insert(job.name.clone());
                    series
                }
            };
            series[((slot - from) / self.step) as usize] += counts;
        }
        self.jobs.push((job, own));
    }

    /// Gives the heading its totals.
    pub fn into_report(mut self, heading: ReportHeading) -> DeliveryReport {
        self.jobs.sort_by_cached_key(|(job, series)| (Reverse(total(series).output), job.name.to_lowercase()));
        let mut destinations = Vec::from_iter(std::mem::take(&mut self.destinations));
        destinations.sort_by_cached_key(|(_, (_, series))| Reverse(total(series).output));
        let steps = self.merged(self.jobs.iter().map(|(_, series)| series));

        let now = heading.generated_at;
        let lines = vec![
            self.line("Input", &steps, |counts| counts.input, now),
            self.line("Output", &steps, |counts| counts.output, now),
            self.line("Error", &steps, |counts| counts.error, now),
        ];
        let mut charts = vec![chart("Records", lines)];
        let by_job = self.jobs.iter().map(|(job, series)| (job.name.as_str(), series));
        charts.extend(self.output_chart("Output by job", by_job.collect(), now));
        let by_destination = destinations.iter().map(|(into, (_, series))| (into.name.as_str(), series));
        charts.extend(self.output_chart("Output by destination", by_destination.collect(), now));
        let (from, step) = (self.span.from, self.step);
        let to = from + step * steps.len() as i64;

        let destination = |(into, (writers, series)): (Destination, (BTreeSet<String>, Series))| ReportedDestination {
            name: into.name,
            location: into.location,
            jobs: writers.into_iter().collect(),
            records: total(&series),
        };
        DeliveryReport {
            heading: ReportHeading { records: total(&steps), ..heading },
            jobs: self.jobs.into_iter().map(|(job, series)| ReportedJob { job, records: total(&series) }).collect(),
            destinations: destinations.into_iter().map(destination).collect(),
            steps,
            history: History { from, to, step, is_live: false, charts, part: None, parts: Vec::new(), problem: None },
        }
    }

    /// The last step may be shorter than the others.
    fn blank(&self) -> Series {
        vec![RecordCounts::default(); ((self.span.to - self.span.from + self.step - 1) / self.step) as usize]
    }

    fn merged<'a>(&self, parts: impl Iterator<Item = &'a Series>) -> Series {
        let mut sum = self.blank();
        parts.for_each(|part| sum.iter_mut().zip(part).for_each(|(sum, counts)| *sum += *counts));
        sum
    }

    /// With one part alone, it would only repeat the first chart.
    fn output_chart(&self, title: &str, parts: Vec<(&str, &Series)>, now: i64) -> Option<Chart> {
        let (largest, rest) = parts.split_at(if parts.len() > MAX_LINES { MAX_LINES - 1 } else { parts.len() });
        let others = self.merged(rest.iter().map(|(_, series)| *series));
        let shown = largest.iter().copied().chain((!rest.is_empty()).then_some(("Others", &others)));
        let lines = shown.map(|(name, series)| self.line(name, series, |counts| counts.output, now));
        (parts.len() > 1).then(|| chart(title, lines.collect()))
    }

    /// Steps that have not begun are left blank.
    fn line(&self, name: &str, series: &Series, count: fn(&RecordCounts) -> i64, now: i64) -> ChartLine {
        let value = |(index, counts): (i64, &RecordCounts)| {
            (self.span.from + index * self.step <= now).then(|| count(counts).max(0) as f64)
        };
        ChartLine { name: name.to_owned(), values: (0..).zip(series).map(value).collect(), total: None }
    }
}

fn chart(title: &str, lines: Vec<ChartLine>) -> Chart {
    Chart { title: title.to_owned(), unit: ChartUnit::Count, lines }
}

fn total(series: &Series) -> RecordCounts {
    series.iter().copied().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_parts_share_a_line_that_ends_at_the_present() {
        let tally = Tally::new(Span { from: 0, to: 3 * REPORT_RESOLUTION_MILLIS });
        let outputs = [60, 50, 40, 30, 20, 10].map(|output| vec![RecordCounts::from([0, output, 0]); 3]);
        let parts = |count| ["a", "b", "c", "d", "e", "f"].into_iter().zip(&outputs).take(count).collect();
        let last_line = |count| tally.output_chart("", parts(count), REPORT_RESOLUTION_MILLIS)?.lines.pop();
        let line = |name: &str, output| {
            Some(ChartLine { name: name.to_owned(), values: vec![Some(output), Some(output), None], total: None })
        };
        assert_eq!([1, 5, 6].map(last_line), [None, line("e", 20.0), line("Others", 30.0)]);
    }
}
