//! Turns a record into its lines of a bulk request.

use jiff::tz::TimeZone;
use millrace_record::expression::{Context, Expression};
use millrace_record::format::json_text;
use millrace_record::{CompactString, Record, RecordError, Value};
use millrace_stage::{Choice, json};

const OPERATION_ATTRIBUTE: &str = "sdc.operation.type";
const MAX_ID_BYTES: usize = 512;
/// The cluster tries this often when two updates of a document meet.
const UPDATE_RETRIES: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Operation {
    #[choice(label = "Index: create or replace")]
    Index,
    Create,
    Update,
    #[choice(label = "Merge: update or create")]
    Merge,
    Delete,
}

#[derive(Debug, Clone, Copy, Choice)]
pub enum Unknown {
    #[choice(label = "Send to error")]
    Error,
    Discard,
    #[choice(label = "Use the stage's operation")]
    UseDefault,
}

pub struct Actions {
    pub index: Expression,
    pub id: Option<Expression>,
    pub routing: Option<Expression>,
    pub operation: Operation,
    pub unknown_operation: Unknown,
    pub time_basis: Option<Expression>,
    pub zone: TimeZone,
}

pub struct Action {
    pub lines: String,
    /// The index and the ID, if there is one.
    pub document: Option<(CompactString, CompactString)>,
}

impl Operation {
    pub fn needs_id(self) -> bool {
        !matches!(self, Self::Index | Self::Create)
    }
}

impl Actions {
    /// `None` if the record is to be discarded.
    pub fn of(&self, record: &Record, now: i64) -> Result<Option<Action>, RecordError> {
        let Some(operation) = self.operation_of(record)? else { return Ok(None) };
        let time = self.time_basis.as_ref().map_or(Ok(now), |basis| time_of(record, basis))?;
        let text = |template: Option<&Expression>, code, what| {
            let text = template.map(|template| template.text_in(Context::record(record).at(time, &self.zone)));
            let failed = |error| RecordError::new(code, format!("The {what} cannot be worked out: {error}."));
            Ok::<_, RecordError>(text.transpose().map_err(failed)?.filter(|text| !text.is_empty()))
        };
        let index = text(Some(&self.index), "ELASTICSEARCH_01", "index")?
            .ok_or_else(|| RecordError::new("ELASTICSEARCH_01", "The record gives an index without a name."))?;
        let id = text(self.id.as_ref(), "ELASTICSEARCH_05", "document ID")?;
        // The cluster would refuse the whole request for either.
        if id.is_none() && operation.needs_id() {
            return Err(RecordError::new("ELASTICSEARCH_19", "The record's operation needs a document ID."));
        }
        if id.as_ref().is_some_and(|id| id.len() > MAX_ID_BYTES) {
            return Err(RecordError::new(
                "ELASTICSEARCH_05",
                format!("The document ID has over {MAX_ID_BYTES} bytes."),
            ));
        }
        let mut target = json!({"_index": index.as_str()});
        for (name, value) in [("_id", &id), ("routing", &text(self.routing.as_ref(), "ELASTICSEARCH_30", "routing")?)] {
            if let Some(value) = value {
                target[name] = value.as_str().into();
            }
        }
        let lines = match operation {
            Operation::Index => format!("{{\"index\":{target}}}\n{}\n", source(record)?),
            Operation::Create => format!("{{\"create\":{target}}}\n{}\n", source(record)?),
            Operation::Delete => format!("{{\"delete\":{target}}}\n"),
            Operation::Update | Operation::Merge => {
                target["retry_on_conflict"] = UPDATE_RETRIES.into();
                let (creates, source) = (operation == Operation::Merge, source(record)?);
                format!("{{\"update\":{target}}}\n{{\"doc_as_upsert\":{creates},\"doc\":{source}}}\n")
            }
        };
        Ok(Some(Action { lines, document: id.map(|id| (index, id)) }))
    }

    fn operation_of(&self, record: &Record) -> Result<Option<Operation>, RecordError> {
        let code = record.header.attribute(OPERATION_ATTRIBUTE).unwrap_or_default();
        Ok(Some(match (code.trim(), self.unknown_operation) {
            ("1", _) => Operation::Create,
            ("2", _) => Operation::Delete,
            ("3", _) => Operation::Update,
            ("4", _) => Operation::Index,
            ("8", _) => Operation::Merge,
            ("", _) | (_, Unknown::UseDefault) => self.operation,
            (_, Unknown::Discard) => return Ok(None),
            (_, Unknown::Error) => {
                let message = format!("{OPERATION_ATTRIBUTE} is `{code}`, but must be 1, 2, 3, 4 or 8.");
                return Err(RecordError::new("ELASTICSEARCH_13", message));
            }
        }))
    }
}

fn source(record: &Record) -> Result<String, RecordError> {
    let refuse = |message: String| RecordError::new("ELASTICSEARCH_15", message);
    if record.value.as_map().is_none() {
        return Err(refuse(format!("A document is a map, but the record is a {}.", record.value.value_type())));
    }
    json_text(&record.value).map_err(|error| refuse(error.message))
}

fn time_of(record: &Record, basis: &Expression) -> Result<i64, RecordError> {
    let unusable =
        |cause: String| RecordError::new("ELASTICSEARCH_18", format!("The time basis gives no date: {cause}."));
    match basis.evaluate(record).map_err(|error| unusable(error.to_string()))? {
        Value::Date(millis) | Value::DateTime(millis) => Ok(millis),
        Value::ZonedDateTime(zoned) => Ok(zoned.timestamp().as_millisecond()),
        Value::Null(_) => Err(unusable("it is null".to_owned())),
        other => Err(unusable(format!("it is a {}. Convert the field to DATETIME first", other.value_type()))),
    }
}
