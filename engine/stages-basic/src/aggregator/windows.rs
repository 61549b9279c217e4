//! Totals by step of time, and when each window closes. Times are milliseconds since the epoch.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::totals::Totals;

const HOUR: i64 = 3_600_000;

/// By group. An aggregation without groups has one, whose name is empty.
pub type Groups = BTreeMap<String, Totals>;

/// A rolling window has one step.
pub struct Schedule {
    pub step_millis: i64,
    pub steps: i64,
    pub zone: TimeZone,
}

impl Schedule {
    fn end_of_step(&self, now: i64) -> i64 {
        let offset = |at| Timestamp::from_millisecond(at).map_or(0, |at| self.zone.to_offset(at).seconds());
        let offset = |at| i64::from(offset(at)) * 1000;
        let on_the_clock = ((now + offset(now)).div_euclid(self.step_millis) + 1) * self.step_millis;
        let end = on_the_clock - offset(now);
        // A long step still ends at its hour when the clocks change within it.
        Some(on_the_clock - offset(end)).filter(|&moved| self.step_millis > HOUR && moved > now).unwrap_or(end)
    }
}

/// The steps that the open window covers, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Window(VecDeque<Step>);

#[derive(Serialize, Deserialize)]
struct Step {
    end: i64,
    aggregations: BTreeMap<String, Groups>,
}

impl Window {
    /// `None` if no window is open.
    pub fn end(&self) -> Option<i64> {
        self.0.back().map(|step| step.end)
    }

    /// Opens the step that holds `now`, and lets go of those that its window does not reach back to.
    pub fn advance(&mut self, schedule: &Schedule, now: i64) {
        let end = schedule.end_of_step(now);
        self.0.retain(|step| schedule.steps > 1 && step.end > end - schedule.steps * schedule.step_millis);
        self.0.push_back(Step { end, aggregations: BTreeMap::new() });
    }

    /// How many groups the newest step would have with this one.
    pub fn groups_with(&self, aggregation: &str, group: &str) -> usize {
        let groups = self.0.back().and_then(|step| step.aggregations.get(aggregation));
        groups.map_or(1, |groups| groups.len() + usize::from(!groups.contains_key(group)))
    }

    pub fn add(&mut self, aggregation: &str, group: &str, totals: &Totals) {
        if let Some(step) = self.0.back_mut() {
            entry(entry(&mut step.aggregations, aggregation), group).add(totals);
        }
    }

    pub fn sum(&self, aggregation: &str) -> Groups {
        let mut sum = Groups::new();
        for (group, totals) in self.0.iter().filter_map(|step| step.aggregations.get(aggregation)).flatten() {
            entry(&mut sum, group).add(totals);
        }
        sum
    }
}

/// Copies the key only when it is new.
fn entry<'a, V: Default>(map: &'a mut BTreeMap<String, V>, key: &str) -> &'a mut V {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), V::default());
    }
    map.get_mut(key).expect("it was just inserted")
}

#[cfg(test)]
mod tests {
    use millrace_stage::json;

    use super::super::totals::Function;
    use super::*;

    /// Adds a record in each of these seconds, and tells the count of the window as it then stands.
    fn counts(steps: i64, seconds: &[i64]) -> serde_json::Value {
        let (schedule, mut window) = (Schedule { step_millis: 5000, steps, zone: TimeZone::UTC }, Window::default());
        let count = |&second: &i64| {
            if window.end().is_none_or(|end| end <= second * 1000) {
                window.advance(&schedule, second * 1000);
            }
            window.add("n", "", &Totals::one());
            Function::Count.report("n", &window.sum("n")[""])["count"].clone()
        };
        seconds.iter().map(count).collect()
    }

    #[test]
    fn a_rolling_window_starts_empty_and_a_sliding_one_forgets_a_step_at_a_time() {
        assert_eq!(counts(1, &[0, 4, 5, 10, 14]), json!([1, 2, 1, 1, 2]));
        assert_eq!(counts(3, &[0, 4, 5, 10, 15, 29, 100]), json!([1, 2, 3, 4, 3, 2, 1]));
    }

    #[test]
    fn steps_end_on_the_clock_of_their_zone() {
        for (zone, hours, now, end) in [
            ("Asia/Kolkata", 1, "2024-05-01T10:00:00Z", "2024-05-01T10:30:00Z"),
            ("Europe/Berlin", 24, "2024-03-30T23:00:00Z", "2024-03-31T22:00:00Z"),
            ("Europe/Berlin", 24, "2024-10-26T22:00:00Z", "2024-10-27T23:00:00Z"),
            ("Europe/Berlin", 1, "2024-10-27T00:10:00Z", "2024-10-27T01:00:00Z"),
        ] {
            let schedule = Schedule { step_millis: hours * HOUR, steps: 1, zone: TimeZone::get(zone).unwrap() };
            let millis = |text: &str| text.parse::<Timestamp>().unwrap().as_millisecond();
            assert_eq!(schedule.end_of_step(millis(now)), millis(end), "{zone} at {now}");
        }
    }
}
