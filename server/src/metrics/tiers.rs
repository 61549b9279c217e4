//! The resolutions at which history is kept, and which of them answer for a range of time.

use std::ops::Range;

use super::series::floor;
use crate::store::DAY_MILLIS as DAY;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// About a value for every three pixels.
const MAX_STEPS: i64 = 360;
const STEPS: [i64; 14] = [
    2 * SECOND,
    4 * SECOND,
    10 * SECOND,
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
];
/// By this long after a slot's end, every hub has written its roll-ups, which it does a few at a time.
const SETTLING: i64 = 2 * MINUTE;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tier {
    pub step: i64,
    /// How long a hub adds up before it writes, and so the most that its crash can cost. It divides the step.
    pub slot: i64,
    pub kept: i64,
}

pub const FINE: Tier = Tier { step: 2 * SECOND, slot: 2 * SECOND, kept: 20 * MINUTE };
const BY_MINUTE: Tier = Tier { step: MINUTE, slot: MINUTE, kept: 2 * DAY };

/// Finest first. Each step divides the next.
pub const RELATIONAL: &[Tier] = &[
    FINE,
    BY_MINUTE,
    Tier { step: 15 * MINUTE, slot: 5 * MINUTE, kept: 31 * DAY },
    Tier { step: 6 * HOUR, slot: 5 * MINUTE, kept: 731 * DAY },
];
/// How long these are kept is up to InfluxDB's retention policy.
pub const INFLUX: &[Tier] = &[Tier { kept: i64::MAX, ..FINE }, Tier { kept: i64::MAX, ..BY_MINUTE }];

#[derive(Debug, PartialEq)]
pub struct Plan {
    /// In whole steps.
    pub range: Range<i64>,
    pub step: i64,
    /// The step of the tier that answers for each stretch of the range.
    pub pieces: Vec<(i64, Range<i64>)>,
}

impl Plan {
    /// The coarsest tier that will do answers as far as it is sure to be written, and finer ones for the rest.
    pub fn new(tiers: &[Tier], wanted: Range<i64>, now: i64) -> Self {
        let finest_kept = tiers.iter().find(|tier| now - wanted.start <= tier.kept).or(tiers.last());
        let least = ((wanted.end - wanted.start) / MAX_STEPS).max(finest_kept.unwrap_or(&FINE).step);
        let step = STEPS.into_iter().find(|step| *step >= least).unwrap_or(ceiling(least, DAY));
        let range = floor(wanted.start, step)..ceiling(wanted.end, step);

        let (mut pieces, mut start) = (Vec::new(), range.start);
        for tier in tiers.iter().rev().filter(|tier| step % tier.step == 0) {
            let written = if tier.step == FINE.step { i64::MAX } else { floor(now - SETTLING, tier.step) };
            let end = written.min(range.end);
            if start < end {
                pieces.push((tier.step, start..end));
                start = end;
            }
        }
        Self { range, step, pieces }
    }

    pub fn steps(&self) -> usize {
        ((self.range.end - self.range.start) / self.step) as usize
    }
}

fn ceiling(time: i64, period: i64) -> i64 {
    floor(time + period - 1, period)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 20_000 * DAY + 7 * HOUR + 23 * MINUTE + 11_500;

    #[test]
    fn the_step_suits_the_length_of_the_range_and_its_age() {
        let step = |tiers, age: i64, length: i64| Plan::new(tiers, NOW - age..NOW - age + length, NOW).step;
        let lengths = [5 * MINUTE, 15 * MINUTE, HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY];
        let steps = [2 * SECOND, 4 * SECOND, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 2 * DAY];
        assert_eq!(lengths.map(|length| step(RELATIONAL, length, length)), steps);
        let ages = [HOUR, 3 * DAY, 40 * DAY];
        assert_eq!(ages.map(|age| step(RELATIONAL, age, MINUTE)), [MINUTE, 15 * MINUTE, 6 * HOUR]);
        assert_eq!(step(INFLUX, 40 * DAY, MINUTE), 2 * SECOND);
    }

    #[test]
    fn every_moment_is_read_once_from_a_tier_that_has_it() {
        let spans = || (0..23).map(|power| 3i64.pow(power) + 7);
        for (tiers, age, length) in
            spans().flat_map(|age| spans().flat_map(move |length| [(RELATIONAL, age, length), (INFLUX, age, length)]))
        {
            let wanted = NOW - age - length..NOW - age;
            let plan = Plan::new(tiers, wanted.clone(), NOW);
            assert!(plan.range.start <= wanted.start && wanted.end <= plan.range.end && plan.steps() <= 362);
            let mut reached = plan.range.start;
            for (step, piece) in &plan.pieces {
                let tier = tiers.iter().find(|tier| tier.step == *step).unwrap();
                assert_eq!((piece.start, piece.start % step, piece.end % step), (reached, 0, 0), "{plan:?}");
                assert!(NOW - piece.start.max(wanted.start) <= tier.kept || tier == tiers.last().unwrap(), "{plan:?}");
                assert!(*step == FINE.step || piece.end <= NOW - SETTLING, "{plan:?}");
                reached = piece.end;
            }
            assert_eq!(reached, plan.range.end);
        }
    }
}
