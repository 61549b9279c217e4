//! Where the rest of the hub leaves its measurements. Nothing here waits for anything but a moment's lock.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use millrace_protocol::Vitals;
use tokio::sync::watch;

use super::archive::Archive;
use super::backlog::Backlog;
use super::influx::{Influx, InfluxConfig};
use super::intake::Intake;
use super::own::Own;
use super::series::{ENGINE, JOB, Key, Topic};
use crate::StartError;
use crate::jobs::Advance;

/// A level says nothing of the time before this.
const LEVEL_MILLIS: i64 = 3_000;
const MAX_NAME_CHARS: usize = 200;

pub struct Recorder {
    pub(super) archive: Archive,
    pub(super) own: Own,
    pub(super) backlog: tokio::sync::Mutex<Backlog>,
    pub(super) health: watch::Sender<Health>,
    intake: Mutex<Intake>,
    /// How far the database's clock is ahead of this machine's.
    skew: AtomicI64,
}

/// How storing went in the latest round.
#[derive(Clone, Default)]
pub struct Health {
    pub fault: Option<String>,
    pub waiting: usize,
    pub dropped: u64,
}

impl Recorder {
    /// `now` is by the database's clock.
    pub fn new(hub_name: &str, influx: Option<InfluxConfig>, now: i64) -> Result<Self, StartError> {
        // InfluxDB's line protocol has no way to write a line break in a tag, nor every backslash.
        let is_writable = !hub_name.contains(|character: char| character.is_control() || character == '\\');
        if !is_writable || !(1..=MAX_NAME_CHARS).contains(&hub_name.chars().count()) {
            return Err(StartError::BadName { max_chars: MAX_NAME_CHARS });
        }
        let archive = match influx {
            Some(config) => Archive::Influx(Box::new(Influx::new(config, hub_name)?)),
            None => Archive::Relational,
        };
        Ok(Self {
            own: Own::new(hub_name),
            backlog: Backlog::new(archive.tiers()).into(),
            health: watch::Sender::default(),
            intake: Intake::new().into(),
            skew: (now - machine_time()).into(),
            archive,
        })
    }

    pub fn note_jobs(&self, organization: &str, advances: &[Advance]) {
        let (organization, mut intake) = (Arc::<str>::from(organization), self.intake());
        let now = self.now();
        for Advance { job, instance, added, since } in advances {
            let (subject, part) = (job.as_str().into(), instance.to_string().into());
            let key = Key { organization: organization.clone(), subject, topic: JOB.name, part };
            intake.note(&JOB, key, *since, now, &[added.input, added.output, added.error].map(|count| count as f64));
        }
    }

    /// For each of the engine's reports that is stored.
    pub fn note_engine(&self, organization: &str, engine: &str, vitals: &Vitals, jobs: usize) {
        self.own.reports.inc();
        let values =
            [vitals.cpu_percent.into(), vitals.memory_bytes as f64, vitals.memory_limit_bytes as f64, jobs as f64];
        self.note(&ENGINE, organization, engine, "", &values);
    }

    pub(super) fn note(&self, topic: &'static Topic, organization: &str, subject: &str, part: &str, values: &[f64]) {
        let key =
            Key { organization: organization.into(), subject: subject.into(), topic: topic.name, part: part.into() };
        let now = self.now();
        self.intake().note(topic, key, now - LEVEL_MILLIS, now, values);
    }

    /// The engines that are reporting to this hub.
    pub(super) fn linked_engines(&self) -> usize {
        self.intake().series_since(&ENGINE, self.now() - LEVEL_MILLIS)
    }

    pub(super) fn intake(&self) -> MutexGuard<'_, Intake> {
        self.intake.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// By the database's clock, which all hubs share, without asking it.
    pub(super) fn now(&self) -> i64 {
        machine_time() + self.skew.load(Ordering::Relaxed)
    }

    pub(super) fn set_clock(&self, now: i64) {
        self.skew.store(now - machine_time(), Ordering::Relaxed);
    }
}

impl Health {
    pub fn problem(&self) -> Option<String> {
        let (fault, waiting) = (self.fault.as_ref()?, self.waiting);
        let lost = if self.dropped > 0 { format!(", and has had to drop {}", self.dropped) } else { String::new() };
        Some(format!("{fault} The hub is holding {waiting} measurements until it can store them{lost}."))
    }
}

fn machine_time() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}
