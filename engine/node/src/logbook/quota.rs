//! Keeps a run that opens thousands of files from crowding out the engine's other runs.

use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_secs(1);
const ROUTINE_LINES_PER_PERIOD: u32 = 200;

pub struct Quota {
    since: Instant,
    used: u32,
    left_out: u64,
}

impl Quota {
    pub fn new(now: Instant) -> Self {
        Self { since: now, used: 0, left_out: 0 }
    }

    /// If the line may be logged, how many were left out just before it.
    pub fn admit(&mut self, is_routine: bool, now: Instant) -> Option<u64> {
        if now.duration_since(self.since) >= PERIOD {
            (self.since, self.used) = (now, 0);
        }
        if is_routine && self.used == ROUTINE_LINES_PER_PERIOD {
            self.left_out += 1;
            return None;
        }
        self.used += u32::from(is_routine);
        Some(std::mem::take(&mut self.left_out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routine_lines_are_rationed_and_the_rest_always_pass() {
        let start = Instant::now();
        let mut quota = Quota::new(start);
        assert_eq!((0..205).filter_map(|_| quota.admit(true, start)).count(), 200);
        assert_eq!(quota.admit(false, start), Some(5));
        assert_eq!(quota.admit(true, start), None);
        assert_eq!(quota.admit(true, start + PERIOD), Some(1));
    }
}
