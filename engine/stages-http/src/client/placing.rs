//! Where the HTTP Client processor puts what it was answered.

use millrace_record::{FieldPath, Map, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, Output};

use super::STATUS;
use super::caller::Answer;
use crate::message;

#[derive(Form)]
pub struct Placing {
    /// Where the result goes.
    #[setting(default = "/response")]
    output_field: FieldPath,
    /// What to do with several results. With paging, the first is the first page's list, and no more are fetched.
    #[setting(default = "first")]
    multiple_results: Multiple,
    /// What to do with a record for which there is no result.
    #[setting(default = "pass")]
    no_result: Missing,
    /// Where the response's headers go. Unless that is nowhere, the attribute `HTTP-Status` is set too.
    #[setting(default = "attributes")]
    response_headers: HeaderPlace,
    /// Starts the name of each header's attribute.
    #[setting(when(response_headers = "attributes"))]
    header_prefix: String,
    /// Gets a map of the headers. The record must not have it yet.
    #[setting(default = "/headers", when(response_headers = "field"))]
    headers_field: FieldPath,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Multiple {
    #[choice(label = "Take the first")]
    First,
    #[choice(label = "Take all, as a list")]
    List,
    #[choice(label = "Make a record of each")]
    Split,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Missing {
    #[choice(label = "Pass it on")]
    Pass,
    #[choice(label = "Treat it as an error")]
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum HeaderPlace {
    Attributes,
    #[choice(label = "A field")]
    Field,
    Nowhere,
}

impl Placing {
    pub fn takes_first(&self) -> bool {
        self.multiple_results == Multiple::First
    }

    /// About how many bytes placing these results adds to the batch.
    pub fn growth(&self, record: &Record, results: &[Value]) -> usize {
        let each = if self.multiple_results == Multiple::Split { record.approximate_size() } else { 0 };
        let used = results.iter().take(if self.takes_first() { 1 } else { usize::MAX });
        used.map(|result| result.approximate_size() + each).sum()
    }

    pub fn place(&self, mut record: Record, mut results: Vec<Value>, answer: &Answer, output: &mut Output) {
        if results.is_empty() && self.no_result == Missing::Error {
            return output
                .reject(record, RecordError::new("HTTP_68", format!("The answer, {}, has no result.", answer.status)));
        }
        if let Err(error) = self.place_headers(&mut record, answer) {
            return output.reject(record, error);
        }
        match self.multiple_results {
            Multiple::First => results.truncate(1),
            Multiple::List if !results.is_empty() => results = vec![results.into()],
            Multiple::List | Multiple::Split => {}
        }
        let Some(last) = results.pop() else { return output.emit(record) };
        let mut emit = |mut record: Record, result| match put(&mut record, &self.output_field, result) {
            Ok(()) => output.emit(record),
            Err(error) => output.reject(record, error),
        };
        results.into_iter().for_each(|result| emit(record.clone(), result));
        emit(record, last);
    }

    fn place_headers(&self, record: &mut Record, answer: &Answer) -> Result<(), RecordError> {
        let headers = message::attributes(&answer.headers).into_iter();
        match self.response_headers {
            HeaderPlace::Nowhere => return Ok(()),
            HeaderPlace::Attributes => {
                headers.for_each(|(name, value)| {
                    record.header.set_attribute(&format!("{}{name}", self.header_prefix), value)
                });
            }
            HeaderPlace::Field if record.get(&self.headers_field).is_some() => {
                return Err(RecordError::new(
                    "HTTP_11",
                    format!("The record has a field {} already.", self.headers_field),
                ));
            }
            HeaderPlace::Field => {
                let fields: Map = headers.map(|(name, value)| (name, value.into())).collect();
                put(record, &self.headers_field, fields.into())?;
            }
        }
        record.header.set_attribute(STATUS, answer.status.as_str());
        Ok(())
    }

    pub fn translate(from: &mut Translation) {
        from.text("output_field", "outputField", "");
        let several = [("FIRST_ONLY", "first"), ("ALL_AS_LIST", "list"), ("SPLIT_INTO_MULTIPLE_RECORDS", "split")];
        from.choice("multiple_results", "multipleValuesBehavior", "FIRST_ONLY", &several);
        let none = [("PASS_RECORD_ON", "pass"), ("SEND_TO_ERROR", "error")];
        from.choice("no_result", "missingValuesBehavior", "PASS_RECORD_ON", &none);
        let places = [("HEADER", "attributes"), ("FIELD", "field"), ("NONE", "nowhere")];
        from.choice("response_headers", "headerOutputLocation", "HEADER", &places);
        from.text("header_prefix", "headerAttributePrefix", "");
        from.text("headers_field", "headerOutputField", "");
    }
}

fn put(record: &mut Record, field: &FieldPath, value: Value) -> Result<(), RecordError> {
    record.put(field, value).map_err(|error| RecordError::new("HTTP_61", format!("{field} cannot be set: {error}")))
}
