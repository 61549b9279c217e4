//! The Data Format tab of a stage that writes.

use std::sync::Arc;

use millrace_formats_binary as binary;
use millrace_record::FieldPath;
use millrace_record::format::{Quoting, WriteDelimited, WriteLayout, WriteOptions, WriteText};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Context, Form, SettingError};

use super::avro::{ParquetForm, SchemaForm, WriteAvroForm};
use super::charset::CharsetName;
use super::dialect::DialectForm;
use super::xml::WriteXmlForm;
use super::{JsonContent, Maker, translate_format, unescape};

#[derive(Debug, Form)]
pub struct WriteFormat {
    /// How records are laid out.
    #[setting(tab = "Data Format", default = "json")]
    format: Format,
    #[setting(flatten, when(format = "delimited"))]
    delimited: DelimitedForm,
    /// Whether to write a record on each line, or all of them in one array.
    #[setting(label = "JSON content", default = "multiple_objects", when(format = "json"))]
    json_content: JsonContent,
    #[setting(flatten, when(format = "text"))]
    text: TextForm,
    #[setting(flatten, when(format = "xml"))]
    xml: WriteXmlForm,
    #[setting(flatten, when(format = ["avro", "parquet"]))]
    schema: SchemaForm,
    #[setting(flatten, when(format = "avro"))]
    avro: WriteAvroForm,
    #[setting(flatten, when(format = "parquet"))]
    parquet: ParquetForm,
    /// The field whose bytes are written.
    #[setting(default = "/", when(format = "binary"))]
    bytes_field: FieldPath,
    /// How the text is saved.
    #[setting(default = "utf-8", when(format = ["delimited", "json", "text", "xml"]))]
    charset: CharsetName,
    /// Writes as Data Collector does: `?` for a character that the charset lacks, and in delimited data and text,
    /// dates as Java prints them and columns by position whatever their names. With a schema, it drops the fields that
    /// the schema lacks and cuts numbers down to their type.
    #[setting(advanced, when(format = ["delimited", "json", "text", "xml", "avro", "parquet", "binary"]))]
    lenient: bool,
}

/// What can be written.
#[derive(Debug, Clone, Copy, Choice)]
enum Format {
    #[choice(label = "Delimited (CSV)")]
    Delimited,
    #[choice(label = "JSON")]
    Json,
    Text,
    #[choice(label = "XML")]
    Xml,
    Avro,
    Parquet,
    #[choice(label = "SDC JSON")]
    SdcJson,
    Binary,
    WholeFile,
}

#[derive(Debug, Form)]
struct DelimitedForm {
    #[setting(flatten)]
    dialect: DialectForm,
    /// Which values are put in quotes. With none, a delimiter in a value is escaped, by `\` unless you give an escape.
    #[setting(default = "minimal", when(dialect = "custom"))]
    quoting: QuoteChoice,
    /// Starts with a row of the first record's field names.
    #[setting(default = true)]
    header: bool,
    /// Keeps each row on one line.
    #[setting(advanced)]
    replace_line_breaks: bool,
    /// What takes the place of each CR and LF in a value.
    #[setting(default = " ", advanced, when(replace_line_breaks = true))]
    line_break_replacement: String,
}

#[derive(Debug, Clone, Copy, Choice)]
enum QuoteChoice {
    #[choice(label = "Those that need it")]
    Minimal,
    All,
    #[choice(label = "None: escape instead")]
    None,
}

#[derive(Debug, Form)]
struct TextForm {
    /// The field whose value is written.
    #[setting(default = "/text")]
    text_field: FieldPath,
    /// What follows each record. `\n`, `\r` and `\t` are understood.
    #[setting(default = "\\n")]
    separator: String,
    /// What to do with a record whose field is absent or null.
    #[setting(default = "error")]
    if_missing: IfMissing,
}

#[derive(Debug, Clone, Copy, Choice)]
enum IfMissing {
    #[choice(label = "Treat it as an error")]
    Error,
    #[choice(label = "Write nothing")]
    Skip,
    #[choice(label = "Write an empty line")]
    EmptyLine,
}

