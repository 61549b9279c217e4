//! A run's right to act.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use tokio_util::sync::CancellationToken;

use crate::StageError;

/// Ends when the run is halted, since another may then take its place, and never holds again. Clones share their fate.
///
/// Asking reads the clock, so a process that wakes from a freeze learns the truth before any timer has fired.
#[derive(Debug, Clone, Default)]
pub struct Permit {
    withdrawn: CancellationToken,
    deadline: Arc<Mutex<Option<Instant>>>,
}

impl Permit {
    pub fn until(deadline: Instant) -> Self {
        Self { deadline: Arc::new(Mutex::new(Some(deadline))), ..Self::default() }
    }

    /// Moves its deadline, if it has one, and tells whether that was in time.
    pub fn extend(&self, to: Instant) -> bool {
        if let Some(deadline) = &mut *self.deadline() {
            *deadline = to;
        }
        !self.withdrawn.is_cancelled()
    }

    pub fn withdraw(&self) {
        self.withdrawn.cancel();
    }

    pub fn holds(&self) -> bool {
        drop(self.deadline());
        !self.withdrawn.is_cancelled()
    }

    pub fn check(&self) -> Result<(), StageError> {
        if self.holds() { Ok(()) } else { Err(StageError::new("halted", "The run was halted.")) }
    }

    pub async fn ended(&self) {
        while self.holds() {
            let Some(deadline) = *self.deadline() else { return self.withdrawn.cancelled().await };
            self.withdrawn.run_until_cancelled(tokio::time::sleep_until(deadline.into())).await;
        }
    }

    /// Withdraws the permit first, if its time is up.
    fn deadline(&self) -> MutexGuard<'_, Option<Instant>> {
        let deadline = self.deadline.lock().unwrap_or_else(PoisonError::into_inner);
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            self.withdraw();
        }
        deadline
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn it_lapses_with_no_timer_and_is_not_revived() {
        let (now, hour) = (Instant::now(), Duration::from_hours(1));
        let (lapsed, valid, endless) = (Permit::until(now), Permit::until(now + hour), Permit::default());
        assert!(!lapsed.extend(now + hour) && !lapsed.holds());
        assert!(valid.extend(now + 2 * hour) && valid.holds());
        assert!(endless.extend(now) && endless.holds());
        valid.clone().withdraw();
        assert_eq!(valid.check().unwrap_err().code, "halted");
    }
}
