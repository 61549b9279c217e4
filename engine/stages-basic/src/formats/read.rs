//! The Data Format tab of a stage that reads.

use std::sync::Arc;

use millrace_formats_binary as binary;
use millrace_record::format::{Charset, HeaderLine, ReadDelimited, ReadLayout, ReadOptions, ReadText};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Context, Form, SettingError};

use super::avro::ReadAvroForm;
use super::charset::CharsetName;
use super::detectable::Detectable;
use super::dialect::{DialectForm, ReadDialectForm, single_character};
use super::excel::ExcelForm;
use super::log::LogForm;
use super::xml::ReadXmlForm;
use super::{Format, JsonContent, Opener, translate_format, unescape};

#[derive(Debug, Form)]
pub struct ReadFormat {
    /// How the data is laid out.
    #[setting(tab = "Data Format", default = "delimited")]
    format: Format,
    #[setting(flatten, when(format = "delimited"))]
    delimited: DelimitedForm,
    /// Whether each value is a record, or each item of one array.
    #[setting(label = "JSON content", default = "multiple_objects", when(format = "json"))]
    json_content: JsonContent,
    #[setting(flatten, when(format = "log"))]
    log: LogForm,
    #[setting(flatten, when(format = "xml"))]
    xml: ReadXmlForm,
    /// What ends a record. If this is blank, any line end does. `\n`, `\r` and `\t` are understood.
    #[setting(example = "\\n\\n", when(format = "text"))]
    separator: String,
    /// Leaves what ends each record in its text.
    #[setting(advanced, when(format = "text"))]
    keep_separator: bool,
    #[setting(flatten, when(format = "avro"))]
    avro: ReadAvroForm,
    #[setting(flatten, when(format = "excel"))]
    excel: ExcelForm,
    /// All of the input is one record. More than this is an error.
    #[setting(label = "Max data size (bytes)", default = 16_777_216, min = 1, when(format = "binary"))]
    max_bytes: usize,
    /// How the text was saved. Detect tells UTF-8, UTF-16 and Windows-1252 apart. A byte-order mark overrides this.
    #[setting(default = "detect", when(format = ["delimited", "json", "log", "text", "xml"]))]
    charset: Detectable<CharsetName>,
    /// In characters. A longer record is an error.
    #[setting(default = 1_000_000, min = 1, advanced, when(format = ["delimited", "json", "log", "text", "xml"]))]
    max_record_length: usize,
    /// Reads as Data Collector does: replaces bytes that are not in the charset, cuts long lines of text short, and
    /// of two columns with one name keeps the last. In Excel, it detects nothing and gives empty cells as empty text.
    #[setting(advanced, when(format = ["delimited", "json", "log", "text", "xml", "excel"]))]
    lenient: bool,
}

#[derive(Debug, Form)]
struct DelimitedForm {
    #[setting(flatten)]
    dialect: ReadDialectForm,
    /// The character, if any, that starts a line which is not read.
    #[setting(example = "#", advanced, when(dialect = "custom"))]
    comment: String,
    /// Otherwise an empty line is a row with one empty column.
    #[setting(default = true, advanced, when(dialect = "custom"))]
    skip_empty_lines: bool,
    /// Without a header, fields are named 0, 1, 2 and so on.
    #[setting(default = "use")]
    header: Header,
    /// Lines to pass over before the header, such as a title.
    #[setting(label = "Lines to skip", default = 0)]
    skip_lines: usize,
    /// Drops the spaces round each name and value, outside quotes. Tab-separated data always loses them.
    trim_spaces: bool,
    /// Otherwise a row with fewer columns than the header is an error.
    #[setting(when(header = "use"))]
    allow_missing_columns: bool,
    /// Otherwise a row with more columns than the header is an error.
    #[setting(when(header = "use"))]
    allow_extra_columns: bool,
    /// Extra columns are named with this and a number.
    #[setting(default = "_extra_", when(allow_extra_columns = true))]
    extra_column_prefix: String,
    /// Reads one particular text as null.
    #[setting(advanced)]
    parse_nulls: bool,
    /// The text that is read as null. It may be empty.
    #[setting(example = "NULL", advanced, when(parse_nulls = true))]
    null_text: String,
    /// What each row becomes.
    #[setting(default = "list_map", advanced)]
    root: Root,
}

#[derive(Debug, Clone, Copy, Choice)]
pub(super) enum Header {
    #[choice(label = "The first row names the fields")]
    Use,
    #[choice(label = "The first row is dropped")]
    Ignore,
    #[choice(label = "There is no header")]
    None,
}

impl Header {
    pub const THEIRS: &[(&str, &str)] = &[("WITH_HEADER", "use"), ("IGNORE_HEADER", "ignore"), ("NO_HEADER", "none")];

