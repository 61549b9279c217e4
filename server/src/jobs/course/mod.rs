//! The life of a job, as a state machine with no IO.
//!
//! Users' [wishes], engines' [news] and the hub's own [watch] over the fleet change a [`Course`]. An instance leaves an
//! engine only once that has reported it ended, or can no longer be running it by the rules of the lease.

mod fleet;
mod news;
mod placement;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod watch;
mod wishes;

use std::collections::BTreeMap;

use millrace_model::EngineType;
use millrace_protocol::link::{RunState, Wish};
use millrace_protocol::{Failover, Failure, JobSettings, JobStatus, Named, Outcome, Problem, ProblemKind};
use serde::{Deserialize, Serialize};

pub use fleet::{Fleet, SETTLING_MILLIS};

const PAST_ENGINES_KEPT: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Course {
    intent: Intent,
    /// Those of the current run, or else the last.
    pub rules: Rules,
    pub started_at: i64,
    /// Whether any instance of this run has been reported running.
    has_begun: bool,
    pub status: JobStatus,
    pub status_since: i64,
    /// The last that was given out.
    epoch: i64,
    pub slots: Vec<Slot>,
    /// By instance, the engine on which it left off. A checkpoint can name files that only that engine sees.
    homes: BTreeMap<u32, String>,
    /// Those of this run that followed a failure.
    failovers: u32,
    /// Why the whole run is ending badly, or has.
    verdict: Option<Verdict>,
    pub past_engines: Vec<Named>,
    /// By instance, the state of its pipeline that was last announced. The caller keeps this.
    pub states: BTreeMap<u32, String>,
    /// What has happened since it was read, for the caller to record.
    #[serde(skip)]
    pub notes: Vec<Note>,
    /// Set as a run ends, for the caller to close it.
    #[serde(skip)]
    pub ending: Option<Ending>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Intent {
    /// There is no run.
    #[default]
    Rest,
    Run,
    Stop,
    /// As `Stop`, but another run follows.
    Restart,
}

/// What a run needs of an engine, and what is to be done when it fails or will not stop.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub settings: JobSettings,
    pub engine_type: EngineType,
    pub libraries: Vec<String>,
    /// Whose permissions on engines apply: who started the run, or has since restarted or synchronized it.
    pub user: String,
    /// In a draft run, the only engine that will do.
    pub only_engine: Option<String>,
    pub authoring_version: Option<String>,
}

/// One instance, in one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub number: u32,
    pub step: Step,
    pub since: i64,
    /// The engine that holds it, or else held it last.
    pub engine: Option<Named>,
    pub problem: Option<Problem>,
    /// The engine that it is being moved to, or restarted on.
    pub bound_for: Option<String>,
    /// How often it has failed, by engine.
    failures: BTreeMap<String, u32>,
    last_failure: Option<(i64, Failure)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Queued,
    Held(Hold),
    Done(Outcome),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub engine: String,
    pub engine_version: String,
    pub epoch: i64,
    /// What the engine last said. It is never `Ended`.
    pub heard: RunState,
    order: Order,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Run,
    Stop { deadline: i64 },
    Kill { since: i64 },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Verdict {
    problem: Problem,
    failure: Failure,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    pub instance: Option<u32>,
    pub action: &'static str,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    /// The caller is to [`Course::resume`] it in the same stroke, so that the wish to restart cannot be lost.
    pub is_restart: bool,
}

impl Course {
    pub fn new(now: i64) -> Self {
        Self { status_since: now, ..Self::default() }
    }

    pub fn is_restarting(&self) -> bool {
        self.intent == Intent::Restart
    }

    /// Whether its instances are meant to be running.
    pub fn is_wanted(&self) -> bool {
        self.intent == Intent::Run
    }

    pub fn problem(&self) -> Option<Problem> {
        if let Some(verdict) = &self.verdict {
            return Some(verdict.problem.clone());
        }
        let troubled = self.slots.iter().filter_map(|slot| Some((slot.number, slot.problem.clone()?)));
        let (number, mut problem) = troubled.min_by_key(|(_, problem)| problem.since)?;
        if self.slots.len() > 1 {
            problem.message = format!("Instance {number}: {}", problem.message);
        }
        Some(problem)
    }

    pub fn holds(&self) -> impl Iterator<Item = (&Slot, &Hold)> {
        self.slots.iter().filter_map(|slot| Some((slot, slot.hold()?)))
    }

    /// Whether an instance would take an engine that had room.
    pub fn is_waiting(&self) -> bool {
        let can_move = self.failover() != Failover::Off;
        self.slots.iter().any(|slot| slot.step == Step::Queued || can_move && slot.has(ProblemKind::Draining))
    }

    fn failover(&self) -> Failover {
        self.rules.settings.failover
    }

