//! The batches that a run has read and not finished, from which a stall can be told.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock;

#[derive(Default)]
pub struct Batches(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    count: u64,
    /// When each was read, by its number.
    underway: BTreeMap<u64, Instant>,
    last_finished: Option<Instant>,
}

/// Stands for a batch until it is dropped.
pub struct Underway(Arc<Batches>, u64);

impl Batches {
    /// For how long there has been a batch to finish, and none was finished. It never blocks for long.
    pub fn stalled_for(&self) -> Option<Duration> {
        let ledger = lock(&self.0);
        let oldest = *ledger.underway.values().next()?;
        Some(ledger.last_finished.map_or(oldest, |finished| finished.max(oldest)).elapsed())
    }

    pub(crate) fn age_of_oldest(&self) -> Duration {
        lock(&self.0).underway.values().next().map(Instant::elapsed).unwrap_or_default()
    }

    pub(crate) fn begin(self: &Arc<Self>) -> Underway {
        let mut ledger = lock(&self.0);
        ledger.count += 1;
        let number = ledger.count;
        ledger.underway.insert(number, Instant::now());
        Underway(self.clone(), number)
    }

    /// A stage that hung in an earlier run may hold its batch for ever.
    pub(crate) fn forget_all(&self) {
        lock(&self.0).underway.clear();
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        let mut ledger = lock(&self.0.0);
        if ledger.underway.remove(&self.1).is_some() {
            ledger.last_finished = Some(Instant::now());
        }
    }
}
