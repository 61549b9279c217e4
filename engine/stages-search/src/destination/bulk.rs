//! Sends bulk requests, and tells a bad document from a busy cluster.

use std::collections::{HashMap, HashSet};

use millrace_connect::Waiter;
use millrace_record::{Record, RecordError};
use millrace_stage::{Checkpointed, Context, Destination, Json, Output, SettingError, StageError};
use serde::Deserialize;

use super::action::{Action, Actions};
use crate::client::{Client, Failure, Request, explain, parse};

/// Within what Amazon's smallest nodes take.
const MAX_REQUEST_BYTES: usize = 8 << 20;
/// Leaves out what is the greater part of an answer.
const PATH: &str = "_bulk?filter_path=items.*.status,items.*.error";
/// These would meet every document, whatever their status says.
const OF_THE_CLUSTER: [&str; 3] = ["cluster_block_exception", "index_closed_exception", "security_exception"];

pub struct BulkWriter {
    pub client: Client,
    pub actions: Actions,
    pub parameters: Vec<(String, String)>,
    pub context: Context,
}

type Item = (Record, Action);

#[derive(Deserialize)]
struct Answer {
    /// Each has its operation as its one key.
    items: Vec<HashMap<String, Outcome>>,
}

#[derive(Deserialize)]
struct Outcome {
    status: u16,
    error: Option<Json>,
}

impl Destination for BulkWriter {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let (now, mut items, mut bytes) = (jiff::Timestamp::now().as_millisecond(), Vec::new(), 0);
        for record in records {
            match self.actions.of(&record, now) {
                Ok(Some(action)) => {
                    if bytes + action.lines.len() > MAX_REQUEST_BYTES {
                        self.deliver(std::mem::take(&mut items), output)?;
                        bytes = 0;
                    }
                    bytes += action.lines.len();
                    items.push((record, action));
                }
                Ok(None) => {}
                Err(error) => output.reject(record, error),
            }
        }
        self.deliver(items, output)
    }
}

impl Checkpointed for BulkWriter {
    fn check(&self) -> Result<(), SettingError> {
        match Waiter::until_stop(&self.context).wait(self.client.ask_any_node(&Request::get("")))? {
            // A login may be allowed to write without being allowed to ask about the cluster.
            Err(failure) if failure.status() != 403 => Err(self.client.blame(&failure, "url")),
            _ => Ok(()),
        }
    }
}

impl BulkWriter {
    /// Returns once each item is written or rejected.
    fn deliver(&self, mut items: Vec<Item>, output: &mut Output) -> Result<(), StageError> {
        let (waiter, mut waits) = (Waiter::until_halt(&self.context), self.client.waits());
        while !items.is_empty() {
            let body: String = items.iter().map(|(_, action)| action.lines.as_str()).collect();
            let request = Request { query: &self.parameters, ..Request::post(PATH, body) };
            let answer = match waiter.wait(self.client.send(&request))? {
                Err(failure) if may_be_one_items_fault(&failure) => return self.narrow_down(items, &failure, output),
                answer => answer.and_then(|body| parse::<Answer>(&body)).map_err(|failure| cannot_write(&failure))?,
            };
            let count = items.len();
            let Some((left, cause)) = settle(items, answer, output).map_err(|it| cannot_write(&it))? else { break };
            // A cluster that takes some of them is slow, and not down.
            if left.len() < count {
                waits = self.client.waits();
            }
            waiter.pause(waits.next().ok_or_else(|| cannot_write(&cause))?)?;
            items = left;
        }
        Ok(())
    }

    /// For a request that was refused as a whole.
    fn narrow_down(&self, mut items: Vec<Item>, failure: &Failure, output: &mut Output) -> Result<(), StageError> {
        if items.len() == 1 {
            output.reject(items.remove(0).0, refusal(failure));
            return Ok(());
        }
        let later = items.split_off(items.len() / 2);
        self.deliver(items, output).and_then(|()| self.deliver(later, output))
    }
}

/// Rejects the items that were refused, and gives those that are to be sent again, with a reason for that.
fn settle(items: Vec<Item>, answer: Answer, output: &mut Output) -> Result<Option<(Vec<Item>, Failure)>, Failure> {
    if answer.items.len() != items.len() {
        return Err(Failure::strange());
    }
    let (mut left, mut delayed, mut cause) = (Vec::new(), HashSet::new(), None);
    for ((record, action), outcome) in items.into_iter().zip(answer.items) {
        let Outcome { status, error } = outcome.into_values().next().ok_or_else(Failure::strange)?;
        // Deleting what is not there has the status 404, but no error.
        let failure = error.as_ref().map(explain);
        match failure.map(|(kind, reason)| Failure::Refused { status, kind, reason, retry_after: None }) {
            Some(failure) if failure.may_pass() => {
                delayed.extend(action.document.clone());
                left.push((record, action));
                cause = Some(failure);
            }
            Some(failure) if is_fault_of_cluster(&failure) => return Err(failure),
            // A change to a document must not overtake an earlier one.
            _ if action.document.as_ref().is_some_and(|document| delayed.contains(document)) => {
                left.push((record, action));
            }
            Some(failure) => output.reject(record, refusal(&failure)),
            None => {}
        }
    }
    Ok(cause.map(|cause| (left, cause)))
}

fn is_fault_of_cluster(failure: &Failure) -> bool {
    let lacks_pipeline = failure.reason().starts_with("pipeline with id");
    matches!(failure.status(), 401 | 403) || OF_THE_CLUSTER.contains(&failure.kind()) || lacks_pipeline
}

fn may_be_one_items_fault(failure: &Failure) -> bool {
    let kinds = ["action_request_validation_exception", "x_content_parse_exception", "json_parse_exception"];
    failure.status() == 413 || kinds.contains(&failure.kind())
}

fn refusal(failure: &Failure) -> RecordError {
    let reason = if failure.status() == 413 { "The document is too large." } else { failure.reason() };
    RecordError::new("ELASTICSEARCH_16", format!("{failure}. {reason}"))
}

fn cannot_write(failure: &Failure) -> StageError {
    failure.ending_run("ELASTICSEARCH_17", "Documents cannot be written")
}