    fn note(&mut self, index: Option<usize>, action: &'static str, message: impl Into<String>) {
        let instance = index.map(|index| self.slots[index].number);
        self.notes.push(Note { instance, action, message: message.into() });
    }

    fn remember(&mut self, engine: &Named) {
        self.past_engines.retain(|past| past.id != engine.id);
        self.past_engines.insert(0, engine.clone());
        self.past_engines.truncate(PAST_ENGINES_KEPT);
    }

    fn set_home(&mut self, number: u32, engine: &str) {
        self.homes.retain(|_, home| home != engine);
        self.homes.insert(number, engine.to_owned());
    }

    /// Stops the whole run, for this reason.
    fn condemn(&mut self, kind: ProblemKind, failure: Failure, now: i64) {
        self.verdict =
            Some(Verdict { problem: Problem { kind, message: failure.message.clone(), since: now }, failure });
        self.wind_down(Intent::Stop, now);
    }

    fn wind_down(&mut self, intent: Intent, now: i64) {
        self.intent = intent;
        let deadline = self.stop_deadline(now);
        for slot in &mut self.slots {
            match slot.step {
                Step::Queued => slot.enter(Step::Done(Outcome::Stopped), now),
                _ => slot.ask_to_stop(deadline, now),
            }
        }
    }

    fn stop_deadline(&self, now: i64) -> i64 {
        now + i64::from(self.rules.settings.stop_seconds) * 1000
    }

    /// Follows every change: ends the run if nothing is left of it, and brings the status up to date.
    fn settle(&mut self, now: i64) {
        if self.intent != Intent::Rest
            && let Some(outcome) = self.outcome()
        {
            // Finished work is not done again on another version.
            let is_restart = self.intent == Intent::Restart && outcome != Outcome::Finished;
            (self.intent, self.ending) = (Intent::Rest, Some(Ending { outcome, is_restart }));
        }
        let is_unconfirmed = |verdict: &Verdict| verdict.problem.kind == ProblemKind::StopUnconfirmed;
        let status = match self.intent {
            Intent::Rest if self.verdict.as_ref().is_some_and(is_unconfirmed) => JobStatus::InactiveError,
            Intent::Rest => JobStatus::Inactive,
            Intent::Run if self.has_begun || self.problem().is_some() => JobStatus::Active,
            Intent::Run => JobStatus::Activating,
            Intent::Stop | Intent::Restart => JobStatus::Deactivating,
        };
        if std::mem::replace(&mut self.status, status) != status {
            self.status_since = now;
        }
    }

    /// The worst of its instances', once all have ended.
    fn outcome(&self) -> Option<Outcome> {
        let mut worst = Outcome::Finished;
        for slot in &self.slots {
            let Step::Done(outcome) = &slot.step else { return None };
            if *outcome != Outcome::Finished && !matches!(worst, Outcome::Failed(_)) {
                worst = outcome.clone();
            }
        }
        Some(self.verdict.as_ref().map_or(worst, |verdict| Outcome::Failed(verdict.failure.clone())))
    }
}

impl Slot {
    fn queued(number: u32, now: i64) -> Self {
        Self {
            number,
            step: Step::Queued,
            since: now,
            engine: None,
            problem: None,
            bound_for: None,
            failures: BTreeMap::new(),
            last_failure: None,
        }
    }

    pub fn hold(&self) -> Option<&Hold> {
        if let Step::Held(hold) = &self.step { Some(hold) } else { None }
    }

    fn has(&self, kind: ProblemKind) -> bool {
        self.problem.as_ref().is_some_and(|problem| problem.kind == kind)
    }

    fn engine_name(&self) -> String {
        self.engine.as_ref().map(|engine| engine.name.clone()).unwrap_or_default()
    }

    fn enter(&mut self, step: Step, now: i64) {
        self.problem = match &step {
            Step::Done(Outcome::Failed(failure)) => {
                Some(Problem { kind: ProblemKind::Failed, message: failure.to_string(), since: now })
            }
            _ => None,
        };
        (self.step, self.since) = (step, now);
    }

    fn ask_to_stop(&mut self, deadline: i64, now: i64) {
        if let Step::Held(Hold { order: order @ Order::Run, .. }) = &mut self.step {
            (*order, self.since) = (Order::Stop { deadline }, now);
        }
    }

    /// Tells whether that is news.
    fn kill(&mut self, now: i64) -> bool {
        let Step::Held(Hold { order: order @ (Order::Run | Order::Stop { .. }), .. }) = &mut self.step else {
            return false;
        };
        *order = Order::Kill { since: now };
        true
    }
}

impl Hold {
    pub fn wish(&self) -> Wish {
        match self.order {
            Order::Run => Wish::Run,
            Order::Stop { .. } => Wish::Stop,
            Order::Kill { .. } => Wish::Kill,
        }
    }
}

fn hub_failure(code: &str, message: String) -> Failure {
    Failure { stage: None, code: code.to_owned(), message }
}