impl WriteFormat {
    /// The usual one for a file in this format.
    pub fn extension(&self) -> &'static str {
        match self.format {
            Format::Delimited => "csv",
            Format::Json => "json",
            Format::Text => "txt",
            Format::Xml => "xml",
            Format::Avro => "avro",
            Format::Parquet => "parquet",
            Format::SdcJson => "sdc",
            Format::Binary | Format::WholeFile => "bin",
        }
    }

    /// What makes output in this format.
    pub fn maker(self, context: &Context) -> Result<Maker, SettingError> {
        let (zone, lenient) = (context.environment.time_zone.clone(), self.lenient);
        let not_text = |layout| Ok(Maker::Binary(Arc::new(binary::WriteOptions { layout, zone, lenient })));
        let layout = match self.format {
            Format::Avro => return not_text(self.avro.layout(self.schema)?),
            Format::Parquet => return not_text(self.parquet.layout(self.schema)?),
            Format::SdcJson => return not_text(binary::WriteLayout::SdcJson),
            Format::Binary => return not_text(binary::WriteLayout::Binary(self.bytes_field)),
            Format::WholeFile => return not_text(binary::WriteLayout::WholeFile),
            Format::Delimited => WriteLayout::Delimited(self.delimited.layout()?),
            Format::Json => WriteLayout::Json(self.json_content.layout()),
            Format::Text => WriteLayout::Text(self.text.layout()),
            Format::Xml => WriteLayout::Xml(self.xml.layout()?),
        };
        Ok(Maker::Text(Arc::new(WriteOptions { layout, charset: self.charset.charset(), lenient })))
    }

    /// `prefixes` are those of the stage's own format settings, such as `configs.` and
    /// `configs.dataGeneratorFormatConfig.`. Those of a service, and bare names, are looked for as well.
    pub fn translate(from: &mut Translation, prefixes: &[&'static str]) {
        from.under(&[prefixes, &["dataGeneratorFormatConfig."]].concat(), |from| {
            let format = translate_format(from);
            match format {
                Some(Format::Delimited) => DelimitedForm::translate(from),
                Some(Format::Json) => JsonContent::translate(from, "jsonMode"),
                Some(Format::Text) => TextForm::translate(from),
                Some(Format::Xml) => WriteXmlForm::translate(from),
                Some(Format::Avro) => WriteAvroForm::translate(from),
                Some(Format::Parquet) => ParquetForm::translate(from),
                Some(Format::Binary) => from.text("bytes_field", "binaryFieldPath", "/"),
                Some(Format::SdcJson | Format::WholeFile) | None => return,
            }
            if !matches!(format, Some(Format::Avro | Format::Parquet | Format::Binary)) {
                CharsetName::translate(from);
            }
            from.set("lenient", true);
        });
    }
}

impl DelimitedForm {
    fn layout(self) -> Result<WriteDelimited, SettingError> {
        let mut dialect = self.dialect.dialect()?;
        if self.dialect.is_custom() {
            if matches!(self.quoting, QuoteChoice::None) {
                dialect.escape.get_or_insert(b'\\');
            }
            let lacks = |field, message| Err(SettingError::new(field, message));
            dialect.quoting = match (self.quoting, dialect.quote, dialect.escape) {
                (QuoteChoice::Minimal, Some(_), _) => Quoting::Minimal,
                (QuoteChoice::All, Some(_), _) => Quoting::All,
                (QuoteChoice::All, None, _) => return lacks("quote", "Quoting all values needs a quote character."),
                (_, _, Some(_)) => Quoting::Never,
                (_, _, None) => {
                    return lacks("escape", "Without quotes, a value that holds a delimiter needs an escape.");
                }
            };
        }
        let line_break_replacement = self.replace_line_breaks.then_some(self.line_break_replacement);
        Ok(WriteDelimited { dialect, header: self.header, line_break_replacement })
    }

    fn translate(from: &mut Translation) {
        if DialectForm::translate(from) == "CUSTOM" {
            from.same_choice("quoting", "csvQuoteMode", "MINIMAL");
        }
        from.set("header", from.get_text("csvHeader", "NO_HEADER") == "WITH_HEADER");
        if from.flag("replace_line_breaks", "csvReplaceNewLines", true) {
            from.text("line_break_replacement", "csvReplaceNewLinesString", " ");
        }
    }
}

impl TextForm {
    fn layout(self) -> WriteText {
        let separator = unescape(&self.separator);
        let if_missing = match self.if_missing {
            IfMissing::Error => None,
            IfMissing::Skip => Some(String::new()),
            IfMissing::EmptyLine => Some(separator.clone()),
        };
        WriteText { field: self.text_field, separator, if_missing }
    }

    fn translate(from: &mut Translation) {
        from.text("text_field", "textFieldPath", "/text");
        from.text("separator", "textRecordSeparator", "\\n");
        let ignored = if from.get_flag("textEmptyLineIfNull", false) { "empty_line" } else { "skip" };
        from.choice("if_missing", "textFieldMissingAction", "ERROR", &[("ERROR", "error"), ("IGNORE", ignored)]);
    }
}
