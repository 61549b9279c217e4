//! The lines and queries that the engine and its runs log. They wait here, within a bound, until the hub has them.

mod layer;
mod mask;
mod outbox;
mod queries;
mod quota;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use millrace_protocol::link::{Assignment, Retry, RunState};
use millrace_protocol::{LogLevel, LogLine, MAX_LOG_MESSAGE_CHARS, MAX_QUERY_CHARS, Outcome, RunQuery};
use millrace_runtime::{Level, Log};
use uuid::Uuid;

use self::mask::Mask;
use self::outbox::Outbox;
use self::queries::QueryOutbox;
use self::quota::Quota;
use crate::{lock, trust};

/// Cheap to clone. As a `tracing` layer it takes the engine's own lines.
#[derive(Clone, Default)]
pub struct Logbook(Arc<Shared>);

#[derive(Default)]
struct Shared {
    outbox: Mutex<Outbox>,
    queries: Mutex<QueryOutbox>,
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

    /// The same for queries.
    pub(crate) fn queries_before(&self, renewal: u64) -> Vec<RunQuery> {
        lock(&self.0.queries).send_before(renewal)
    }

    /// The hub has answered this report, so it has the lines that went before it.
    pub(crate) fn confirm(&self, renewal: u64) {
        lock(&self.0.outbox).confirm(renewal);
        lock(&self.0.queries).confirm(renewal);
    }

    /// What the last link left unconfirmed is to be sent again.
    pub(crate) fn rewind(&self) {
        lock(&self.0.outbox).rewind();
        lock(&self.0.queries).rewind();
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
                Level::Query => return logbook.add_query(&heading, stage, &message),
                Level::Info => LogLevel::Info,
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

    /// The one way in for lines, so none gets past the mask.
    fn add(&self, line: LogLine) {
        let message = self.masked(&line.message, MAX_LOG_MESSAGE_CHARS);
        lock(&self.0.outbox).push(stamped(LogLine { message, ..line }));
    }

    fn add_query(&self, heading: &LogLine, stage: Option<&str>, statement: &str) {
        let LogLine { id, at, job: Some(job), run: Some(run), .. } = stamped(heading.clone()) else { return };
        let (stage, sql) = (stage.map(str::to_owned), self.masked(statement, MAX_QUERY_CHARS));
        lock(&self.0.queries).push(RunQuery { id, at, job, run, stage, sql });
    }

    /// It is cut off only then, or the start of a secret could be left.
    pub(crate) fn masked(&self, text: &str, max_chars: usize) -> String {
        lock(&self.0.mask).apply(text).chars().take(max_chars).collect()
    }
}

fn stamped(line: LogLine) -> LogLine {
    LogLine { id: Uuid::now_v7().simple().to_string(), at: trust::now(), ..line }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_is_masked_and_kept_whole_apart_from_the_lines() {
        let logbook = Logbook::default();
        logbook.hide(r"it's a\b");
        let log = logbook.log(LogLine { job: Some("job".into()), run: Some("run".into()), ..LogLine::default() });
        let padding = "x".repeat(MAX_LOG_MESSAGE_CHARS);
        log.of_stage(Some("write")).query(format!(r"{padding} 'it''s a\b' 'it''s a\\b' 'it\'s a\\b'"));
        log.query("é".repeat(MAX_QUERY_CHARS + 1));

        let queries = logbook.queries_before(1);
        assert_eq!(queries[0].sql, format!("{padding} '[secret]' '[secret]' '[secret]'"));
        assert_eq!((&*queries[0].run, queries[0].stage.as_deref()), ("run", Some("write")));
        assert_eq!(queries[1].sql.chars().count(), MAX_QUERY_CHARS);
        assert_eq!(logbook.send_before(1), []);
    }
}
