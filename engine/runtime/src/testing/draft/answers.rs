//! A stand-in that answers as a stage did in a preview.

use millrace_model::Stage;
use millrace_model::testing::{StandInAnswer, TestError};
use millrace_record::{Map, Record};

use super::shown::Shown;
use crate::gate::REFUSED;
use crate::testing::notation::{self, Typing};
use crate::testing::stand_in::merge;

pub fn of(stage: &Stage, shown: &Shown) -> Vec<StandInAnswer> {
    let entering: Vec<_> = shown.entering(stage).collect();
    let ids: Vec<_> = entering.iter().map(|record| record.header.source_id()).collect();
    let mut errors: Vec<_> = shown.errors_of(&stage.id).collect();
    let mut leaving = shown.leaving(stage).iter().map(|record| (record.header.source_id(), record)).peekable();
    let mut answers = Vec::new();
    for (at, &record) in entering.iter().enumerate() {
        let when = Some(notation::value(&record.value, Typing::Loose));
        let failed = errors.iter().position(|it| it.record.as_ref().is_some_and(|bad| bad.value == record.value));
        let answer = match failed.map(|at| errors.remove(at)) {
            // Required fields and preconditions still apply in the test.
            Some(error) if error.code == REFUSED => continue,
            Some(error) => {
                let (code, message) = (Some(error.code.clone()), Some(error.message.clone()));
                StandInAnswer {
                    when,
                    error: Some(TestError { code, message, ..TestError::default() }),
                    ..Default::default()
                }
            }
            None => {
                // What leaves is this record's, until it has the id of a later one.
                let mut made = Vec::new();
                let is_own = |id: &String, is_first: bool| (is_first && *id == ids[at]) || !ids[at + 1..].contains(id);
                while let Some((_, next)) = leaving.next_if(|(id, _)| is_own(id, made.is_empty())) {
                    made.push(next);
                }
                StandInAnswer { when, ..giving(record, &made) }
            }
        };
        if !answers.contains(&answer) {
            answers.push(answer);
        }
    }
    // With nothing to go by, whatever comes is passed on.
    answers.extend(answers.is_empty().then(StandInAnswer::default));
    answers
}

/// Only what was added, if that says it all.
fn giving(record: &Record, made: &[&Record]) -> StandInAnswer {
    let exact = |made: &Record| {
        notation::record(made, Typing::Exact, |name| made.header.attribute(name) != record.header.attribute(name))
    };
    if let [only] = made
        && let Some((before, after)) = record.value.as_map().zip(only.value.as_map())
    {
        let changed = after.iter().filter(|(name, value)| before.get(name) != Some(value));
        let (mut added, mut merged) = ((*only).clone(), record.value.clone());
        added.value = changed.map(|(name, value)| (name.clone(), value.clone())).collect::<Map>().into();
        if record.to_preview().field_attributes == only.to_preview().field_attributes {
            added.take_field_attributes();
        }
        merge(&mut merged, &added.value);
        if merged == only.value {
            let set = Some(exact(&added)).filter(|set| set.as_object().is_none_or(|fields| !fields.is_empty()));
            return StandInAnswer { set, ..StandInAnswer::default() };
        }
    }
    StandInAnswer { give: Some(made.iter().copied().map(exact).collect()), ..StandInAnswer::default() }
}
