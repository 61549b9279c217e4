//! Log Parser.

use millrace_record::format::ReadLayout;
use millrace_record::{Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use super::{Codes, FieldReader, Fields};
use crate::formats::log::LogForm;

/// Turns the log entry in a field into fields.
///
/// The record is an error if the field is missing (LOGP_00), null (LOGP_01) or does not match (LOGP_03).
#[derive(Form)]
pub struct LogParser {
    #[setting(flatten, tab = "Parse")]
    fields: Fields,
    #[setting(flatten)]
    log: LogForm,
    /// In characters. A longer line is an error.
    #[setting(label = "Max line length", default = 1_000_000, min = 1, advanced)]
    max_record_length: usize,
    /// Parses as Data Collector does: cuts a long line short, and drops any text round the entry and all entries after
    /// the first. Otherwise these are errors.
    #[setting(advanced)]
    lenient: bool,
}

impl StageType for LogParser {
    const ABOUT: About = About {
        stage_type: "log_parser",
        label: "Log Parser",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuScrollText,
        streamsets: &["com_streamsets_pipeline_stage_processor_logparser_LogParserDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Name the parts of a line with grok",
            settings: "
log_format: grok
grok_patterns: ['%{IP:client} %{WORD:verb} took %{INT:ms:int}ms']",
            input: r#"{"text": "192.0.2.7 GET took 48ms"}"#,
            outputs: &[r#"{"client": "192.0.2.7", "verb": "GET", "ms": 48}"#],
        },
        Example {
            title: "Read a Log4j line into one field",
            settings: "
target: /entry
log_format: log4j
log4j_layout: '%d{HH:mm:ss} %-5p %m%n'",
            input: r#"{"text": "09:41:07 WARN  cart is stale"}"#,
            outputs: &[
                r#"{"text": "09:41:07 WARN  cart is stale", "entry": {"timestamp": "09:41:07", "severity": "WARN", "message": "cart is stale"}}"#,
            ],
        },
    ];

    fn translate(from: &mut Translation) {
        from.under(&["logParserServiceConfig."], |from| {
            Fields::translate(from);
            LogForm::translate(from);
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let codes = Codes { missing: "LOGP_00", null: "LOGP_01", unparsed: "LOGP_03", unplaced: "LOGP_02" };
        let layout = ReadLayout::Log(self.log.layout(self.lenient)?);
        let reader = FieldReader::new(self.fields, codes, layout, self.max_record_length, self.lenient);
        Ok(Logic::Processor(Box::new(Parser(reader))))
    }
}

struct Parser(FieldReader);

impl Transform for Parser {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut entries = self.0.read(record, 2)?.into_iter();
        let entry = entries.next().ok_or_else(|| self.0.unparsed("It is blank."))?;
        if entries.next().is_some() && !self.0.options.lenient {
            return Err(self.0.unparsed("It holds more than one entry. Split it into lines first."));
        }
        self.0.place(record, entry)
    }
}
