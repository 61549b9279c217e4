//! Base64 Field Encoder and Base64 Field Decoder.

use millrace_record::{FieldPath, Record, RecordError, Type, Value, java};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

/// Encodes a field in base64.
///
/// A record without the field passes unchanged, and a null stays null. A field that is neither bytes nor text makes the
/// record an error (CMN_0100).
#[derive(Form)]
pub struct Base64Encoder {
    #[setting(flatten)]
    fields: Fields,
    /// Writes `-` and `_` for `+` and `/`, and no padding.
    #[setting(label = "URL safe")]
    url_safe: bool,
}

/// Decodes a field from base64.
///
/// It takes the standard and the URL-safe alphabet, with or without padding and line breaks. Anything else makes the
/// record an error (DATA_FORMAT_302). A record without the field passes unchanged, and a null stays null.
#[derive(Form)]
pub struct Base64Decoder {
    #[setting(flatten)]
    fields: Fields,
    /// Drops whatever follows the first `=`, and a last digit that makes no byte, as Data Collector does.
    #[setting(advanced)]
    lenient: bool,
}

#[derive(Form)]
struct Fields {
    /// The path of the field to read.
    #[setting(tab = "Base64", example = "/payload")]
    field: FieldPath,
    /// Where to put the result. Blank replaces the field.
    #[setting(example = "/result")]
    target: Option<FieldPath>,
    /// Text is UTF-8. Decode to bytes where the data is not text.
    #[setting(default = "text")]
    result_type: ResultType,
    /// Takes a STRING as its UTF-8 bytes. Otherwise only a BYTE_ARRAY is taken, as in Data Collector.
    #[setting(default = true, advanced)]
    accept_text: bool,
}

#[derive(Clone, Copy, Choice)]
enum ResultType {
    Text,
    Bytes,
}

impl StageType for Base64Encoder {
    const ABOUT: About = About {
        stage_type: "base64_encoder",
        label: "Base64 Field Encoder",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuBinary,
        streamsets: &["com_streamsets_pipeline_stage_processor_base64_Base64EncodingDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add an encoded copy of a note",
        settings: "
field: /note
target: /encoded",
        input: r#"{"note": "Tea at five?"}"#,
        outputs: &[r#"{"note": "Tea at five?", "encoded": "VGVhIGF0IGZpdmU/"}"#],
    }];

    fn translate(from: &mut Translation) {
        Fields::translate(from);
        from.flag("url_safe", "urlSafe", false);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for Base64Encoder {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        self.fields.convert(record, |bytes| Some(java::encode_base64(bytes, self.url_safe).into_bytes()))
    }
}

impl StageType for Base64Decoder {
    const ABOUT: About = About {
        stage_type: "base64_decoder",
        label: "Base64 Field Decoder",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuLetterText,
        streamsets: &["com_streamsets_pipeline_stage_processor_base64_Base64DecodingDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Decode a note in place",
        settings: "
field: /note",
        input: r#"{"note": "VGVhIGF0IGZpdmU/"}"#,
        outputs: &[r#"{"note": "Tea at five?"}"#],
    }];

    fn translate(from: &mut Translation) {
        Fields::translate(from);
        from.set("lenient", true);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for Base64Decoder {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "+/-_= \t\r\n".contains(c);
        self.fields.convert(record, |bytes| {
            let text = str::from_utf8(bytes).ok().filter(|text| text.chars().all(is_allowed))?;
            java::decode_base64(text, self.lenient)
        })
    }
}

impl Fields {
    fn translate(from: &mut Translation) {
        from.text("field", "originFieldPath", "");
        from.text("target", "resultFieldPath", "");
        from.set("result_type", "bytes");
        from.set("accept_text", false);
    }

    /// `convert` gives nothing for input that is not base64.
    fn convert(&self, record: &mut Record, convert: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Result<(), RecordError> {
        let field = &self.field;
        let bytes = match record.get(field) {
            None => return Ok(()),
            Some(Value::ByteArray(bytes)) => Some(bytes.as_slice()),
            Some(Value::String(text)) if self.accept_text => Some(text.as_bytes()),
            Some(Value::Null(of)) if self.accept_text || *of == Type::ByteArray => None,
            Some(other) => {
                let message = format!("{field} is {}. Convert it to BYTE_ARRAY first.", other.value_type());
                return Err(RecordError::new("CMN_0100", message));
            }
        };
        let malformed = |fault| RecordError::new("DATA_FORMAT_302", format!("{field} {fault}."));
        let converted = bytes.map(|bytes| convert(bytes).ok_or_else(|| malformed("is not base64"))).transpose()?;
        let result = match self.result_type {
            ResultType::Bytes => converted.map_or(Value::Null(Type::ByteArray), Value::ByteArray),
            ResultType::Text => {
                let text = converted.map(String::from_utf8).transpose();
                text.map_err(|_| malformed("does not decode to UTF-8 text. Set the result type to bytes"))?.into()
            }
        };
        let set = record.set(self.target.as_ref().unwrap_or(field), result);
        set.map(drop).map_err(|error| RecordError::new("CMN_0100", format!("{error}.")))
    }
}
