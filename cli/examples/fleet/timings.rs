//! A series of measured times, shown by its percentiles.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[derive(Default)]
pub struct Timings(Mutex<Vec<Duration>>);

impl Timings {
    pub fn add(&self, time: Duration) {
        self.times().push(time);
    }

    pub fn clear(&self) {
        self.times().clear();
    }

    fn times(&self) -> MutexGuard<'_, Vec<Duration>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut times = self.times();
        if times.is_empty() {
            return write!(f, "never measured");
        }
        times.sort_unstable();
        let [median, p95, most] = [50, 95, 100].map(|rank| times[(times.len() * rank).div_ceil(100) - 1].as_millis());
        write!(f, "median {median} ms, p95 {p95} ms, at most {most} ms, of {}", times.len())
    }
}
