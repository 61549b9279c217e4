//! Data Generator.

use millrace_record::{FieldPath, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use crate::formats::{Maker, WriteFormat};

/// Writes each record into one of its fields, in any format.
///
/// The field gets all that a file would hold if this were its only record, such as a header or a schema.
#[derive(Form)]
pub struct DataGenerator {
    /// Where the result goes. `/` replaces the whole record.
    #[setting(tab = "Generator", label = "Target field", default = "/")]
    target: FieldPath,
    /// Text suits only the formats that are text, in UTF-8.
    #[setting(label = "Output type", default = "byte_array")]
    output: OutputType,
    #[setting(flatten)]
    format: WriteFormat,
}

#[derive(Debug, Clone, Copy, Choice)]
enum OutputType {
    #[choice(label = "Bytes")]
    ByteArray,
    #[choice(label = "Text")]
    String,
}

impl StageType for DataGenerator {
    const ABOUT: About = About {
        stage_type: "data_generator",
        label: "Data Generator",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuFileOutput,
        streamsets: &["com_streamsets_pipeline_stage_processor_generator_DataGeneratorDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep a record's CSV beside its fields",
        settings: "target: /csv\noutput: string\nformat: delimited",
        input: r#"{"sku": "A1", "count": 2}"#,
        outputs: &[r#"{"sku": "A1", "count": 2, "csv": "sku,count\r\nA1,2\r\n"}"#],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            from.text("target", "targetField", "/");
            from.same_choice("output", "outputType", "BYTE_ARRAY");
        });
        WriteFormat::translate(from, &[]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let Self { target, output, format } = self;
        Ok(Logic::Processor(Box::new(Generator { target, output, maker: format.maker(context)? })))
    }
}

struct Generator {
    target: FieldPath,
    output: OutputType,
    maker: Maker,
}

impl Transform for Generator {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let failed = |message: String| RecordError::new("GENERATOR_001", message);
        let bytes = self.maker.lone(record).map_err(|error| failed(error.to_string()))?;
        let value = match self.output {
            OutputType::ByteArray => Value::ByteArray(bytes),
            OutputType::String => String::from_utf8(bytes)
                .map_err(|_| failed("The result is not UTF-8 text. Choose Bytes as the output type.".to_owned()))?
                .into(),
        };
        record.set(&self.target, value).map(drop).map_err(|error| failed(error.to_string()))
    }
}