    pub fn line(self) -> HeaderLine {
        match self {
            Header::Use => HeaderLine::Use,
            Header::Ignore => HeaderLine::Ignore,
            Header::None => HeaderLine::Absent,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Root {
    #[choice(label = "Named fields")]
    ListMap,
    #[choice(label = "A list of header and value pairs")]
    List,
}

impl ReadFormat {
    /// What opens input in this format.
    pub fn opener(self, context: &Context) -> Result<Opener, SettingError> {
        let zone = context.environment.time_zone.clone();
        let not_text = |layout| Ok(Opener::Binary(Arc::new(binary::ReadOptions { layout, zone })));
        let layout = match self.format {
            Format::Avro => return not_text(binary::ReadLayout::Avro(self.avro.layout()?)),
            Format::Parquet => return not_text(binary::ReadLayout::Parquet),
            Format::Excel => return not_text(binary::ReadLayout::Excel(self.excel.layout(self.lenient))),
            Format::SdcJson => return not_text(binary::ReadLayout::SdcJson),
            Format::Binary => return not_text(binary::ReadLayout::Binary { max_bytes: self.max_bytes }),
            Format::WholeFile => return not_text(binary::ReadLayout::WholeFile),
            Format::Delimited => ReadLayout::Delimited(self.delimited.layout()?),
            Format::Json => ReadLayout::Json(self.json_content.layout()),
            Format::Xml => ReadLayout::Xml(self.xml.layout()?),
            Format::Log => ReadLayout::Log(self.log.layout(self.lenient)?),
            Format::Text => {
                ReadLayout::Text(ReadText { separator: unescape(&self.separator), keep_separator: self.keep_separator })
            }
        };
        let Self { max_record_length, lenient, .. } = self;
        let charset = self.charset.0.map_or(Charset::Detect, CharsetName::charset);
        Ok(Opener::Text(Arc::new(ReadOptions { layout, charset, max_record_length, lenient })))
    }

    /// `prefixes` are those of the stage's own format settings, such as `conf.` and `conf.dataFormatConfig.`. Those
    /// of a service, and the bare names of the oldest exports, are looked for as well.
    pub fn translate(from: &mut Translation, prefixes: &[&'static str]) {
        from.under(&[prefixes, &["dataFormatConfig."]].concat(), |from| {
            let Some(format) = translate_format(from) else { return };
            match format {
                Format::Avro => return ReadAvroForm::translate(from),
                Format::Parquet | Format::SdcJson => return,
                Format::Excel => {
                    ExcelForm::translate(from);
                    return from.set("lenient", true);
                }
                Format::Binary => return from.number("max_bytes", "binaryMaxObjectLen", 1024),
                Format::WholeFile => {
                    if from.get_number("rateLimit", -1).is_none_or(|rate| rate > 0) {
                        from.harmless("A limit on the rate at which whole files are read", "rateLimit");
                    }
                    return;
                }
                Format::Delimited => DelimitedForm::translate(from),
                Format::Json => {
                    JsonContent::translate(from, "jsonContent");
                    from.number("max_record_length", "jsonMaxObjectLen", 4096);
                }
                Format::Log => LogForm::translate(from),
                Format::Xml => {
                    ReadXmlForm::translate(from);
                    from.number("max_record_length", "xmlMaxObjectLen", 4096);
                }
                Format::Text => {
                    if from.get_flag("useCustomDelimiter", false) {
                        from.text("separator", "customDelimiter", "\\r\\n");
                        from.flag("keep_separator", "includeCustomDelimiterInTheText", false);
                    }
                    from.number("max_record_length", ["textMaxLineLen", "textMaxObjectLen"], 1024);
                }
            }
            CharsetName::translate(from);
            from.set("lenient", true);
            if from.get_flag("removeCtrlChars", false) {
                from.unsupported("Ignoring control characters", "removeCtrlChars");
            }
        });
    }
}

impl DelimitedForm {
    fn layout(self) -> Result<ReadDelimited, SettingError> {
        let mut dialect = self.dialect.dialect()?;
        dialect.trim |= self.trim_spaces;
        if self.dialect.is_custom() {
            dialect.comment = single_character("comment", &self.comment)?;
            dialect.skip_empty_lines = self.skip_empty_lines;
        }
        Ok(ReadDelimited {
            dialect,
            detect: self.dialect.is_detected(),
            header: self.header.line(),
            skip_lines: self.skip_lines,
            extra_column_prefix: self.allow_extra_columns.then_some(self.extra_column_prefix),
            allow_missing_columns: self.allow_missing_columns,
            null_text: self.parse_nulls.then_some(self.null_text),
            as_list: self.root == Root::List,
        })
    }

    fn translate(from: &mut Translation) {
        if from.get_text("csvParser", "") == "UNIVOCITY" {
            from.unsupported("The Univocity parser for delimited data", "csvParser");
        }
        if DialectForm::translate(from) == "CUSTOM" {
            from.flag("skip_empty_lines", "csvIgnoreEmptyLines", true);
            if from.get_flag("csvEnableComments", false) {
                from.text("comment", "csvCommentMarker", "#");
            }
        }
        if from.choice("header", "csvHeader", "NO_HEADER", Header::THEIRS) == "WITH_HEADER" {
            from.set("allow_missing_columns", true);
            if from.flag("allow_extra_columns", "csvAllowExtraColumns", false) {
                from.text("extra_column_prefix", "csvExtraColumnPrefix", "_extra_");
            }
        }
        if from.flag("parse_nulls", "parseNull", false) {
            from.text("null_text", "nullConstant", "\\\\N");
        }
        from.number("skip_lines", "csvSkipStartLines", 0);
        from.same_choice("root", "csvRecordType", "LIST_MAP");
        from.number("max_record_length", "csvMaxObjectLen", 1024);
    }
}
