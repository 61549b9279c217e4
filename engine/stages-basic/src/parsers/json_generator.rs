//! JSON Generator.

use std::mem;
use std::sync::Arc;

use millrace_record::format::{Charset, JsonLayout, WriteLayout, WriteOptions, Writer};
use millrace_record::{FieldPath, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

/// Turns a map or a list into JSON text.
///
/// Dates become epoch milliseconds, and bytes base64. The record is an error if the field is missing (JSON_00), null
/// (JSON_01) or neither a map nor a list (JSON_02).
#[derive(Form)]
pub struct JsonGenerator {
    /// The map or list to write. `/` is the whole record.
    #[setting(tab = "Generate", label = "Field to write", default = "/")]
    field: FieldPath,
    /// Where the text goes.
    #[setting(label = "Target field", default = "/json")]
    target: FieldPath,
}

impl StageType for JsonGenerator {
    const ABOUT: About = About {
        stage_type: "json_generator",
        label: "JSON Generator",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuBrackets,
        streamsets: &["com_streamsets_pipeline_stage_processor_jsongenerator_JsonGeneratorDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Fit a list into one column",
        settings: "
field: /tags
target: /tags",
        input: r#"{"id": 7, "tags": ["new", "gift"]}"#,
        outputs: &[r#"{"id": 7, "tags": "[\"new\",\"gift\"]"}"#],
    }];

    fn translate(from: &mut Translation) {
        from.text("field", "fieldPathToSerialize", "");
        from.text("target", "outputFieldPath", "");
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let layout = WriteLayout::Json(JsonLayout::Sequence);
        let options = Arc::new(WriteOptions { layout, charset: Charset::Utf8, lenient: false });
        Ok(Logic::Processor(Box::new(Generator { settings: self, options })))
    }
}

struct Generator {
    settings: JsonGenerator,
    options: Arc<WriteOptions>,
}

impl Transform for Generator {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let JsonGenerator { field, target } = &self.settings;
        let value = match record.get_mut(field) {
            None => return Err(RecordError::new("JSON_00", format!("The record has no {field} to write."))),
            Some(Value::Null(_)) => return Err(RecordError::new("JSON_01", format!("{field} is null."))),
            Some(value) if value.value_type().is_container() => value,
            Some(other) => {
                let message = format!("{field} is a {}. Choose a map or a list.", other.value_type());
                return Err(RecordError::new("JSON_02", message));
            }
        };
        // The value is lent to a record of its own rather than copied.
        let (alone, mut bytes) = (Record::new(mem::replace(value, Value::NULL)), Vec::new());
        let written = Writer::new(self.options.clone()).write(&alone, &mut bytes);
        *value = alone.value;
        written.map_err(|error| RecordError::new("JSON_03", error.message))?;
        let text = String::from_utf8_lossy(bytes.trim_ascii_end());
        record
            .set(target, text.as_ref().into())
            .map(drop)
            .map_err(|error| RecordError::new("JSON_03", error.to_string()))
    }
}
