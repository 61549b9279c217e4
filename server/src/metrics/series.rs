//! What is measured, and the sums that are kept of it.

use std::ops::AddAssign;
use std::sync::Arc;

/// The most fields that a topic has.
pub const WIDTH: usize = 5;
/// The subject of the hubs' own series. Each hub is a part of it.
pub const HUBS: &str = "hubs";

/// Fields that are measured together.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Topic {
    pub name: &'static str,
    /// What its subjects and their parts are called, where they need a name.
    pub subject: Option<&'static str>,
    pub part: Option<&'static str>,
    /// Stored by position, so a new one goes last.
    pub fields: &'static [Field],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Field {
    /// How many times something happened.
    Count(&'static str),
    /// How high something stood. Its sum is of the level times the milliseconds for which it held.
    Level(&'static str),
}

use Field::{Count, Level};

pub const JOB: Topic = Topic {
    name: "job",
    subject: Some("job"),
    part: Some("instance"),
    fields: &[Count("input"), Count("output"), Count("error")],
};
pub const ENGINE: Topic = Topic {
    name: "engine",
    subject: Some("engine"),
    part: None,
    fields: &[Level("cpu_percent"), Level("memory_bytes"), Level("memory_limit_bytes"), Level("jobs")],
};
pub const HUB_PROCESS: Topic = of_hubs("hub_process", &[Level("cpu_percent"), Level("memory_bytes")]);
pub const HUB_REQUESTS: Topic =
    of_hubs("hub_requests", &[Count("requests"), Count("failed"), Count("slow"), Count("micros")]);
pub const HUB_LINKS: Topic = of_hubs("hub_links", &[Count("reports"), Level("engines")]);
pub const HUB_DATABASE: Topic = of_hubs("hub_database", &[Level("latency_millis")]);
pub const HUB_JOBS: Topic = of_hubs(
    "hub_jobs",
    &[Level("active"), Level("activating"), Level("deactivating"), Level("inactive"), Level("inactive_error")],
);
pub const HUB_QUEUE: Topic = of_hubs("hub_queue", &[Level("queued"), Level("attention")]);

const fn of_hubs(name: &'static str, fields: &'static [Field]) -> Topic {
    Topic { name, subject: None, part: Some("hub"), fields }
}

impl Topic {
    /// `values` are in the order of the fields, and stand for the last `millis`.
    pub fn sums(&self, millis: f64, values: &[f64]) -> Sums {
        let mut sums = Sums { millis, ..Sums::default() };
        for ((sum, field), value) in sums.values.iter_mut().zip(self.fields).zip(values) {
            // One infinity would spoil every sum that it was added to, and no database would take them.
            let value = if value.is_finite() { value.max(0.0) } else { 0.0 };
            *sum = if matches!(field, Level(_)) { value * millis } else { value };
        }
        sums
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|(Count(own) | Level(own))| *own == name)
    }
}

/// Names one series.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub organization: Arc<str>,
    /// The id of a job or of an engine, or [`HUBS`].
    pub subject: Arc<str>,
    pub topic: &'static str,
    /// An instance's number, a hub's name, or nothing.
    pub part: Arc<str>,
}

/// Any two add up, and dividing by the time that they cover gives a rate or a mean. So a report that comes a little
/// early or late makes no spike, and a step that has only begun is already right.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sums {
    pub millis: f64,
    pub values: [f64; WIDTH],
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.millis += other.millis;
        self.values.iter_mut().zip(other.values).for_each(|(own, added)| *own += added);
    }
}

/// What one hub adds to one step of a series.
#[derive(Debug, Clone, PartialEq)]
pub struct Point {
    pub key: Key,
    pub topic: &'static Topic,
    pub step: i64,
    /// When the last of it was measured. No other point of this series and step has the same time.
    pub at: i64,
    pub sums: Sums,
}

impl Point {
    pub fn absorb(&mut self, other: &Self) {
        self.at = self.at.max(other.at);
        self.sums += other.sums;
    }
}

/// The start of the period that holds this time.
pub fn floor(time: i64, period: i64) -> i64 {
    time - time.rem_euclid(period)
}
