//! What a run logs of its course. An offset and a failure's detail may quote records, so neither is told.

use millrace_protocol::link::Retry;
use millrace_protocol::{Failure, Outcome, Totals};
use millrace_stage::Log;

use super::Ending;
use crate::store::Stored;

pub fn resume_point(log: &Log, stored: &Stored) {
    match (&stored.snapshot.offset, stored.snapshot.counts.records.input) {
        (None, _) => log.info("Reading from the beginning."),
        (Some(_), 0) => log.info("Resuming from the saved offset."),
        (Some(_), read) => {
            log.info(format_args!("Resuming from the last checkpoint, after record {read} of this run."))
        }
    }
}

pub fn retry(log: &Log, retry: &Retry) {
    let Retry { failure: Failure { stage, code, message }, attempt, after_seconds } = retry;
    let line = format_args!("Failed with {code}: {message} Retry {attempt} follows in {after_seconds} s.");
    log.of_stage(stage.as_deref()).warn(line);
}

pub fn ending(log: &Log, ending: &Ending, Totals { input, output, error }: Totals, has_errors: bool) {
    let errors = if has_errors { format!(", {error} sent to error") } else { String::new() };
    let totals = format!("{input} read, {output} written{errors}.");
    match &ending.outcome {
        _ if ending.is_halted => log.warn(format_args!("Halted. By the last checkpoint: {totals}")),
        Outcome::Finished => log.info(format_args!("Finished: {totals}")),
        Outcome::Stopped => log.info(format_args!("Stopped: {totals}")),
        Outcome::Failed(Failure { stage, code, message }) => {
            log.of_stage(stage.as_deref()).error(format_args!("Failed with {code}: {message} Until then: {totals}"));
        }
    }
}
