//! How fast a run is going, from one [`JobMetrics`] after another.

use std::collections::VecDeque;

use super::{Counts, InstanceCounts, JobMetrics};

/// Records come in batches, so a rate over a single report would leap about.
const WINDOW_MILLIS: i64 = 5_000;

/// The last few seconds' reports of each instance, oldest first.
#[derive(Debug, Clone, Default)]
pub struct Pace {
    run: i64,
    trails: Vec<Trail>,
}

#[derive(Debug, Clone)]
struct Trail {
    instance: u32,
    reports: VecDeque<(i64, Counts)>,
}

impl Pace {
    pub fn note(&mut self, metrics: &JobMetrics) {
        if self.run != metrics.run {
            *self = Self { run: metrics.run, trails: Vec::new() };
        }
        for InstanceCounts { instance, reported_at, counts } in &metrics.instances {
            let Some(at) = *reported_at else { continue };
            match self.trails.iter_mut().find(|trail| trail.instance == *instance) {
                Some(trail) => trail.extend(at, counts),
                None => self.trails.push(Trail { instance: *instance, reports: [(at, counts.clone())].into() }),
            }
        }
    }

    /// By how much `count` rises each second, summed over these instances. None until one has reported twice.
    pub fn rate(&self, instances: &[u32], count: &dyn Fn(&Counts) -> u64) -> Option<f64> {
        let trails = self.trails.iter().filter(|trail| instances.contains(&trail.instance));
        trails.filter_map(|trail| trail.rate(count)).reduce(|sum, rate| sum + rate)
    }
}

impl Trail {
    fn extend(&mut self, at: i64, counts: &Counts) {
        if self.reports.back().is_some_and(|(latest, _)| *latest >= at) {
            return;
        }
        self.reports.push_back((at, counts.clone()));
        while self.reports.get(1).is_some_and(|(second, _)| *second <= at - WINDOW_MILLIS) {
            self.reports.pop_front();
        }
    }

    fn rate(&self, count: &dyn Fn(&Counts) -> u64) -> Option<f64> {
        let ((from, before), (to, now)) = (self.reports.front()?, self.reports.back()?);
        (to > from).then(|| 1000.0 * count(now).saturating_sub(count(before)) as f64 / (to - from) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Totals;

    /// Each instance has the time of its report in seconds, and its input.
    fn note(pace: &mut Pace, run: i64, instances: &[(i64, u64)]) {
        let instance = |(&(second, input), instance)| InstanceCounts {
            instance,
            reported_at: Some(second * 1000),
            counts: Counts { records: Totals { input, ..Totals::default() }, ..Counts::default() },
        };
        let instances = instances.iter().zip(1..).map(instance).collect();
        pace.note(&JobMetrics { run, instances, ..JobMetrics::default() });
    }

    fn input(pace: &Pace, instances: &[u32]) -> Option<f64> {
        pace.rate(instances, &|counts| counts.records.input)
    }

    #[test]
    fn each_instance_goes_by_its_own_clock() {
        let mut pace = Pace::default();
        note(&mut pace, 1, &[(0, 1000), (0, 0)]);
        assert_eq!(input(&pace, &[1, 2]), None);
        note(&mut pace, 1, &[(1, 1100), (0, 0)]);
        note(&mut pace, 1, &[(1, 1100), (4, 40)]);
        assert_eq!(
            [&[1, 2][..], &[1], &[2], &[]].map(|these| input(&pace, these)),
            [Some(110.0), Some(100.0), Some(10.0), None]
        );
    }

    #[test]
    fn a_burst_is_spread_over_the_window_and_then_forgotten() {
        let mut pace = Pace::default();
        let rates = (0..=11).map(|second| {
            note(&mut pace, 1, &[(second, if second < 6 { 0 } else { 500 })]);
            input(&pace, &[1]).unwrap_or(0.0)
        });
        assert_eq!(rates.skip(5).collect::<Vec<_>>(), [0.0, 100.0, 100.0, 100.0, 100.0, 100.0, 0.0]);
    }

    #[test]
    fn a_new_run_starts_afresh_and_a_count_that_falls_is_no_rate() {
        let mut pace = Pace::default();
        note(&mut pace, 1, &[(0, 0)]);
        note(&mut pace, 2, &[(1, 50)]);
        assert_eq!(input(&pace, &[1]), None);
        note(&mut pace, 2, &[(2, 20)]);
        assert_eq!(input(&pace, &[1]), Some(0.0));
    }
}
