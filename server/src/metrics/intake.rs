//! Measurements as they arrive, added up by slots of time.

use std::collections::HashMap;

use super::series::{Key, Point, Topic, floor};
use super::tiers::{FINE, Tier};

/// How long it is remembered when a series was last measured.
const MEMORY_MILLIS: i64 = 60_000;

/// The sums of one tier that are still being added to.
pub struct Slots {
    tier: Tier,
    /// By the end of their slot.
    open: HashMap<i64, HashMap<Key, Point>>,
}

impl Slots {
    pub fn new(tier: Tier) -> Self {
        Self { tier, open: HashMap::new() }
    }

    pub fn add(&mut self, point: &Point) {
        let slot = self.open.entry(floor(point.at, self.tier.slot) + self.tier.slot).or_default();
        match slot.get_mut(&point.key) {
            Some(sum) => sum.absorb(point),
            None => drop(slot.insert(point.key.clone(), Point { step: self.tier.step, ..point.clone() })),
        }
    }

    /// Takes out the slots that have ended, oldest first.
    pub fn close(&mut self, now: i64) -> Vec<Point> {
        let mut ended: Vec<_> = self.open.extract_if(|end, _| *end <= now).collect();
        ended.sort_unstable_by_key(|(end, _)| *end);
        ended.into_iter().flat_map(|(_, points)| points.into_values()).collect()
    }
}

pub struct Intake {
    slots: Slots,
    measured_at: HashMap<Key, i64>,
}

impl Intake {
    pub fn new() -> Self {
        Self { slots: Slots::new(FINE), measured_at: HashMap::new() }
    }

    /// The values stand for the time since the series was last measured, but reach back no further than `since`.
    pub fn note(&mut self, topic: &'static Topic, key: Key, since: i64, now: i64, values: &[f64]) {
        let since = self.measured_at.insert(key.clone(), now).map_or(since, |last| last.max(since));
        let sums = topic.sums((now - since).max(1) as f64, values);
        self.slots.add(&Point { key, topic, step: FINE.step, at: now, sums });
    }

    pub fn close(&mut self, now: i64) -> Vec<Point> {
        self.measured_at.retain(|_, at| now.saturating_sub(*at) < MEMORY_MILLIS);
        self.slots.close(now)
    }

    /// How many of the topic's series have been measured since then.
    pub fn series_since(&self, topic: &Topic, since: i64) -> usize {
        self.measured_at.iter().filter(|(key, at)| **at >= since && key.topic == topic.name).count()
    }
}
