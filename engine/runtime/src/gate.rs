//! Required fields and preconditions, which filter a batch before its stage sees it.

use millrace_model::Stage;
use millrace_record::expression::Expression;
use millrace_record::{FieldPath, Record, RecordError};
use millrace_stage::form::Setting;
use millrace_stage::{Context, Output, SettingError};

/// Data Collector gives all these errors one code, and tells them apart in the message.
pub const REFUSED: &str = "COMMON_0001";

#[derive(Default)]
pub struct Gate {
    required: Vec<FieldPath>,
    preconditions: Vec<Expression>,
}

impl Gate {
    pub fn compile(stage: &Stage, context: &Context) -> Result<Self, SettingError> {
        fn read<T: Setting>(name: &str, texts: &[String], context: &Context) -> Result<Vec<T>, SettingError> {
            Setting::read(&texts.into(), &Vec::<T>::kind(), context).map_err(|error| error.within(name))
        }
        Ok(Self {
            required: read("required_fields", &stage.required_fields, context)?,
            preconditions: read("preconditions", &stage.preconditions, context)?,
        })
    }

    /// Returns the records that may enter, and rejects the others.
    pub fn admit(&self, records: Vec<Record>, output: &mut Output) -> Vec<Record> {
        if self.required.is_empty() && self.preconditions.is_empty() {
            return records;
        }
        let admit = |record: Record| match self.objection(&record) {
            None => Some(record),
            Some(message) => {
                output.reject(record, RecordError::new(REFUSED, message));
                None
            }
        };
        records.into_iter().filter_map(admit).collect()
    }

    fn objection(&self, record: &Record) -> Option<String> {
        let missing: Vec<_> =
            self.required.iter().filter(|path| record.get(path).is_none()).map(ToString::to_string).collect();
        if !missing.is_empty() {
            return Some(format!("CONTAINER_0050 - The record lacks the required {}", missing.join(", ")));
        }
        self.preconditions.iter().find_map(|condition| match (condition.evaluate_bool(record), condition.text()) {
            (Ok(true), _) => None,
            (Ok(false), text) => Some(format!("CONTAINER_0051 - The record does not meet the precondition {text}")),
            (Err(error), text) => {
                Some(format!("CONTAINER_0052 - The precondition {text} cannot be evaluated: {error}"))
            }
        })
    }
}
