//! Processors that turn the text in a field into fields, or back.

mod data_generator;
mod data_parser;
mod json_generator;
mod json_parser;
mod log_parser;
mod schema_generator;
mod xml_flattener;
mod xml_parser;

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

pub use data_generator::DataGenerator;
pub use data_parser::DataParser;
use jiff::tz::TimeZone;
pub use json_generator::JsonGenerator;
pub use json_parser::JsonParser;
pub use log_parser::LogParser;
use millrace_record::format::{Charset, ReadLayout, ReadOptions, Reader};
use millrace_record::java::value_text;
use millrace_record::{FieldPath, Record, RecordError, Source, Value};
use millrace_stage::Form;
use millrace_stage::streamsets::Translation;
pub use schema_generator::SchemaGenerator;
pub use xml_flattener::XmlFlattener;
pub use xml_parser::XmlParser;

/// How many bytes of records one record may become.
const MAX_GROWTH: usize = 256 << 20;

/// Where a parser finds its text, and where it puts what it makes.
#[derive(Form)]
struct Fields {
    /// The field that holds the text.
    #[setting(label = "Field to parse", default = "/text")]
    field: FieldPath,
    /// Where the result goes. `/` replaces the whole record.
    #[setting(label = "Target field", default = "/")]
    target: FieldPath,
    /// Drops ASCII control characters other than tabs and line ends before parsing.
    #[setting(advanced)]
    remove_control_characters: bool,
}

impl Fields {
    fn translate(from: &mut Translation) {
        from.text("field", "fieldPathToParse", "/text");
        from.text("target", "parsedFieldPath", "/");
        from.flag("remove_control_characters", "removeCtrlChars", false);
        from.set("lenient", true);
    }
}

/// The code for each way in which a record can fail.
struct Codes {
    missing: &'static str,
    null: &'static str,
    unparsed: &'static str,
    unplaced: &'static str,
}

/// Reads one field with a data format.
struct FieldReader {
    fields: Fields,
    codes: Codes,
    options: Arc<ReadOptions>,
    source: Arc<Source>,
}

impl FieldReader {
    fn new(fields: Fields, codes: Codes, layout: ReadLayout, max_record_length: usize, lenient: bool) -> Self {
        let options = Arc::new(ReadOptions { layout, charset: Charset::Utf8, max_record_length, lenient });
        Self { fields, codes, options, source: Arc::default() }
    }

    /// Up to `most` of the records in the field.
    fn read(&self, record: &Record, most: usize) -> Result<Vec<Record>, RecordError> {
        let field = &self.fields.field;
        let mut bytes: Cow<[u8]> = match record.get(field) {
            None => return Err(RecordError::new(self.codes.missing, format!("The record has no {field} to parse."))),
            Some(Value::Null(_)) => return Err(RecordError::new(self.codes.null, format!("{field} is null."))),
            Some(Value::String(text)) => text.as_bytes().into(),
            Some(Value::ByteArray(bytes)) => bytes.into(),
            Some(other @ (Value::Map(_) | Value::ListMap(_) | Value::List(_) | Value::FileRef(_))) => {
                return Err(self.unparsed(format!("It is a {}, not text.", other.value_type())));
            }
            Some(other) => value_text(other, &TimeZone::UTC).as_bytes().to_vec().into(),
        };
        if self.fields.remove_control_characters {
            bytes.to_mut().retain(|byte| !byte.is_ascii_control() || matches!(byte, b'\t' | b'\n' | b'\r'));
        }
        let reader = Reader::new(&*bytes, self.options.clone(), self.source.clone());
        reader.take(most).map(|item| item.map_err(|bad| self.unparsed(bad.error.message))).collect()
    }

    fn unparsed(&self, reason: impl Display) -> RecordError {
        RecordError::new(self.codes.unparsed, format!("{} cannot be parsed. {reason}", self.fields.field))
    }

    fn place(&self, record: &mut Record, parsed: Record) -> Result<(), RecordError> {
        record
            .graft(&self.fields.target, parsed)
            .map_err(|error| RecordError::new(self.codes.unplaced, error.to_string()))
    }
}

fn too_much(code: &'static str) -> RecordError {
    let message = "The record would become over 256 MiB of records. Read the XML with an origin, which streams it.";
    RecordError::new(code, message)
}
