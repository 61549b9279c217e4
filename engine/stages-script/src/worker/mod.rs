//! The engine's side of the talk with a worker. Each message is a line of JSON.
//!
//! | Order | The worker |
//! |---|---|
//! | `["setup", {…}]` | compiles the scripts |
//! | `["run", FIELD]` | runs the init or the destroy script |
//! | `["process", RECORDS, ONE_BY_ONE]` | runs an evaluator's script |
//! | `["produce", {…}]` | runs an origin's script, which sends batches until it ends |
//! | `["answer", VALUE]` | gives that to the script, which has asked for it |
//! | `["stop"]` | has `sdc.isStopped()` say so from now on |
//! | `["interrupt"]` | reports where the script is, as a failure |
//!
//! The first four end in a [`Report`] that is `Done` or `Failed`.

mod process;
mod report;

use std::sync::mpsc;
use std::time::Duration;

use millrace_connect::{Abandoned, Waiter};
use millrace_stage::{Bell, Json, SettingError, StageError};
use serde::Serialize;
use tokio::sync::mpsc::error::TryRecvError;
use tokio::time::Instant;

pub use self::process::Process;
pub use self::report::{Cause, Failure, Item, Report};
use crate::journal::Journal;
use crate::program::{Language, MAIN, Program};
use crate::{groovy, javascript, python};

/// The most that a script may write for one batch.
const REPORT_BYTES: usize = 256 * 1024 * 1024;
/// How long an interpreter may take to start and to compile.
const START_LIMIT: Duration = Duration::from_secs(180);
/// How long a script that is out of time gets to say where it is.
const LAST_WORD: Duration = Duration::from_secs(5);

/// Dropping it ends the script, wherever that is.
pub struct Worker {
    orders: mpsc::Sender<String>,
    reports: tokio::sync::mpsc::Receiver<Report>,
    runner: Box<dyn Runner>,
    _telling_of_stop: Box<dyn Send>,
}

/// The thread or the process. Dropping it ends that.
pub trait Runner: Send {
    /// For one that reads no orders while a script runs.
    fn interrupt(&self) {}

    /// Why it has gone, and its last output.
    fn post_mortem(&mut self) -> (String, String);
}

/// A runner's ends of the talk.
pub struct Ends {
    pub orders: mpsc::Receiver<String>,
    pub inbox: Inbox,
}

#[derive(Clone)]
pub struct Inbox {
    reports: tokio::sync::mpsc::Sender<Report>,
    journal: Journal,
    /// Only an origin's is rung.
    bell: Bell,
}

impl Inbox {
    /// Blocks while the engine is behind, and tells whether it still listens.
    pub fn deliver(&self, line: &[u8]) -> bool {
        let report = match line.len() {
            ..REPORT_BYTES => {
                serde_json::from_slice(line).map_err(|_| "Its worker said something unreadable.".to_owned())
            }
            _ => Err(format!("It wrote more than {} MB for one batch.", REPORT_BYTES >> 20)),
        };
        self.pass(report.unwrap_or_else(Report::Broken))
    }

    pub fn pass(&self, report: Report) -> bool {
        if let Report::Log(level, text) = &report {
            self.journal.write(*level, text);
            return true;
        }
        let is_heard = self.reports.blocking_send(report).is_ok();
        self.bell.ring();
        is_heard
    }
}

impl Worker {
    /// Starts the interpreter and compiles the scripts, but runs none of them.
    pub fn start(program: &Program, bell: Bell, waiter: &Waiter) -> Result<Self, SettingError> {
        let ((orders, their_orders), (their_reports, reports)) = (mpsc::channel(), tokio::sync::mpsc::channel(2));
        let inbox = Inbox { reports: their_reports, journal: program.journal.clone(), bell };
        let ends = Ends { orders: their_orders, inbox };
        let runner: Box<dyn Runner> = match program.language {
            Language::JavaScript => Box::new(javascript::start(program, ends)?),
            Language::Python => Box::new(python::start(program, ends)?),
            Language::Groovy => Box::new(groovy::start(program, ends)?),
        };
        let (stop, stop_orders) = (program.context.stop.clone(), orders.clone());
        let telling_of_stop = millrace_connect::spawn(async move {
            stop.cancelled().await;
            let _ = stop_orders.send(r#"["stop"]"#.to_owned());
        });
        let mut worker = Self { orders, reports, runner, _telling_of_stop: Box::new(telling_of_stop) };
        worker.order(("setup", program.setup()));
        match worker.next(waiter, Some(Instant::now() + START_LIMIT))? {
            Some(Report::Done(_)) => Ok(worker),
            Some(Report::Failed(failure)) => Err(failure.of_setting(program)),
            Some(_) => {
                let (reason, output) = worker.runner.post_mortem();
                Err(unstartable(format!("{reason} {output}").trim_end()))
            }
            None => Err(unstartable(format!("It was not ready after {} seconds.", START_LIMIT.as_secs()))),
        }
    }

    /// If the worker has gone, the next report says so.
    pub fn order(&self, order: impl Serialize) {
        let _ = self.orders.send(serde_json::to_string(&order).expect("orders have only text for keys"));
    }

    pub fn answer(&self, answer: impl Into<Json>) {
        self.order(("answer", answer.into()));
    }

    /// The next report, unless the deadline comes first.
    pub fn next(&mut self, waiter: &Waiter, deadline: Option<Instant>) -> Result<Option<Report>, Abandoned> {
        let report = async { self.reports.recv().await.unwrap_or_else(|| Report::Broken(String::new())) };
        waiter.wait(async {
            match deadline {
                Some(deadline) => tokio::time::timeout_at(deadline, report).await.ok(),
                None => Some(report.await),
            }
        })
    }

    /// The next report, if it is there.
    pub fn poll(&mut self) -> Option<Report> {
        match self.reports.try_recv() {
            Ok(report) => Some(report),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Report::Broken(String::new())),
        }
    }

    /// Ends a script that has passed its time limit, and says where it was.
    pub fn out_of_time(mut self, limit: Duration, waiter: &Waiter) -> StageError {
        self.runner.interrupt();
        self.order(["interrupt"]);
        let last_seen = match self.next(waiter, Some(Instant::now() + LAST_WORD)) {
            Ok(Some(Report::Failed(failure))) if failure.place.is_some() => {
                format!(" It was last seen{}.", failure.at_line())
            }
            _ => String::new(),
        };
        let message = format!("The script passed its time limit of {} s.{last_seen}", limit.as_secs());
        StageError::new("script_time", message)
    }

    /// For a report that leaves the worker of no more use.
    pub fn broken(mut self, report: Report) -> StageError {
        let (reason, output) = match report {
            Report::Broken(reason) if reason.is_empty() => self.runner.post_mortem(),
            Report::Broken(reason) => (reason, String::new()),
            _ => ("Its worker spoke out of turn.".to_owned(), String::new()),
        };
        let error = StageError::new("script_crashed", format!("The script could not go on. {reason}"));
        if output.is_empty() { error } else { error.with_detail(output) }
    }
}

pub fn unstartable(reason: impl std::fmt::Display) -> SettingError {
    SettingError::new(MAIN, format!("The script's interpreter did not start. {reason}")).with_code("SCRIPTING_01")
}
