//! The lines that the engine and its runs log for the hub. They wait here, within a bound, until the hub has them.

mod layer;
mod mask;
mod outbox;
mod quota;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use millrace_protocol::link::{Assignment, Retry, RunState};
use millrace_protocol::{LogLevel, LogLine, MAX_LOG_MESSAGE_CHARS, Outcome};
use millrace_runtime::{Level, Log};
use uuid::Uuid;

use self::mask::Mask;
use self::outbox::Outbox;
use self::quota::Quota;
use crate::{lock, trust};

/// Cheap to clone. As a `tracing` layer it takes the engine's own lines.
#[derive(Clone, Default)]
pub struct Logbook(Arc<Shared>);

#[derive(Default)]
struct Shared {
    outbox: Mutex<Outbox>,
    mask: Mutex<Mask>,
}

impl Logbook {
    pub(crate) fn of_run(&self, assignment: &Assignment) -> Log {
        let Assignment { job, run, instance, .. } = assignment;
        let (job, run, instance) = (Some(job.clone()), Some(run.clone()), Some(*instance));
        self.log(LogLine { job, run, instance, ..LogLine::default() })
    }

    pub(crate) fn of_replay(&self, job: &str, number: u32) -> Log {
        self.log(LogLine { job: Some(job.to_owned()), message: format!("Replay {number}: "), ..LogLine::default() })
    }

    /// From now on no line shows this secret.
    pub(crate) fn hide(&self, secret: &str) {
        lock(&self.0.mask).add(secret);
    }

    /// The hub shows a run's failure too, so that gets the same care as a line.
    pub(crate) fn mask_failure(&self, state: &mut RunState) {
        if let RunState::Retrying { retry: Retry { failure, .. } }
        | RunState::Ended { outcome: Outcome::Failed(failure) } = state
        {
            failure.message = lock(&self.0.mask).apply(&failure.message);
        }
    }

    /// The next lines to send, ahead of the report with this number.
    pub(crate) fn send_before(&self, renewal: u64) -> Vec<LogLine> {
        lock(&self.0.outbox).send_before(renewal)
    }

    /// The hub has answered this report, so it has the lines that went before it.
    pub(crate) fn confirm(&self, renewal: u64) {
        lock(&self.0.outbox).confirm(renewal);
    }

    /// What the last link left unconfirmed is to be sent again.
    pub(crate) fn rewind(&self) {
        lock(&self.0.outbox).rewind();
    }

    /// Each line starts as a copy of `heading`.
    fn log(&self, heading: LogLine) -> Log {
        let (logbook, quota) = (self.clone(), Mutex::new(Quota::new(Instant::now())));
        Log::new(move |level, stage, message| {
            let line = |level, stage: Option<&str>, message: &str| LogLine {
                level,
                stage: stage.map(str::to_owned),
                message: format!("{}{message}", heading.message),
                ..heading.clone()
            };
            let level = match level {
                Level::Info | Level::Query => LogLevel::Info,
                Level::Warning => LogLevel::Warning,
                Level::Error => LogLevel::Error,
            };
            // Only stages can flood a log, and what goes wrong in them must always show.
            let is_routine = level == LogLevel::Info && stage.is_some();
            let Some(left_out) = lock(&quota).admit(is_routine, Instant::now()) else { return };
            if left_out > 0 {
                logbook.add(line(LogLevel::Info, None, &format!("{left_out} lines came too fast, and are left out.")));
            }
            logbook.add(line(level, stage, &message));
        })
    }

    /// The one way in, so nothing gets past the mask.
    fn add(&self, line: LogLine) {
        let message = lock(&self.0.mask).apply(&line.message).chars().take(MAX_LOG_MESSAGE_CHARS).collect();
        lock(&self.0.outbox).push(stamped(LogLine { message, ..line }));
    }
}

fn stamped(line: LogLine) -> LogLine {
    LogLine { id: Uuid::now_v7().simple().to_string(), at: trust::now(), ..line }
}
