//! How long the engine may go on with the jobs that must never run twice, by the rule in [`millrace_protocol::link`].

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use millrace_protocol::link::ENGINE_LEASE_MILLIS;

pub const TERM: Duration = Duration::from_millis(ENGINE_LEASE_MILLIS);
/// The number of a link's `Hello`. Its reports count on from there.
pub const HELLO: u64 = 0;

/// What one link has earned. Each message carries a `T`, which is given back when the hub acknowledges it.
pub struct Lease<T> {
    ends: Instant,
    last_number: u64,
    unanswered: VecDeque<(u64, Instant, T)>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Lapsed;

impl<T: Default> Lease<T> {
    /// It permits nothing until the `Hello` is acknowledged.
    pub fn new(hello_sent: Instant) -> Self {
        Self { ends: hello_sent + TERM, last_number: HELLO, unanswered: [(HELLO, hello_sent, T::default())].into() }
    }

    /// Gives the number of a report that is about to be sent.
    pub fn send(&mut self, now: Instant, carried: T) -> u64 {
        self.last_number += 1;
        self.unanswered.push_back((self.last_number, now, carried));
        self.last_number
    }

    /// An answer stands for all earlier ones too. A repeated one, or one to nothing that was sent, earns nothing.
    pub fn acknowledge(&mut self, number: u64, now: Instant) -> Result<Option<T>, Lapsed> {
        self.check(now)?;
        let Some(at) = self.unanswered.iter().position(|(sent, ..)| *sent == number) else { return Ok(None) };
        let answered = self.unanswered.drain(..=at).next_back();
        Ok(answered.map(|(_, sent_at, carried)| {
            self.ends = sent_at + TERM;
            carried
        }))
    }

    pub fn check(&self, now: Instant) -> Result<(), Lapsed> {
        if now < self.ends { Ok(()) } else { Err(Lapsed) }
    }

    pub fn ends(&self) -> Instant {
        self.ends
    }

    /// When the oldest message that has no answer was sent.
    pub fn waits_since(&self) -> Option<Instant> {
        self.unanswered.front().map(|(_, sent_at, _)| *sent_at)
    }
}

#[cfg(test)]
mod tests {
    use millrace_protocol::link::HUB_LEASE_MILLIS;

    use super::*;

    fn clock() -> impl Fn(u64) -> Instant {
        let start = Instant::now();
        move |millis| start + Duration::from_millis(millis)
    }

    #[test]
    fn it_runs_from_the_sending_and_not_from_the_answer() {
        let at = clock();
        let mut lease = Lease::new(at(0));
        assert_eq!((lease.acknowledge(HELLO, at(4_000)), lease.ends()), (Ok(Some("")), at(10_000)));
        let number = lease.send(at(5_000), "first");
        assert_eq!((lease.ends(), lease.waits_since()), (at(10_000), Some(at(5_000))));
        assert_eq!((lease.acknowledge(number, at(9_999)), lease.ends()), (Ok(Some("first")), at(15_000)));
        assert_eq!(
            (lease.check(at(14_999)), lease.check(at(15_000)), lease.waits_since()),
            (Ok(()), Err(Lapsed), None)
        );
    }

    #[test]
    fn an_answer_that_comes_after_the_lapse_does_not_revive_it() {
        let at = clock();
        assert_eq!(Lease::<()>::new(at(0)).acknowledge(HELLO, at(10_000)), Err(Lapsed));
        let mut lease = Lease::new(at(0));
        let number = lease.send(at(9_000), ());
        assert_eq!((lease.acknowledge(number, at(10_001)), lease.ends()), (Err(Lapsed), at(10_000)));
    }

    #[test]
    fn an_answer_covers_earlier_reports_and_counts_once() {
        let at = clock();
        let mut lease = Lease::new(at(0));
        let [first, second, _] = [1, 2, 3].map(|second| lease.send(at(second * 1_000), second));
        assert_eq!(lease.acknowledge(second, at(3_100)), Ok(Some(2)));
        for stale in [HELLO, first, second, 99] {
            assert_eq!(lease.acknowledge(stale, at(3_200)), Ok(None));
        }
        assert_eq!((lease.ends(), lease.waits_since()), (at(12_000), Some(at(3_000))));
    }

    #[test]
    fn whatever_is_delayed_or_lost_it_ends_before_the_hubs() {
        for seed in 0..200 {
            let (at, mut dice) = (clock(), fastrand::Rng::with_seed(seed));
            let (mut lease, mut now, mut stored) = (Lease::new(at(0)), 0, 0);
            for sent in (1..30).map(|second| second * 1_000) {
                let number = lease.send(at(sent), ());
                if dice.bool() {
                    stored = stored.max(sent + dice.u64(..6_000));
                    now = now.max(stored + dice.u64(..6_000));
                    let _ = lease.acknowledge(number, at(now));
                }
                assert!(lease.ends() < at(stored + HUB_LEASE_MILLIS.cast_unsigned()), "seed {seed}");
            }
        }
    }
}
