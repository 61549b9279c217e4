//! A model of an engine: it holds what it is told to, and keeps its side of the lease.

use std::collections::BTreeMap;

use fastrand::Rng;
use millrace_protocol::link::{ENGINE_LEASE_MILLIS, REPORT_MILLIS, RunState, Wish};
use millrace_protocol::{Failover, Outcome};

use super::network::{Down, Network, Task, Up};

const LEASE: i64 = ENGINE_LEASE_MILLIS.cast_signed();
const SILENCE: i64 = 4_000;

#[derive(Default)]
pub struct Engine {
    pub index: usize,
    pub network: Network,
    dead_until: i64,
    links_opened: u32,
    link: Option<Link>,
    lease_ends: i64,
    runs: BTreeMap<usize, Run>,
}

struct Link {
    hello_at: i64,
    heard_at: i64,
    knows_wishes: bool,
}

struct Run {
    task: Task,
    outcome: Option<Outcome>,
    /// It will not stop unless it is killed.
    is_blocked: bool,
    is_halted: bool,
}

impl Engine {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    /// The instances that it is moving records for.
    pub fn working(&self) -> impl Iterator<Item = (usize, u32)> {
        let runs = self.runs.values().filter(|run| run.outcome.is_none() && !run.is_halted);
        runs.map(|run| (run.task.job, run.task.instance))
    }

    pub fn crash(&mut self, until: i64) {
        (self.dead_until, self.link, self.runs) = (until, None, BTreeMap::new());
    }

    pub fn drop_link(&mut self) {
        self.link = None;
    }

    pub fn heal(&mut self) {
        (self.dead_until, self.network.cut_until, self.network.deaf_until) = (0, 0, 0);
    }

    pub fn end(&mut self, job: usize, outcome: Outcome) {
        if let Some(run) = self.runs.get_mut(&job).filter(|run| !run.is_halted) {
            run.outcome.get_or_insert(outcome);
        }
    }

    pub fn block(&mut self, job: usize) {
        self.runs.entry(job).and_modify(|run| run.is_blocked = true);
    }

    pub fn tick(&mut self, now: i64, mut storm: Option<&mut Rng>) {
        if now < self.dead_until {
            return;
        }
        self.keep_lease(now);
        while now >= self.network.cut_until.max(self.network.deaf_until)
            && let Some((link, message)) = self.network.down.receive(now)
        {
            if link == self.links_opened {
                self.obey(message, now);
                self.keep_lease(now);
            }
        }
        for run in self.runs.values_mut() {
            let is_done = !run.is_blocked && storm.as_mut().is_none_or(|rng| rng.bool());
            if run.task.wish == Wish::Kill || run.task.wish == Wish::Stop && is_done {
                run.outcome.get_or_insert(Outcome::Stopped);
            }
        }
        self.speak(now, storm);
    }

    fn keep_lease(&mut self, now: i64) {
        let has_lapsed = now >= self.lease_ends;
        if has_lapsed {
            self.runs.values_mut().for_each(|run| run.is_halted |= run.task.failover == Failover::NeverTwice);
        }
        self.link.take_if(|link| has_lapsed && link.knows_wishes || now >= link.heard_at + SILENCE);
    }

    fn obey(&mut self, message: Down, now: i64) {
        let Some(link) = &mut self.link else { return };
        link.heard_at = now;
        match message {
            Down::Renewed { sent_at } => self.lease_ends = self.lease_ends.max(sent_at + LEASE),
            Down::Wanted(tasks) => {
                (self.lease_ends, link.knows_wishes) = (self.lease_ends.max(link.hello_at + LEASE), true);
                let mut before = std::mem::take(&mut self.runs);
                for task in tasks {
                    let known = before.remove(&task.job).filter(|run| run.task.epoch == task.epoch);
                    let (outcome, is_blocked) = known.map(|run| (run.outcome, run.is_blocked)).unwrap_or_default();
                    self.runs.insert(task.job, Run { task, outcome, is_blocked, is_halted: false });
                }
            }
        }
    }

    fn speak(&mut self, now: i64, storm: Option<&mut Rng>) {
        let message = match &self.link {
            None => {
                self.links_opened += 1;
                self.link = Some(Link { hello_at: now, heard_at: now, knows_wishes: false });
                Up::Hello
            }
            Some(link) if link.knows_wishes && now % REPORT_MILLIS.cast_signed() == 0 => {
                let state =
                    |run: &Run| run.outcome.clone().map_or(RunState::Running, |outcome| RunState::Ended { outcome });
                let runs = self.runs.values().map(|run| (run.task.job, run.task.epoch, state(run))).collect();
                Up::Report { sent_at: now, runs }
            }
            Some(_) => return,
        };
        self.network.up.send(self.links_opened, message, now, storm);
    }
}
