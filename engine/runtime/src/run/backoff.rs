//! When a failed run starts again.

use millrace_protocol::Failure;
use millrace_protocol::link::Retry;
use millrace_stage::Retrying;

const LONGEST_SECONDS: u64 = 300;

pub struct Backoff {
    /// None is no limit.
    attempts: Option<u32>,
    first_seconds: u64,
    made: u32,
    records_read: u64,
}

impl Backoff {
    pub fn new(settings: &Retrying) -> Self {
        let (attempts, first_seconds) = (settings.retry_attempts.try_into().ok(), settings.retry_delay_seconds.into());
        Self { attempts, first_seconds, made: 0, records_read: 0 }
    }

    /// The next retry, if one is left. A run that has got further since the last starts counting afresh.
    pub fn next(&mut self, failure: &Failure, records_read: u64) -> Option<Retry> {
        if std::mem::replace(&mut self.records_read, records_read) < records_read {
            self.made = 0;
        }
        if self.attempts.is_some_and(|attempts| self.made >= attempts) {
            return None;
        }
        let after_seconds = (self.first_seconds << self.made.min(16)).min(LONGEST_SECONDS);
        self.made = self.made.saturating_add(1);
        Some(Retry { failure: failure.clone(), attempt: self.made, after_seconds })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_five_minutes_and_progress_starts_them_afresh() {
        let failure = Failure { stage: None, code: String::new(), message: String::new() };
        let mut backoff = Backoff { attempts: Some(7), first_seconds: 15, made: 0, records_read: 0 };
        let waits: Vec<_> = std::iter::from_fn(|| backoff.next(&failure, 0)).map(|retry| retry.after_seconds).collect();
        assert_eq!(waits, [15, 30, 60, 120, 240, 300, 300]);
        assert_eq!(backoff.next(&failure, 1).map(|retry| (retry.attempt, retry.after_seconds)), Some((1, 15)));
    }
}
