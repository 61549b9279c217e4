//! How long to wait before asking again.

use std::time::Duration;

const LONGEST: Duration = Duration::from_secs(60);

/// Gives a wait for each retry. Each is twice the last, up to a minute, less up to a quarter by chance so that engines
/// that failed together do not come back together.
#[derive(Debug, Clone)]
pub struct Backoff {
    next: Duration,
    retries: u32,
}

impl Backoff {
    pub fn new(first: Duration, retries: u32) -> Self {
        Self { next: first, retries }
    }
}

impl Iterator for Backoff {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        self.retries = self.retries.checked_sub(1)?;
        let wait = self.next;
        self.next = wait.saturating_mul(2).min(LONGEST.max(wait));
        Some(wait.mul_f64(1.0 - fastrand::f64() / 4.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_minute_and_run_out() {
        let waits: Vec<_> = Backoff::new(Duration::from_secs(20), 4).map(|wait| wait.as_secs_f64()).collect();
        assert_eq!(waits.len(), 4);
        for (wait, most) in waits.into_iter().zip([20.0, 40.0, 60.0, 60.0]) {
            assert!((most * 0.75..=most).contains(&wait), "{wait} for {most}");
        }
    }
}
