//! The records that are to go back to each request which a REST Service has taken.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use millrace_record::Record;

/// The attribute in which a record says what the status should be.
pub const STATUS: &str = "responseStatusCode";
/// Starts the name of an attribute that becomes a header.
pub const HEADER_PREFIX: &str = "responseHeader_";

#[derive(Default)]
pub struct Replies(Mutex<Open>);

#[derive(Default)]
struct Open {
    /// By the name of the source of the request's records.
    requests: HashMap<String, Vec<Record>>,
    /// The request that is alone in the pipeline, so that any record is meant for it.
    alone: Option<String>,
}

impl Replies {
    pub fn open(&self, request: &str, is_alone: bool) {
        let mut open = self.lock();
        open.requests.insert(request.to_owned(), Vec::new());
        open.alone = is_alone.then(|| request.to_owned());
    }

    /// Gives the record back if no request waits for it.
    pub fn add(&self, record: Record) -> Option<Record> {
        let Open { requests, alone } = &mut *self.lock();
        let request = alone.as_ref().or(record.header.source().map(|source| &source.name));
        let Some(reply) = request.and_then(|request| requests.get_mut(request)) else { return Some(record) };
        reply.push(record);
        None
    }

    pub fn is_empty(&self, request: &str) -> bool {
        self.lock().requests.get(request).is_none_or(Vec::is_empty)
    }

    pub fn close(&self, request: &str) -> Vec<Record> {
        self.lock().requests.remove(request).unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, Open> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
