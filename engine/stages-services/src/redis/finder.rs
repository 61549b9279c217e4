//! Looking a batch up, in one round trip for each link of the chain.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use millrace_connect::Waiter;
use millrace_record::{Map, Record, RecordError, Value, java};
use millrace_stage::{Checkpointed, Output, SettingError, StageError, StatefulProcessor};
use redis::Pipeline;

use super::DataType;
use super::cache::{Cache, Key};
use super::lookup::Lookup;
use super::session::Session;
use crate::trouble::Trouble;

pub(super) struct Finder {
    pub session: Session,
    pub checker: Waiter,
    pub cache: Cache,
    pub lookups: Vec<Lookup>,
    /// How many lookups have their keys worked out before any of them sets its field.
    pub per_round: usize,
}

/// For each key: its value, nothing, or why it was refused.
type Findings = HashMap<Key, Result<Option<Value>, String>>;

impl Checkpointed for Finder {
    fn check(&self) -> Result<(), SettingError> {
        Ok(self.session.with_waiter(self.checker.clone()).open()?)
    }
}

impl StatefulProcessor for Finder {
    fn process(&mut self, mut records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        for round in self.lookups.chunks(self.per_round) {
            let keys: Vec<_> = records.iter().map(|record| keys_of(round, record)).collect();
            let findings = find(keys.iter().flatten().flatten().collect(), &mut self.cache, &mut self.session)?;
            for (mut record, keys) in std::mem::take(&mut records).into_iter().zip(keys) {
                match keys.and_then(|keys| fill(round, &keys, &findings, &mut record)) {
                    Ok(()) => records.push(record),
                    Err(error) => output.reject(record, error),
                }
            }
        }
        records.into_iter().for_each(|record| output.emit(record));
        Ok(())
    }
}

fn keys_of(round: &[Lookup], record: &Record) -> Result<Vec<Key>, RecordError> {
    let key_of = |Lookup { key, data_type, .. }: &Lookup| match key.evaluate_text(record) {
        Ok(text) => Ok((*data_type, text)),
        Err(error) => Err(RecordError::new("LOOKUP_01", format!("Cannot evaluate {}: {error}", key.text()))),
    };
    round.iter().map(key_of).collect()
}

fn find(keys: HashSet<&Key>, cache: &mut Cache, session: &mut Session) -> Result<Findings, Trouble> {
    let (mut findings, mut asked, mut commands, now) = (Findings::new(), Vec::new(), Pipeline::new(), Instant::now());
    for key in keys {
        if let Some(found) = cache.get(key, now) {
            findings.insert(key.clone(), Ok(found));
            continue;
        }
        let name = key.1.as_str();
        match key.0 {
            DataType::String => commands.cmd("GET").arg(name),
            DataType::List => commands.cmd("LRANGE").arg(name).arg(0).arg(-1),
            DataType::Set => commands.cmd("SMEMBERS").arg(name),
            DataType::Hash => commands.cmd("HGETALL").arg(name),
        };
        asked.push(key);
    }
    if asked.is_empty() {
        return Ok(findings);
    }
    for (key, answer) in asked.into_iter().zip(session.send(&commands)?) {
        let finding = answer.map(|answer| value_of(key.0, answer));
        if let Ok(found) = &finding {
            cache.put(key, found.as_ref(), now);
        }
        findings.insert(key.clone(), finding);
    }
    Ok(findings)
}

fn fill(round: &[Lookup], keys: &[Key], findings: &Findings, record: &mut Record) -> Result<(), RecordError> {
    round.iter().zip(keys).try_for_each(|(lookup, key)| match &findings[key] {
        Ok(None) => Ok(()),
        Ok(Some(value)) => {
            record.put(&lookup.field, value.clone()).map_err(|error| RecordError::new("LOOKUP_02", format!("{error}.")))
        }
        Err(refusal) => Err(RecordError::new("REDIS_LOOKUP_03", format!("Cannot read the key {}: {refusal}.", key.1))),
    })
}

/// Redis has no empty list, set or hash, so an empty answer is a key that is not there.
fn value_of(data_type: DataType, answer: redis::Value) -> Option<Value> {
    let bytes_of = |item| if let redis::Value::BulkString(bytes) = item { Some(bytes) } else { None };
    let field = |bytes| String::from_utf8(bytes).map_or_else(|bad| Value::ByteArray(bad.into_bytes()), Value::from);
    let mut items: Vec<_> = match answer {
        redis::Value::Array(items) if !items.is_empty() => items.into_iter().filter_map(bytes_of).collect(),
        single => return bytes_of(single).map(field),
    };
    if data_type == DataType::Hash {
        let mut rest = items.into_iter();
        let pair = || Some((String::from_utf8_lossy(&rest.next()?).into_owned(), field(rest.next()?)));
        let mut pairs: Vec<_> = std::iter::from_fn(pair).collect();
        java::hash_order(&mut pairs);
        return Some(pairs.into_iter().collect::<Map>().into());
    }
    if data_type == DataType::Set {
        items.sort_unstable();
    }
    Some(Value::List(items.into_iter().map(field).collect()))
}
