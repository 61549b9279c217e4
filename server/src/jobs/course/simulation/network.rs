//! What lies between one engine and the hub. Each link keeps its messages in order, as TCP does, however late.

use std::collections::VecDeque;

use fastrand::Rng;
use millrace_protocol::Failover;
use millrace_protocol::link::{RunState, Wish};

#[derive(Clone, PartialEq)]
pub struct Task {
    pub job: usize,
    pub instance: u32,
    pub epoch: i64,
    pub wish: Wish,
    pub failover: Failover,
}

#[derive(Clone)]
pub enum Up {
    Hello,
    Report { sent_at: i64, runs: Vec<(usize, i64, RunState)> },
}

#[derive(Clone)]
pub enum Down {
    Wanted(Vec<Task>),
    Renewed { sent_at: i64 },
}

#[derive(Default)]
pub struct Network {
    /// Nothing passes until then.
    pub cut_until: i64,
    /// Until then the hub hears the engine, but is not heard.
    pub deaf_until: i64,
    pub up: Lane<Up>,
    pub down: Lane<Down>,
}

/// Messages with their link's number, and the time at which they can arrive.
pub struct Lane<M>(VecDeque<(i64, u32, M)>);

impl<M> Default for Lane<M> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<M: Clone> Lane<M> {
    /// In a storm it may be late, and come twice.
    pub fn send(&mut self, link: u32, message: M, now: i64, storm: Option<&mut Rng>) {
        let (delay, is_repeated) = match storm.map(|rng| (rng.u8(..60), rng.i64(0..14_000))) {
            Some((0, delay)) => (delay, false),
            Some((1..=10, delay)) => (delay / 10, false),
            Some((11..=14, _)) => (0, true),
            _ => (0, false),
        };
        if is_repeated {
            self.0.push_back((now, link, message.clone()));
        }
        self.0.push_back((now + delay, link, message));
    }

    /// What an old link still holds can arrive after what a new one carries.
    pub fn receive(&mut self, now: i64) -> Option<(u32, M)> {
        let is_first = |at: usize, link| self.0.iter().take(at).all(|(_, earlier, _)| *earlier != link);
        let ready = self.0.iter().enumerate().position(|(at, (due, link, _))| *due <= now && is_first(at, *link))?;
        self.0.remove(ready).map(|(_, link, message)| (link, message))
    }
}
