//! The life of a job, as a pure function.

use millrace_protocol::JobStatus;
use sea_orm::entity::prelude::StringLen;
use sea_orm::{DeriveActiveEnum, EnumIter};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, DeriveActiveEnum)]
#[sea_orm(rs_type = "String", db_type = "String(StringLen::None)", rename_all = "snake_case")]
pub enum Phase {
    Inactive,
    /// It has a run, and no engine yet.
    Queued,
    /// Its engine has yet to report it running.
    Starting,
    Running,
    /// Its engine has yet to report it ended.
    Stopping,
    /// As `Stopping`, but another run follows.
    Restarting,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// A user wants it running.
    Start,
    /// A user wants it stopped.
    Stop,
    /// A user has changed what it should run.
    Switch,
    /// An engine was chosen.
    Placed,
    /// Its engine reports it running.
    Began,
    /// Its engine reports it ended, or is gone for good.
    Ended,
}

impl Phase {
    /// A wish that is already granted changes nothing, and neither does late news.
    pub fn after(self, signal: Signal) -> Result<Self, &'static str> {
        Ok(match (self, signal) {
            (Self::Inactive, Signal::Start) => Self::Queued,
            (Self::Queued, Signal::Placed) => Self::Starting,
            (Self::Queued, Signal::Stop) => Self::Inactive,
            (Self::Starting, Signal::Began) => Self::Running,
            (Self::Starting | Self::Running | Self::Restarting, Signal::Stop) => Self::Stopping,
            (Self::Starting | Self::Running, Signal::Switch) => Self::Restarting,
            (Self::Restarting, Signal::Ended) => Self::Queued,
            (Self::Starting | Self::Running | Self::Stopping, Signal::Ended) => Self::Inactive,
            (Self::Stopping, Signal::Start) => return Err("This job is still stopping. Start it once it is inactive."),
            _ => self,
        })
    }

    pub fn status(self) -> JobStatus {
        match self {
            Self::Inactive => JobStatus::Inactive,
            Self::Queued | Self::Starting => JobStatus::Activating,
            Self::Running => JobStatus::Active,
            Self::Stopping | Self::Restarting => JobStatus::Deactivating,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Phase::*;
    use super::Signal::*;

    #[test]
    fn every_phase_answers_every_signal() {
        let signals = [Start, Stop, Switch, Placed, Began, Ended];
        let table = [
            (Inactive, [Queued, Inactive, Inactive, Inactive, Inactive, Inactive].map(Some)),
            (Queued, [Queued, Inactive, Queued, Starting, Queued, Queued].map(Some)),
            (Starting, [Starting, Stopping, Restarting, Starting, Running, Inactive].map(Some)),
            (Running, [Running, Stopping, Restarting, Running, Running, Inactive].map(Some)),
            (Stopping, [None, Some(Stopping), Some(Stopping), Some(Stopping), Some(Stopping), Some(Inactive)]),
            (Restarting, [Restarting, Stopping, Restarting, Restarting, Restarting, Queued].map(Some)),
        ];
        for (phase, expected) in table {
            assert_eq!(signals.map(|signal| phase.after(signal).ok()), expected, "from {phase:?}");
        }
    }
}
