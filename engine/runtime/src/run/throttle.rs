//! The pipeline's rate limit.

use std::time::Duration;

use tokio::time::Instant;

/// Batches are cut to this much of the rate, so that records flow evenly.
const SLICE: Duration = Duration::from_millis(100);

pub struct Throttle {
    per_second: u64,
    next_read: Instant,
}

impl Throttle {
    /// 0 is no limit.
    pub fn new(per_second: u64, now: Instant) -> Self {
        Self { per_second, next_read: now }
    }

    pub fn batch_records(&self, most: usize) -> usize {
        let per_slice = (self.per_second as f64 * SLICE.as_secs_f64()) as usize;
        if self.per_second == 0 { most } else { per_slice.clamp(1, most) }
    }

    /// Counts records that were just read, and tells when to read again. A pause earns no burst beyond one slice.
    pub fn next_read(&mut self, records: usize, now: Instant) -> Instant {
        if self.per_second == 0 {
            return now;
        }
        let earliest = now.checked_sub(SLICE).unwrap_or(now);
        self.next_read =
            self.next_read.max(earliest) + Duration::from_secs_f64(records as f64 / self.per_second as f64);
        self.next_read
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_are_spaced_by_the_rate_and_a_pause_earns_one_slice() {
        let start = Instant::now();
        let mut throttle = Throttle::new(2_000, start);
        assert_eq!(throttle.batch_records(1_000), 200);
        assert_eq!(throttle.next_read(1_000, start), start + Duration::from_millis(500));
        assert_eq!(throttle.next_read(1_000, start + Duration::from_millis(510)), start + Duration::from_secs(1));
        assert_eq!(throttle.next_read(1_000, start + Duration::from_secs(60)), start + Duration::from_millis(60_400));
    }

    #[test]
    fn a_slow_rate_reads_one_record_at_a_time_and_no_rate_never_waits() {
        let start = Instant::now();
        assert_eq!(Throttle::new(3, start).batch_records(1_000), 1);
        assert_eq!(Throttle::new(0, start).batch_records(1_000), 1_000);
        assert_eq!(Throttle::new(0, start).next_read(1_000_000, start), start);
    }
}
