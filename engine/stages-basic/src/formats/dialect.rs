//! The settings that say how delimited text is marked up, for reading and writing alike.

use millrace_record::format::Dialect;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, SettingError};

use super::detectable::Detectable;
use super::unescape;

#[derive(Debug, Form)]
pub(super) struct DialectForm {
    /// How columns are separated and quoted. Choose Custom for semicolons or any other delimiter.
    #[setting(default = "csv")]
    dialect: DialectName,
    #[setting(flatten)]
    custom: CustomMarkup,
}

#[derive(Debug, Form)]
pub(super) struct ReadDialectForm {
    /// How columns are separated and quoted. Detect finds commas, semicolons, tabs or bars in each file, passes over
    /// a title and empty rows, and drops the spaces round names. Choose Custom for any other delimiter.
    #[setting(default = "detect")]
    dialect: Detectable<DialectName>,
    #[setting(flatten)]
    custom: CustomMarkup,
}

#[derive(Debug, Form)]
struct CustomMarkup {
    /// What separates columns: one character or several. `\t` is a tab.
    #[setting(default = ";", required, when(dialect = "custom"))]
    delimiter: String,
    /// The character round a value that holds a delimiter or a line break. Leave it blank if there is none.
    #[setting(default = "\"", when(dialect = "custom"))]
    quote: String,
    /// The character, if any, that takes away the special meaning of the next.
    #[setting(example = "\\", when(dialect = "custom"))]
    escape: String,
    /// What ends a row. With `\n` or `\r\n`, every usual line end is read.
    #[setting(default = "\\r\\n", required, advanced, when(dialect = "custom"))]
    line_end: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum DialectName {
    #[choice(label = "CSV")]
    Csv,
    #[choice(value = "rfc4180", label = "CSV, where an empty line is a row (RFC 4180)")]
    Rfc4180,
    #[choice(label = "Tab-separated")]
    Tabs,
    #[choice(label = "MySQL")]
    Mysql,
    #[choice(label = "PostgreSQL CSV")]
    PostgresCsv,
    #[choice(label = "PostgreSQL text")]
    PostgresText,
    Custom,
}

impl DialectForm {
    /// Returns the original's name for its dialect.
    pub fn translate(from: &mut Translation) -> String {
        let pairs = [
            ("CSV", "csv"),
            ("RFC4180", "rfc4180"),
            ("EXCEL", "rfc4180"),
            ("TDF", "tabs"),
            ("MYSQL", "mysql"),
            ("POSTGRES_CSV", "postgres_csv"),
            ("POSTGRES_TEXT", "postgres_text"),
            ("CUSTOM", "custom"),
            ("MULTI_CHARACTER", "custom"),
        ];
        let theirs = from.choice("dialect", "csvFileFormat", "CSV", &pairs);
        match theirs.as_str() {
            "CUSTOM" => {
                from.text("delimiter", "csvCustomDelimiter", "|");
                from.text("line_end", "csvCustomSeparator", "\\r\\n");
            }
            "MULTI_CHARACTER" => {
                from.text("delimiter", "multiCharacterFieldDelimiter", "||");
                from.text("line_end", "multiCharacterLineDelimiter", "\\n");
            }
            _ => return theirs,
        }
        from.text("quote", "csvCustomQuote", "\"");
        from.text("escape", "csvCustomEscape", "\\");
        theirs
    }

    pub fn is_custom(&self) -> bool {
        self.dialect == DialectName::Custom
    }

    pub fn dialect(&self) -> Result<Dialect, SettingError> {
        self.dialect.dialect(&self.custom)
    }
}

impl ReadDialectForm {
    pub fn is_custom(&self) -> bool {
        self.dialect.0 == Some(DialectName::Custom)
    }

    pub fn is_detected(&self) -> bool {
        self.dialect.0.is_none()
    }

    pub fn dialect(&self) -> Result<Dialect, SettingError> {
        self.dialect.0.unwrap_or(DialectName::Csv).dialect(&self.custom)
    }
}

impl DialectName {
    fn dialect(self, custom: &CustomMarkup) -> Result<Dialect, SettingError> {
        Ok(match self {
            DialectName::Csv => Dialect::csv(),
            DialectName::Rfc4180 => Dialect::rfc4180(),
            DialectName::Tabs => Dialect::tabs(),
            DialectName::Mysql => Dialect::mysql(),
            DialectName::PostgresCsv => Dialect::postgres_csv(),
            DialectName::PostgresText => Dialect::postgres_text(),
            DialectName::Custom => custom.dialect()?,
        })
    }
}

impl CustomMarkup {
    fn dialect(&self) -> Result<Dialect, SettingError> {
        let (delimiter, line_end) = (unescape(&self.delimiter), unescape(&self.line_end));
        let quote = single_character("quote", &self.quote)?;
        // A doubled quote is always understood.
        let escape = single_character("escape", &self.escape)?.filter(|&escape| Some(escape) != quote);
        let clashes = |byte| matches!(byte, b'\r' | b'\n') || [quote, escape].contains(&Some(byte));
        if delimiter.bytes().any(clashes) || line_end.starts_with(&delimiter) || delimiter.starts_with(&line_end) {
            let message = "The delimiter must differ from the quote, the escape and the line end.";
            return Err(SettingError::new("delimiter", message));
        }
        Ok(Dialect { delimiter, quote, escape, line_end, ..Dialect::csv() })
    }
}

pub(super) fn single_character(field: &str, typed: &str) -> Result<Option<u8>, SettingError> {
    match *unescape(typed).as_bytes() {
        [] => Ok(None),
        [byte] if !matches!(byte, b'\r' | b'\n') => Ok(Some(byte)),
        _ => Err(SettingError::new(field, format!("`{typed}` must be one ASCII character, and not a line break."))),
    }
}
