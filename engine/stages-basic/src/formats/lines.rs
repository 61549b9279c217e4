//! The Data Format tab of a stage that cuts its input into lines itself.

use millrace_record::format::{Charset, JsonLayout, ReadLayout, ReadOptions, ReadText, StrayLines};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, SettingError};

use super::charset::CharsetName;
use super::detectable::Detectable;
use super::log::LogForm;

/// Unicode keeps these out of text, so as a separator they leave it whole.
const NO_SEPARATOR: &str = "\u{ffff}\u{fffe}";

#[derive(Debug, Form)]
pub struct LineFormat {
    /// What each line holds.
    #[setting(tab = "Data Format", default = "text")]
    format: Content,
    #[setting(flatten, when(format = "log"))]
    log: LogForm,
    /// How the text is saved. Detect tells UTF-8 from Windows-1252. UTF-16 cannot be read by lines.
    #[setting(default = "detect")]
    charset: Detectable<CharsetName>,
    /// In characters. A longer record is an error.
    #[setting(default = 1_000_000, min = 1, advanced)]
    max_record_length: usize,
    /// Reads as Data Collector does: replaces bytes that are not in the charset, cuts long lines short, and ends the
    /// text of several lines with a line break.
    #[setting(advanced)]
    lenient: bool,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Content {
    Text,
    #[choice(label = "JSON")]
    Json,
    Log,
}

impl LineFormat {
    /// If `is_multiline`, the stage will give each reader the lines of one record.
    pub fn options(self, is_multiline: bool) -> Result<ReadOptions, SettingError> {
        let layout = match self.format {
            Content::Json => ReadLayout::Json(JsonLayout::Sequence),
            Content::Text => {
                let separator = if is_multiline { NO_SEPARATOR } else { "" }.to_owned();
                ReadLayout::Text(ReadText { separator, keep_separator: false })
            }
            Content::Log => {
                let mut log = self.log.layout(self.lenient)?;
                if is_multiline && log.stray_lines == StrayLines::Refuse {
                    log.stray_lines = StrayLines::Append(usize::MAX);
                }
                ReadLayout::Log(log)
            }
        };
        let charset = self.charset.0.map_or(Charset::Detect, CharsetName::charset);
        Ok(ReadOptions { layout, charset, max_record_length: self.max_record_length, lenient: self.lenient })
    }

    /// Returns the original's name for the format.
    pub fn translate(from: &mut Translation) -> String {
        let format = from.same_choice("format", "dataFormat", "TEXT");
        match format.as_str() {
            "LOG" => LogForm::translate(from),
            "JSON" => from.number("max_record_length", ["jsonMaxObjectLen", "maxLineLength"], 4096),
            _ => from.number("max_record_length", ["textMaxLineLen", "maxLineLength"], 1024),
        }
        if format == "TEXT" && from.get_flag("useCustomDelimiter", false) {
            from.unsupported("A custom delimiter in File Tail", "useCustomDelimiter");
        }
        if format == "JSON" && from.get_text("jsonContent", "") == "ARRAY_OBJECTS" {
            from.unsupported("JSON arrays in File Tail", "jsonContent");
        }
        if from.get_flag("removeCtrlChars", false) {
            from.unsupported("Ignoring control characters", "removeCtrlChars");
        }
        CharsetName::translate(from);
        from.set("lenient", true);
        format
    }
}
