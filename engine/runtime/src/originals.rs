//! A batch's records as the origin read them, for those that fail further on.

use std::collections::HashMap;

use millrace_record::{Header, Record};
use millrace_stage::Deferred;

#[derive(Default)]
pub enum Originals {
    #[default]
    None,
    Copied(Vec<Record>),
    /// Most batches have no error, so text is parsed a second time only when one turns up.
    Unparsed(Deferred),
    Indexed(HashMap<Key, Record>),
}

/// The address of a header's source, which these records keep alive, and the position in it.
pub type Key = (usize, u64);

impl Originals {
    /// The record that this one stems from, unless a stage has made it from nothing.
    pub fn of(&mut self, header: &Header) -> Option<&Record> {
        let records = match std::mem::take(self) {
            Self::None => return None,
            Self::Indexed(index) => {
                *self = Self::Indexed(index);
                None
            }
            Self::Copied(records) => Some(records),
            Self::Unparsed(deferred) => deferred.parse().lanes.pop(),
        };
        if let Some(records) = records {
            *self =
                Self::Indexed(records.into_iter().filter_map(|record| Some((key(&record.header)?, record))).collect());
        }
        let Self::Indexed(index) = self else { return None };
        index.get(&key(header)?)
    }
}

pub fn key(header: &Header) -> Option<Key> {
    Some((std::ptr::from_ref(header.source()?).addr(), header.position()))
}
