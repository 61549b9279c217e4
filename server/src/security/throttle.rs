//! Slows the guessing of passwords. It counts by email address, known or not, and in this process alone.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::StatusCode;

use crate::error::{Error, Result};

const MAX_ATTEMPTS: u32 = 10;
const WINDOW: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Throttle(Mutex<HashMap<String, Attempts>>);

struct Attempts {
    since: Instant,
    count: u32,
}

impl Throttle {
    /// Counts an attempt before its outcome is known, so that parallel guesses gain nothing.
    pub fn attempt(&self, email: &str, now: Instant) -> Result<()> {
        let mut recent = self.recent();
        recent.retain(|_, attempts| now.duration_since(attempts.since) < WINDOW);
        let attempts = recent.entry(email.to_owned()).or_insert(Attempts { since: now, count: 0 });
        if attempts.count == MAX_ATTEMPTS {
            let message = "There have been too many attempts to sign in with this address. Try again in a minute.";
            return Err(Error::refused(StatusCode::TOO_MANY_REQUESTS, "too_many_attempts", message));
        }
        attempts.count += 1;
        Ok(())
    }

    pub fn forgive(&self, email: &str) {
        self.recent().remove(email);
    }

    fn recent(&self) -> MutexGuard<'_, HashMap<String, Attempts>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_is_held_up_for_one_window() {
        let (throttle, now) = (Throttle::default(), Instant::now());
        for _ in 0..MAX_ATTEMPTS {
            throttle.attempt("a@example.test", now).unwrap();
        }
        assert!(throttle.attempt("a@example.test", now).is_err());
        assert!(throttle.attempt("b@example.test", now).is_ok());
        assert!(throttle.attempt("a@example.test", now + WINDOW).is_ok());
    }
}
