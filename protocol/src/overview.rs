//! The fleet at a glance: what needs attention, and how the rest stands.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Engine, Job, JobTally, Named, Page};

/// For how long a missed or failed trigger is a concern. It outlasts a weekend.
pub const TRIGGER_CONCERN_DAYS: i64 = 3;

/// Its size does not grow with the fleet: each list holds its first few entries, and says how many there are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Dashboard {
    /// Jobs with a problem. Those that have ended come first, as they will not recover by themselves.
    pub red_jobs: Page<Job>,
    /// Engines that take no jobs: first those that are offline, then the draining, then the full.
    pub engine_concerns: Page<Concern>,
    /// The instance that is first in the queue.
    pub queue: Page<Concern>,
    /// Schedules that lately missed a trigger or failed, each with the latest such trigger.
    pub schedule_concerns: Page<Concern>,
    /// Sequences whose latest run failed or ran out of time.
    pub sequence_concerns: Page<Concern>,
    /// Open alerts, latest first, but for the kinds that the lists above cover.
    pub alert_concerns: Page<Concern>,
    pub jobs: JobTally,
    pub engines: EngineTally,
    /// The schedules that fire next.
    pub upcoming: Vec<Upcoming>,
}

/// Something that an operator should look at.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Concern {
    pub about: Named,
    /// In a word or two, such as `Offline`.
    pub state: String,
    /// Whether something has gone wrong, rather than being held up.
    pub is_fault: bool,
    pub message: String,
    pub since: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Upcoming {
    pub schedule: Named,
    /// Such as `Start “Orders”`.
    pub action: String,
    pub at: i64,
}

/// Whether an engine takes jobs, or else the first reason why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Offline,
    Draining,
    /// It is at one of its limits.
    Full,
    Available,
}

impl Standing {
    pub fn label(self) -> &'static str {
        match self {
            Self::Offline => "Offline",
            Self::Draining => "Draining",
            Self::Full => "Full",
            Self::Available => "Available",
        }
    }
}

impl Engine {
    pub fn standing(&self) -> Standing {
        if !self.is_online() {
            Standing::Offline
        } else if self.settings.draining {
            Standing::Draining
        } else if self.limit_reached().is_some() {
            Standing::Full
        } else {
            Standing::Available
        }
    }

    /// What it is at its limit of, to end the sentence “It is at its limit of …”.
    pub fn limit_reached(&self) -> Option<&'static str> {
        let limits = [(self.has_room(), "jobs"), (self.has_cpu(), "CPU"), (self.has_memory(), "memory")];
        limits.into_iter().find(|(is_under, _)| !is_under).map(|(_, name)| name)
    }

    pub fn has_room(&self) -> bool {
        self.settings.max_jobs.is_none_or(|limit| self.active_jobs < limit)
    }

    pub fn has_cpu(&self) -> bool {
        is_under(self.vitals.map(|vitals| vitals.cpu_percent), self.settings.max_cpu_percent)
    }

    pub fn has_memory(&self) -> bool {
        is_under(self.vitals.map(|vitals| vitals.memory_percent()), self.settings.max_memory_percent)
    }
}

fn is_under(percent: Option<f32>, limit: Option<u32>) -> bool {
    percent.zip(limit).is_none_or(|(percent, limit)| f64::from(percent) < f64::from(limit))
}

/// How many engines there are of each [`Standing`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EngineTally {
    pub offline: u64,
    pub draining: u64,
    pub full: u64,
    pub available: u64,
}

/// Keeps the engines that meet every condition given. They come by name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct EngineQuery {
    /// Its name, address, version or one of its labels holds this text, in any case.
    pub search: Option<String>,
    #[param(inline)]
    pub standing: Option<Standing>,
    /// Whether its standing is any but `available`.
    pub attention: Option<bool>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}
