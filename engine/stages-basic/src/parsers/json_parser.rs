//! JSON Parser.

use millrace_record::format::{JsonLayout, ReadLayout};
use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use super::{Codes, FieldReader, Fields};

/// Turns the JSON text in a field into fields.
///
/// The record is an error if the field is missing (JSONP_00), null (JSONP_01) or not JSON (JSONP_03).
#[derive(Form)]
pub struct JsonParser {
    #[setting(flatten, tab = "Parse")]
    fields: Fields,
    /// Parses as Data Collector does: drops whatever follows the first value, and passes on a record whose text is
    /// blank. Otherwise both are errors.
    #[setting(advanced)]
    lenient: bool,
}

impl StageType for JsonParser {
    const ABOUT: About = About {
        stage_type: "json_parser",
        label: "JSON Parser",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuBraces,
        streamsets: &["com_streamsets_pipeline_stage_processor_jsonparser_JsonParserDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Open a payload where it is",
        settings: "
field: /payload
target: /payload",
        input: r#"{"id": 7, "payload": "{\"sizes\": [1, 2.5]}"}"#,
        outputs: &[r#"{"id": 7, "payload": {"sizes": [1, 2.5]}}"#],
    }];

    fn translate(from: &mut Translation) {
        Fields::translate(from);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let codes = Codes { missing: "JSONP_00", null: "JSONP_01", unparsed: "JSONP_03", unplaced: "JSONP_03" };
        let layout = ReadLayout::Json(JsonLayout::Sequence);
        Ok(Logic::Processor(Box::new(Parser(FieldReader::new(self.fields, codes, layout, usize::MAX, self.lenient)))))
    }
}

struct Parser(FieldReader);

impl Transform for Parser {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let lenient = self.0.options.lenient;
        let mut values = self.0.read(record, if lenient { 1 } else { 2 })?.into_iter();
        match (values.next(), values.next()) {
            (Some(value), None) => self.0.place(record, value),
            (None, _) if lenient => Ok(()),
            (None, _) => Err(self.0.unparsed("It is blank.")),
            _ => Err(self.0.unparsed("It holds more than one JSON value. Put them in an array.")),
        }
    }
}
