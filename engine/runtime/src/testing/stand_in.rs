//! What answers in place of a stage that a test does not run.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use millrace_model::testing::{StandInAnswer, TestError};
use millrace_record::{Header, Record, RecordError, Value};
use millrace_stage::{Checkpointed, Json, Output, StageError, StatefulProcessor};

use super::compare::Comparer;
use super::notation::{self, Typing};
use super::sketch::Sketch;
use crate::lock;

/// The code of the failure when a record fits none of the answers.
pub const NO_ANSWER: &str = "no_answer";
const DEFAULT_CODE: &str = "STAND_IN";
const MAX_CODES: usize = 4096;
const MAX_CODE_BYTES: usize = 64;

/// Cheap to clone.
#[derive(Clone)]
pub struct StandIn {
    answers: Arc<[Answer]>,
    comparer: Comparer,
}

struct Answer {
    when: Option<Sketch>,
    deed: Deed,
}

enum Deed {
    Pass,
    Set(Box<Sketch>, Value),
    Give(Vec<(Sketch, Value)>),
    Reject(RecordError),
}

impl StandIn {
    pub fn new(written: &[StandInAnswer], has_output: bool, mut comparer: Comparer) -> Result<Self, String> {
        let read = |(at, answer)| Answer::read(answer, has_output).map_err(|it| format!("answer {}, {it}", at + 1));
        comparer.allows_more_fields = true;
        Ok(Self { answers: written.iter().enumerate().map(read).collect::<Result<_, _>>()?, comparer })
    }
}

impl Answer {
    fn read(written: &StandInAnswer, has_output: bool) -> Result<Self, String> {
        let made = |written: &Json| Sketch::read(written).and_then(|it| it.shape.value().map(|value| (it, value)));
        let deed = match (&written.set, &written.give, &written.error) {
            (None, None, None) => Deed::Pass,
            (None, None, Some(error)) => Deed::Reject(record_error(error)?),
            _ if !has_output => return Err("the stage passes nothing on, so it can only give an `error`.".to_owned()),
            (Some(fields), None, None) => made(fields).map(|(sketch, value)| Deed::Set(Box::new(sketch), value))?,
            (None, Some(records), None) => Deed::Give(records.iter().map(made).collect::<Result<_, _>>()?),
            _ => return Err("it can have only one of `set`, `give` and `error`.".to_owned()),
        };
        Ok(Self { when: written.when.as_ref().map(Sketch::read).transpose()?, deed })
    }
}

impl Checkpointed for StandIn {}

impl StatefulProcessor for StandIn {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        for mut record in records {
            let fits = |when: &Sketch| self.comparer.mismatches(when, &record).is_empty();
            let answer = self.answers.iter().find(|answer| answer.when.as_ref().is_none_or(fits)).ok_or_else(|| {
                let message = "A record fits none of its stand-in's answers. Add one, or `- {}` to pass the rest on.";
                StageError::new(NO_ANSWER, message).with_detail(notation::value(&record.value, Typing::Loose))
            })?;
            match &answer.deed {
                Deed::Pass if output.lanes.is_empty() => {}
                Deed::Pass => output.emit(record),
                Deed::Set(sketch, fields) => {
                    merge(&mut record.value, fields);
                    sketch.mark(&mut record);
                    output.emit(record);
                }
                Deed::Give(given) => given.iter().for_each(|it| output.emit(given_for(&record.header, it))),
                Deed::Reject(error) => output.reject(record, error.clone()),
            }
        }
        Ok(())
    }
}

fn given_for(header: &Header, (sketch, value): &(Sketch, Value)) -> Record {
    let mut record = Record::with_header(value.clone(), header.clone());
    sketch.mark(&mut record);
    record
}

/// Maps are joined, and anything else is replaced.
pub fn merge(into: &mut Value, from: &Value) {
    match (into.as_map_mut(), from.as_map()) {
        (Some(fields), Some(added)) => added.iter().for_each(|(name, value)| merge(fields.place(name), value)),
        _ => into.clone_from(from),
    }
}

pub fn record_error(written: &TestError) -> Result<RecordError, String> {
    // A record's error has a static code. Each is kept once, so that running tests again takes no more memory.
    static CODES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let (mut codes, wanted) = (lock(&CODES), written.code.as_deref().unwrap_or(DEFAULT_CODE));
    let code = match codes.get(wanted) {
        Some(known) => *known,
        None if wanted.len() > MAX_CODE_BYTES => return Err(format!("a code has at most {MAX_CODE_BYTES} letters.")),
        None if codes.len() >= MAX_CODES => return Err(format!("tests can use {MAX_CODES} different codes in all.")),
        None => wanted.to_owned().leak(),
    };
    codes.insert(code);
    Ok(RecordError::new(code, written.message.as_deref().unwrap_or("The test sends this record to error")))
}
