//! The throughput of a run's last minutes. It is kept in memory alone.

use std::collections::VecDeque;

use millrace_protocol::{Chart, ChartLine, ChartUnit, History, Totals};

const STEP_MILLIS: i64 = 1000;
const KEPT: usize = 15 * 60;

/// The totals at each time, oldest first.
#[derive(Default)]
pub struct Samples(VecDeque<(i64, Totals)>);

impl Samples {
    pub fn add(&mut self, at: i64, totals: Totals) {
        if self.0.len() > KEPT {
            self.0.pop_front();
        }
        self.0.push_back((at, totals));
    }

    pub fn history(&self, now: i64, is_live: bool) -> History {
        let (from, to) = self.0.front().zip(self.0.back()).map_or((now, now), |(first, last)| (first.0, last.0));
        let steps = ((to - from) / STEP_MILLIS + i64::from(!is_live)).clamp(1, 2 * KEPT as i64);
        let line = |name: &str, count: fn(&Totals) -> u64| {
            let at = |step| self.count_at(from + step * STEP_MILLIS, count);
            let values = (0..steps).map(|step| Some((at(step + 1)? - at(step)?).max(0.0))).collect();
            ChartLine { name: name.to_owned(), values, total: self.0.back().map(|(_, totals)| count(totals)) }
        };
        let lines = vec![line("Input", |it| it.input), line("Output", |it| it.output), line("Errors", |it| it.error)];
        let charts = vec![Chart { title: "Throughput".to_owned(), unit: ChartUnit::PerSecond, lines }];
        let (to, step) = (from + steps * STEP_MILLIS, STEP_MILLIS);
        History { from, to, step, is_live, charts, part: None, parts: Vec::new(), problem: None }
    }

    /// Between two samples, the count is taken to have grown evenly.
    fn count_at(&self, time: i64, count: fn(&Totals) -> u64) -> Option<f64> {
        let next = self.0.partition_point(|(at, _)| *at <= time);
        let (since, before) = self.0.get(next.checked_sub(1)?).map(|(at, totals)| (*at, count(totals) as f64))?;
        let share = |(at, totals): &(i64, Totals)| {
            (count(totals) as f64 - before) * (time - since) as f64 / (at - since) as f64
        };
        Some(before + self.0.get(next).map_or(0.0, share))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rates_of_an_ended_run_add_up_to_its_total() {
        let mut samples = Samples::default();
        for (at, input) in [(5_000, 0), (7_000, 200), (7_500, 300)] {
            samples.add(at, Totals { input, ..Totals::default() });
        }
        let input = &samples.history(9_000, false).charts[0].lines[0];
        assert_eq!((&input.values, input.total), (&vec![Some(100.0); 3], Some(300)));
    }
}
