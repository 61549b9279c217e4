//! XML Parser.

use millrace_record::format::{ReadLayout, ReadXml};
use millrace_record::{FieldPath, Record, RecordError, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Output, Processor, Role, SettingError, StageType};

use super::{Codes, FieldReader, Fields, MAX_GROWTH, too_much};
use crate::formats::xml::ReadXmlForm;

const CODE: &str = "XMLP_01";

/// Turns the XML in a field into fields.
///
/// An element becomes a map, with its text under `value`, each attribute under `attr|name`, and a list for each name
/// among its children. The record is an error (XMLP_01) if the field is missing, null or not XML.
#[derive(Form)]
pub struct XmlParser {
    #[setting(flatten, tab = "Parse")]
    fields: Fields,
    #[setting(flatten)]
    xml: ReadXmlForm,
    /// What to do with the elements that the record element picks.
    #[setting(default = "split")]
    matches: Matches,
    /// Parses as Data Collector does: drops a record that lacks the field and text that stands beside elements, and
    /// reports no error when no element matches.
    #[setting(advanced)]
    lenient: bool,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Matches {
    #[choice(label = "Make a record for each")]
    Split,
    #[choice(label = "Put them in a list")]
    List,
    #[choice(label = "Keep only the first")]
    First,
}

impl StageType for XmlParser {
    const ABOUT: About = About {
        stage_type: "xml_parser",
        label: "XML Parser",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuCodeXml,
        streamsets: &["com_streamsets_pipeline_stage_processor_xmlparser_XmlParserDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Make a record for each item",
        settings: "
target: /text
record_element: jar",
        input: r#"{"id": 7, "text": "<shelf><jar ml='250'>fig</jar><jar>plum</jar></shelf>"}"#,
        outputs: &[r#"
{"id": 7, "text": {"attr|ml": "250", "value": "fig"}}
{"id": 7, "text": {"value": "plum"}}"#],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["configs."], |from| {
            Fields::translate(from);
            ReadXmlForm::translate(from);
            let pairs = [("FIRST_ONLY", "first"), ("ALL_AS_LIST", "list"), ("SPLIT_INTO_MULTIPLE_RECORDS", "split")];
            from.choice("matches", "multipleValuesBehavior", "FIRST_ONLY", &pairs);
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let layout = ReadXml { one_document: true, ..self.xml.layout()? };
        let most = if self.matches == Matches::First && !layout.records.is_root() { 1 } else { usize::MAX };
        let codes = Codes { missing: CODE, null: CODE, unparsed: CODE, unplaced: CODE };
        let reader = FieldReader::new(self.fields, codes, ReadLayout::Xml(layout), usize::MAX, self.lenient);
        Ok(Logic::Processor(Box::new(Parser { reader, matches: self.matches, most })))
    }
}

struct Parser {
    reader: FieldReader,
    matches: Matches,
    most: usize,
}

impl Processor for Parser {
    fn process(&self, record: Record, output: &mut Output) {
        if self.reader.options.lenient && record.get(&self.reader.fields.field).is_none() {
            return;
        }
        match self.parse(&record) {
            Ok(records) => records.into_iter().for_each(|record| output.emit(record)),
            Err(error) => output.reject(record, error),
        }
    }
}

impl Parser {
    fn parse(&self, record: &Record) -> Result<Vec<Record>, RecordError> {
        let mut parts = self.reader.read(record, self.most)?;
        match self.matches {
            Matches::Split if parts.is_empty() && !self.reader.options.lenient => {
                return Err(self.reader.unparsed("No element matches, so the record would be lost."));
            }
            Matches::Split => {}
            Matches::First if parts.is_empty() => parts.push(Record::new(Value::NULL)),
            Matches::First => parts.truncate(1),
            Matches::List => {
                let mut list = Record::new(Value::List(Vec::new()));
                for (at, part) in parts.drain(..).enumerate() {
                    let item = FieldPath::default().child(Step::Index(at));
                    list.graft(&item, part).map_err(|error| RecordError::new(CODE, error.to_string()))?;
                }
                parts.push(list);
            }
        }
        // What the target held, often the XML itself, is not copied into each record.
        let mut shared = record.clone();
        self.reader.place(&mut shared, Record::new(Value::NULL))?;
        if shared.approximate_size().saturating_mul(parts.len()) > MAX_GROWTH {
            return Err(too_much(CODE));
        }
        let join = |part| {
            let mut record = shared.clone();
            self.reader.place(&mut record, part).map(|()| record)
        };
        parts.into_iter().map(join).collect()
    }
}
