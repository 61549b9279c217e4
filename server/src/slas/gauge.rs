//! Judging one job against one objective, with no IO.

use std::collections::VecDeque;

use millrace_protocol::{Objective, SlaMeasure, SlaState, Totals};
use serde::{Deserialize, Serialize};

/// A window is known to within one of this many steps.
const STEPS: i64 = 30;
/// The longest that a first recovery must last before it is believed.
const FIRST_CALM_MILLIS: i64 = 5 * 60_000;
const LONGEST_CALM_MILLIS: i64 = 60 * 60_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Gauge {
    /// The job's run and its counts, at the last look.
    pub run: i64,
    pub counts: Totals,
    /// What the job has done since the gauge began, over all runs.
    done: Totals,
    /// That sum at earlier times, oldest first. Only the first is a whole window old.
    samples: VecDeque<(i64, Totals)>,
    last_record_at: i64,
    pub value: Option<f64>,
    has_full_window: bool,
    phase: Phase,
    /// How many breaches in a row came soon after a recovery. Each doubles how long the next must last.
    relapses: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    #[default]
    NeverBreached,
    Breached,
    RecoveringSince(i64),
    RecoveredAt(i64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Breach,
    Recovery,
}

impl Gauge {
    pub fn begin(now: i64, run: i64, counts: Totals) -> Self {
        Self { run, counts, samples: [(now, Totals::default())].into(), last_record_at: now, ..Self::default() }
    }

    /// Takes what the job has done since the last look.
    pub fn observe(&mut self, objective: &Objective, now: i64, added: Totals) -> Option<Turn> {
        let window = window_millis(objective);
        self.done = self.done + added;
        if added.output > 0 {
            self.last_record_at = now;
        }
        if self.samples.back().is_none_or(|(at, _)| now - at >= window / STEPS) {
            self.samples.push_back((now, self.done));
        }
        while self.samples.get(1).is_some_and(|(at, _)| now - at >= window) {
            self.samples.pop_front();
        }
        let (since, before) = *self.samples.front()?;
        let (recent, seconds) = (self.done.since(before), (now - since) as f64 / 1000.0);
        self.has_full_window = now - since >= window;
        self.value = match objective.measure {
            SlaMeasure::Freshness => Some((now - self.last_record_at).max(0) as f64 / 1000.0),
            measure if measure.is_error_rate() => {
                (recent.input > 0).then(|| 100.0 * recent.error as f64 / recent.input as f64)
            }
            _ => (seconds > 0.0).then(|| recent.output as f64 / seconds),
        };
        self.turn(self.has_full_window && self.value.is_some_and(|value| is_beyond(objective, value)), window, now)
    }

    pub fn has_alert(&self) -> bool {
        matches!(self.phase, Phase::Breached | Phase::RecoveringSince(_))
    }

    pub fn state(&self) -> SlaState {
        match self.phase {
            Phase::Breached => SlaState::Breached,
            Phase::RecoveringSince(_) => SlaState::Recovering,
            _ if self.has_full_window => SlaState::Met,
            _ => SlaState::Measuring,
        }
    }

    fn turn(&mut self, is_beyond: bool, window: i64, now: i64) -> Option<Turn> {
        let calm = (window.min(FIRST_CALM_MILLIS) << self.relapses.min(16)).min(LONGEST_CALM_MILLIS);
        let (phase, turn) = match (self.phase, is_beyond) {
            (Phase::NeverBreached, true) => (Phase::Breached, Some(Turn::Breach)),
            (Phase::RecoveredAt(at), true) => {
                self.relapses = if now - at < LONGEST_CALM_MILLIS { self.relapses + 1 } else { 0 };
                (Phase::Breached, Some(Turn::Breach))
            }
            (Phase::Breached | Phase::RecoveringSince(_), true) => (Phase::Breached, None),
            (Phase::Breached, false) => (Phase::RecoveringSince(now), None),
            (Phase::RecoveringSince(since), false) if now - since >= calm => {
                (Phase::RecoveredAt(now), Some(Turn::Recovery))
            }
            (unchanged, false) => (unchanged, None),
        };
        self.phase = phase;
        turn
    }
}

/// How long after one look the next is due.
pub fn pause_millis(objective: &Objective) -> i64 {
    (window_millis(objective) / STEPS).clamp(500, 10_000)
}

fn window_millis(objective: &Objective) -> i64 {
    i64::from(objective.window_seconds) * 1000
}

fn is_beyond(objective: &Objective, value: f64) -> bool {
    let limit = objective.limit.unwrap_or_default();
    match objective.measure {
        SlaMeasure::LeastThroughput | SlaMeasure::LeastErrorRate => value < limit,
        SlaMeasure::MostThroughput | SlaMeasure::MostErrorRate => value > limit,
        SlaMeasure::Freshness => value > f64::from(objective.window_seconds),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Looks once a second at what `work` says was read and sent to error in it. Gives each turn with its second.
    fn turns(
        measure: SlaMeasure,
        limit: f64,
        seconds: i64,
        mut work: impl FnMut(i64) -> (u64, u64),
    ) -> Vec<(i64, Turn)> {
        let objective = Objective { measure, limit: Some(limit), window_seconds: 60, only_while_active: false };
        let mut gauge = Gauge::begin(0, 1, Totals::default());
        let look = |second| {
            let (input, error) = work(second);
            let turn = gauge.observe(&objective, second * 1000, Totals { input, output: input - error, error });
            assert!(gauge.samples.len() <= STEPS as usize + 2);
            Some((second, turn?))
        };
        (1..=seconds).filter_map(look).collect()
    }

    #[test]
    fn each_measure_is_breached_once_and_recovers_once() {
        let during = |odd: (u64, u64), usual| move |second| if (101..=300).contains(&second) { odd } else { usual };
        let cases = [
            (SlaMeasure::LeastThroughput, 50.0, during((0, 0), (100, 0)), [131, 390]),
            (SlaMeasure::MostThroughput, 150.0, during((200, 0), (100, 0)), [131, 390]),
            (SlaMeasure::MostErrorRate, 10.0, during((100, 20), (100, 0)), [131, 390]),
            (SlaMeasure::LeastErrorRate, 10.0, during((100, 0), (100, 20)), [131, 390]),
            (SlaMeasure::Freshness, 0.0, during((0, 0), (1, 0)), [161, 361]),
        ];
        for (measure, limit, work, [breach, recovery]) in cases {
            assert_eq!(
                turns(measure, limit, 600, work),
                [(breach, Turn::Breach), (recovery, Turn::Recovery)],
                "{measure:?}"
            );
        }
    }

    #[test]
    fn nothing_is_judged_before_a_whole_window_or_with_nothing_read() {
        assert_eq!(turns(SlaMeasure::LeastThroughput, 1.0, 60, |_| (0, 0)), [(60, Turn::Breach)]);
        assert_eq!(turns(SlaMeasure::LeastErrorRate, 1.0, 600, |_| (0, 0)), []);
    }

    #[test]
    fn records_that_are_reported_late_are_spread_over_the_gap() {
        let objective = Objective {
            measure: SlaMeasure::MostThroughput,
            limit: Some(150.0),
            window_seconds: 10,
            only_while_active: false,
        };
        let mut gauge = Gauge::begin(0, 1, Totals::default());
        assert_eq!(gauge.observe(&objective, 600_000, Totals { input: 60_000, output: 60_000, error: 0 }), None);
        assert_eq!(gauge.value, Some(100.0));
    }

    #[test]
    fn a_value_that_flaps_at_any_pace_for_six_hours_raises_few_alerts() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..40 {
            let (good, bad) = (random.i64(1..900), random.i64(1..900));
            let flapping = |second| if second % (good + bad) < good { (200, 0) } else { (0, 0) };
            let turns = turns(SlaMeasure::LeastThroughput, 100.0, 6 * 3600, flapping);
            assert!(
                turns.iter().zip([Turn::Breach, Turn::Recovery].iter().cycle()).all(|((_, turn), due)| turn == due)
            );
            assert!(turns.len() <= 11, "{} turns, with {good} s good and {bad} s bad", turns.len());
        }
    }
}
