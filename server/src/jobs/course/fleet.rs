//! The engines as a decision sees them.

use std::collections::{HashMap, HashSet};

use millrace_protocol::Engine;

/// What a job costs shows only once it runs, so an engine with a CPU or memory limit is given one this often at most.
pub const SETTLING_MILLIS: i64 = 3_000;

/// An organization's engines. Their loads rise as instances are placed, so no run of choices overshoots a limit.
#[derive(Default)]
pub struct Fleet {
    pub engines: Vec<Engine>,
    /// By user, the engines on which they may have work run. An administrator has no entry.
    pub permitted: HashMap<String, HashSet<String>>,
    /// By engine, when it was given the newest of the jobs that it holds.
    pub last_given: HashMap<String, i64>,
    /// By engine, how many of its instances are on their way to another.
    pub leaving: HashMap<String, u32>,
    /// The engines that were lost until a moment ago.
    pub just_back: HashSet<String>,
    /// An engine that was last heard before this is given nothing, though no hub may have marked it away yet.
    pub heard_since: i64,
    /// The end of this hub's last outage, during which it could tell no engine anything.
    pub watching_since: i64,
}

impl Fleet {
    /// Whether `last_given` matters.
    pub fn has_measured_limits(&self) -> bool {
        self.engines.iter().any(is_measured)
    }

    /// An instance on the move takes up room at both ends.
    pub fn add_move(&mut self, from: &str, to: &str) {
        *self.leaving.entry(from.to_owned()).or_default() += 1;
        self.raise_load(to);
    }

    pub(super) fn get(&self, id: &str) -> Option<&Engine> {
        self.engines.iter().find(|engine| engine.id == id)
    }

    pub(super) fn permits(&self, user: &str, engine: &Engine) -> bool {
        self.permitted.get(user).is_none_or(|engines| engines.contains(&engine.id))
    }

    pub(super) fn online(&self, id: &str) -> Option<&Engine> {
        self.get(id).filter(|engine| self.is_in_touch(engine))
    }

    pub(super) fn is_in_touch(&self, engine: &Engine) -> bool {
        engine.is_online() && engine.last_seen_at >= self.heard_since
    }

    pub(super) fn add_job(&mut self, id: &str, now: i64) {
        self.last_given.insert(id.to_owned(), now);
        self.raise_load(id);
    }

    /// Its load once the moves under way are over.
    pub(super) fn coming_load(&self, engine: &Engine) -> u32 {
        engine.active_jobs.saturating_sub(self.leaving.get(&engine.id).copied().unwrap_or(0))
    }

    pub(super) fn has_settled(&self, engine: &Engine, now: i64) -> bool {
        !is_measured(engine) || self.last_given.get(&engine.id).is_none_or(|at| now >= at + SETTLING_MILLIS)
    }

    fn raise_load(&mut self, id: &str) {
        self.engines.iter_mut().filter(|engine| engine.id == id).for_each(|engine| engine.active_jobs += 1);
    }
}

fn is_measured(engine: &Engine) -> bool {
    engine.settings.max_cpu_percent.or(engine.settings.max_memory_percent).is_some()
}
