//! Data Parser.

use std::fs::File;
use std::io::Cursor;
use std::sync::Arc;

use millrace_record::{FieldPath, Record, RecordError, Source, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Output, Processor, Role, SettingError, StageType};

use super::MAX_GROWTH;
use crate::formats::{Opener, ReadFormat, Records};

/// Parses a field that holds data in any format.
///
/// The field may be text, bytes or a whole file. A record whose field holds no data passes unchanged, and one whose
/// field cannot be parsed is an error.
#[derive(Form)]
pub struct DataParser {
    /// The field that holds the data.
    #[setting(tab = "Parser", label = "Field to parse", default = "/text")]
    field: FieldPath,
    /// Where the result goes. `/` replaces the whole record.
    #[setting(label = "Target field", default = "/")]
    target: FieldPath,
    /// What to do when the data holds several records.
    #[setting(label = "Multiple values", default = "split")]
    multiple: Multiple,
    #[setting(flatten, default_of = ("format", "json"))]
    format: ReadFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Multiple {
    #[choice(label = "Make a record for each")]
    Split,
    #[choice(label = "Put them all in a list")]
    List,
    #[choice(label = "Keep only the first")]
    First,
}

impl StageType for DataParser {
    const ABOUT: About = About {
        stage_type: "data_parser",
        label: "Data Parser",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuFileInput,
        streamsets: &["com_streamsets_pipeline_stage_processor_parser_DataParserDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make a record of each row of the CSV in a field",
        settings: "field: /body\ntarget: /body\nformat: delimited",
        input: r#"{"shop": 7, "body": "sku,count\nA1,2\nB2,5\n"}"#,
        outputs: &[r#"
{"shop": 7, "body": {"sku": "A1", "count": "2"}}
{"shop": 7, "body": {"sku": "B2", "count": "5"}}"#],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["configs."], |from| {
            from.text("field", "fieldPathToParse", "");
            from.text("target", "parsedFieldPath", "");
            let ways = [("FIRST_ONLY", "first"), ("ALL_AS_LIST", "list"), ("SPLIT_INTO_MULTIPLE_RECORDS", "split")];
            from.choice("multiple", "multipleValuesBehavior", "FIRST_ONLY", &ways);
        });
        ReadFormat::translate(from, &["configs.", "configs.dataFormatConfig."]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let Self { field, target, multiple, format } = self;
        let of_bytes = format.opener(context)?;
        let of_text = of_bytes.for_utf8();
        Ok(Logic::Processor(Box::new(Parser { field, target, multiple, of_bytes, of_text, source: Arc::default() })))
    }
}

struct Parser {
    field: FieldPath,
    target: FieldPath,
    multiple: Multiple,
    of_bytes: Opener,
    of_text: Opener,
    source: Arc<Source>,
}

impl Processor for Parser {
    fn process(&self, record: Record, output: &mut Output) {
        match self.parse(&record) {
            Ok(records) if records.is_empty() => output.emit(record),
            Ok(records) => records.into_iter().for_each(|record| output.emit(record)),
            Err(error) => output.reject(record, error),
        }
    }
}

impl Parser {
    fn parse(&self, record: &Record) -> Result<Vec<Record>, RecordError> {
        let failed =
            |cause: String| RecordError::new("DATAPARSER_01", format!("{} cannot be parsed. {cause}", self.field));
        let each = if self.multiple == Multiple::Split { record.approximate_size() } else { 0 };
        let (mut parsed, mut size) = (Vec::new(), 0);
        for item in self.open(record)? {
            let item = item.map_err(|bad| failed(bad.error.message))?;
            if self.multiple != Multiple::First || parsed.is_empty() {
                size += each + item.approximate_size();
                parsed.push(item);
            }
            if size > MAX_GROWTH {
                let most = MAX_GROWTH >> 20;
                return Err(failed(format!(
                    "It would become over {most} MiB of records. Read it with an origin instead."
                )));
            }
        }
        let unplaced = |error| failed(format!("The result cannot be put in {}: {error}", self.target));
        if self.multiple != Multiple::List || parsed.is_empty() {
            let place = |item| {
                let mut record = record.clone();
                record.graft(&self.target, item).map(|()| record).map_err(unplaced)
            };
            return parsed.into_iter().map(place).collect();
        }
        let mut record = record.clone();
        record.set(&self.target, Value::List(Vec::new())).map_err(unplaced)?;
        for (at, item) in parsed.into_iter().enumerate() {
            record.graft(&self.target.child(Step::Index(at)), item).map_err(unplaced)?;
        }
        Ok(vec![record])
    }

    fn open(&self, record: &Record) -> Result<Records, RecordError> {
        let (field, source) = (&self.field, self.source.clone());
        let refuse = |code, problem: String| RecordError::new(code, format!("{field} {problem}."));
        match record.get(field) {
            Some(Value::String(text)) => Ok(self.of_text.open(Cursor::new(text.to_string()), None, source)),
            Some(Value::ByteArray(bytes)) => Ok(self.of_bytes.open(Cursor::new(bytes.clone()), None, source)),
            Some(Value::FileRef(path)) => {
                let file =
                    File::open(path).map_err(|error| refuse("DATAPARSER_04", format!("cannot be read: {error}")))?;
                Ok(self.of_bytes.open(file, Some(path), source))
            }
            Some(Value::Null(_)) => Err(refuse("DATAPARSER_02", "is null".to_owned())),
            Some(other) => {
                Err(refuse("DATAPARSER_02", format!("is a {}, not text, bytes or a file", other.value_type())))
            }
            None => Err(refuse("DATAPARSER_05", "is not in the record".to_owned())),
        }
    }
}
