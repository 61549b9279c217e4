//! What has yet to be stored: the roll-ups that are still being added to, and the points that wait their turn.

use std::collections::VecDeque;

use super::intake::Slots;
use super::series::Point;
use super::tiers::Tier;

/// Of fine points, and again of roll-ups, which is some 40 MB each. Beyond it the oldest are dropped.
const CAPACITY: usize = 200_000;
const MAX_BATCH: usize = 10_000;
/// Roll-ups all fall due on the minute. Each round takes this many or an eighth, so that the database sees no surge.
const ROLLUPS_PER_ROUND: usize = 1_000;

pub struct Backlog {
    rolling: Vec<Slots>,
    fine: VecDeque<Point>,
    rollups: VecDeque<Point>,
    /// How many points have been given up since the hub started.
    pub dropped: u64,
}

/// The oldest points that wait. They stay in the backlog until it is told that they are [done](Backlog::done) with.
pub struct Batch {
    pub fine: Vec<Point>,
    pub rollups: Vec<Point>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.fine.len() + self.rollups.len()
    }
}

impl Backlog {
    pub fn new(tiers: &[Tier]) -> Self {
        let rolling = tiers.iter().skip(1).copied().map(Slots::new).collect();
        Self { rolling, fine: VecDeque::new(), rollups: VecDeque::new(), dropped: 0 }
    }

    /// Takes all fine points up to `now`, and queues the roll-ups that they complete.
    pub fn add(&mut self, fine: Vec<Point>, now: i64) {
        for slots in &mut self.rolling {
            fine.iter().for_each(|point| slots.add(point));
            self.rollups.extend(slots.close(now));
        }
        self.fine.extend(fine);
        for queue in [&mut self.fine, &mut self.rollups] {
            self.dropped += queue.drain(..queue.len().saturating_sub(CAPACITY)).len() as u64;
        }
    }

    pub fn batch(&self) -> Batch {
        let share = (self.rollups.len() / 8).clamp(ROLLUPS_PER_ROUND, MAX_BATCH);
        Batch {
            fine: self.fine.iter().take(MAX_BATCH).cloned().collect(),
            rollups: self.rollups.iter().take(share).cloned().collect(),
        }
    }

    pub fn done(&mut self, batch: &Batch) {
        self.fine.drain(..batch.fine.len());
        self.rollups.drain(..batch.rollups.len());
    }

    pub fn waiting(&self) -> usize {
        self.fine.len() + self.rollups.len()
    }

    /// Whether points that a live chart needs are waiting.
    pub fn is_behind(&self) -> bool {
        !self.fine.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::super::intake::Intake;
    use super::super::series::{JOB, Key, Sums};
    use super::super::tiers::{FINE, RELATIONAL};
    use super::*;

    fn key(job: usize) -> Key {
        Key { organization: "ours".into(), subject: job.to_string().into(), topic: JOB.name, part: "1".into() }
    }

    #[test]
    fn every_tier_gets_every_record_once_in_few_rows_at_a_time() {
        const JOBS: usize = 600;
        let (mut intake, mut backlog) = (Intake::new(), Backlog::new(RELATIONAL));
        let (keys, mut stored) = ((0..JOBS).map(key).collect::<Vec<_>>(), BTreeMap::<_, (usize, Sums)>::new());
        let mut round = |intake: &mut Intake, now| {
            backlog.add(intake.close(now), now);
            let batch = backlog.batch();
            assert!(batch.rollups.len() <= ROLLUPS_PER_ROUND);
            for point in batch.fine.iter().chain(&batch.rollups) {
                let (points, sums) = stored.entry(point.step).or_default();
                *points += 1;
                *sums += point.sums;
            }
            backlog.done(&batch);
            backlog.waiting()
        };
        // Across the end of a slot of every tier.
        for now in (270..350).map(|second| second * 1000) {
            keys.iter().for_each(|key| intake.note(&JOB, key.clone(), now - 1000, now, &[7.0, 5.0, 2.0]));
            if now % FINE.slot == 0 {
                round(&mut intake, now);
            }
        }
        while round(&mut intake, i64::MAX) > 0 {}

        let all = JOB.sums(80_000.0 * JOBS as f64, &[7.0, 5.0, 2.0].map(|each| each * 80.0 * JOBS as f64));
        let expected = [40, 2, 2, 2].map(|points| (points * JOBS, all));
        assert_eq!(stored.into_values().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_long_outage_costs_the_oldest_fine_points_and_no_rollup() {
        let (mut backlog, key) = (Backlog::new(&RELATIONAL[..2]), key(0));
        let point = |at| Point { key: key.clone(), topic: &JOB, step: FINE.step, at, sums: JOB.sums(1.0, &[1.0]) };
        backlog.add((0..CAPACITY as i64 + 5).map(point).collect(), i64::MAX);
        let batch = backlog.batch();
        assert_eq!((backlog.dropped, batch.fine[0].at), (5, 5));
        assert_eq!(batch.rollups.iter().map(|point| point.sums.values[0]).sum::<f64>(), CAPACITY as f64 + 5.0);
    }
}
