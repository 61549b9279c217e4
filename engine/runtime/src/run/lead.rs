//! How far reading may be ahead of writing.
//!
//! A stop writes all that was read, since not every source can give it again. So the lead begins at one batch, and
//! grows only while batches get through quickly.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

/// From the reading of a batch to the end of its writing.
const QUICK: Duration = Duration::from_secs(2);

pub struct Lead {
    free: Arc<Semaphore>,
    size: AtomicUsize,
    most: usize,
}

/// A batch's place in the lead, which it leaves by being dropped.
pub struct Place {
    lead: Arc<Lead>,
    permit: Option<OwnedSemaphorePermit>,
    read_at: Option<Instant>,
}

impl Lead {
    pub fn of_at_most(batches: usize) -> Arc<Self> {
        Arc::new(Self { free: Arc::new(Semaphore::new(1)), size: AtomicUsize::new(1), most: batches })
    }

    pub async fn place(self: &Arc<Self>) -> Place {
        Place { lead: self.clone(), permit: self.free.clone().acquire_owned().await.ok(), read_at: None }
    }

    fn resize(&self, change: impl FnMut(usize) -> Option<usize>) -> bool {
        self.size.fetch_update(Ordering::Relaxed, Ordering::Relaxed, change).is_ok()
    }
}

impl Place {
    /// A place that is left without a batch tells nothing of the pace.
    pub fn filled(mut self) -> Self {
        self.read_at = Some(Instant::now());
        self
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let (Some(read_at), Some(permit), lead) = (self.read_at, self.permit.take(), &self.lead) else { return };
        if read_at.elapsed() <= QUICK {
            lead.free.add_permits(usize::from(lead.resize(|size| (size < lead.most).then_some(size + 1))));
        } else if lead.resize(|size| (size > 1).then(|| size - 1)) {
            permit.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn pass(lead: &Arc<Lead>, batches: usize, each_takes: Duration) -> usize {
        for _ in 0..batches {
            let mut place = lead.place().await;
            place.read_at = Instant::now().checked_sub(each_takes);
        }
        lead.free.available_permits()
    }

    #[tokio::test]
    async fn the_lead_follows_the_pace_between_one_batch_and_its_most() {
        let lead = Lead::of_at_most(4);
        assert_eq!(pass(&lead, 3, 2 * QUICK).await, 1);
        assert_eq!(pass(&lead, 2, Duration::ZERO).await, 3);
        assert_eq!(pass(&lead, 9, Duration::ZERO).await, 4);
        assert_eq!(pass(&lead, 2, 2 * QUICK).await, 2);
        drop(lead.place().await);
        assert_eq!(lead.free.available_permits(), 2);
    }
}
