//! The settings of the log format, which origins and the Log Parser share.

use millrace_record::format::{LogSyntax, ReadLog, StrayLines};
use millrace_record::java::Regex;
use millrace_stage::form::LongText;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, SettingError, json};

const APACHE_FORMAT: &str = r#"%h %l %u %t "%r" %>s %b"#;
const LOG4J_LAYOUT: &str = "%r [%t] %-5p %c %x - %m%n";
const GROK_PATTERN: &str = "%{COMMONAPACHELOG}";
const IMPORTED_REGEX: &str = r#"^(\S+) (\S+) (\S+) \[([\w:/]+\s[+\-]\d{4})\] "(\S+) (\S+) (\S+)" (\d{3}) (\d+)"#;

#[derive(Debug, Form)]
pub struct LogForm {
    /// How each line is laid out.
    #[setting(default = "common")]
    log_format: LogFormat,
    /// The text of the server's `LogFormat` directive.
    #[setting(required, default = APACHE_FORMAT, when(log_format = "apache_custom"))]
    apache_format: String,
    /// A Java regular expression, which is looked for anywhere in the line.
    #[setting(label = "Regular expression", required, example = r"^(?<unit>\w+) took", when(log_format = "regex"))]
    regex: String,
    /// The field that each group fills. If there are none, each named group is a field.
    #[setting(when(log_format = "regex"))]
    groups: Vec<Group>,
    /// Tried in order. `%{IP:client}` fills a field, and `%{INT:size:int}` makes it a number.
    #[setting(required, example = "%{IP:client} %{WORD:verb}", when(log_format = "grok"))]
    grok_patterns: Vec<String>,
    /// Patterns of your own, one on each line: a name, a space and the pattern.
    #[setting(example = "ORDER [A-Z]{2}-%{INT}", when(log_format = "grok"))]
    grok_definitions: LongText,
    /// The conversion pattern that the log was written with.
    #[setting(label = "Log4j layout", required, default = LOG4J_LAYOUT, when(log_format = "log4j"))]
    log4j_layout: String,
    /// What becomes of a line that does not match. One before the first entry is always an error.
    #[setting(label = "Lines that do not match", default = "error")]
    unmatched_lines: Unmatched,
    /// Further lines of one stack trace are dropped.
    #[setting(default = 1000, when(unmatched_lines = "stack_trace"))]
    max_stack_trace_lines: usize,
    /// Adds the entry as it was written, in `/originalLine`.
    keep_original_line: bool,
}

#[derive(Debug, Form)]
struct Group {
    /// The field's name, without a slash.
    #[setting(required, example = "status")]
    field: String,
    /// The group's number. 0 is the whole match.
    #[setting(default = 1)]
    group: usize,
}

#[derive(Debug, Clone, Copy, Choice)]
enum LogFormat {
    #[choice(label = "Common Log Format")]
    Common,
    #[choice(label = "Combined Log Format")]
    Combined,
    #[choice(label = "Apache error log")]
    ApacheError,
    #[choice(label = "Apache custom format")]
    ApacheCustom,
    #[choice(label = "Regular expression")]
    Regex,
    Grok,
    #[choice(value = "log4j", label = "Log4j")]
    Log4j,
    #[choice(label = "Common Event Format (CEF)")]
    Cef,
    #[choice(label = "Log Event Extended Format (LEEF)")]
    Leef,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Unmatched {
    #[choice(label = "Are errors")]
    Error,
    #[choice(label = "Are dropped")]
    Ignore,
    #[choice(label = "Join the entry before, as a stack trace")]
    StackTrace,
}

impl LogForm {
    pub fn layout(self, lenient: bool) -> Result<ReadLog, SettingError> {
        let (setting, syntax) = match self.log_format {
            LogFormat::Common => ("log_format", LogSyntax::common(lenient)),
            LogFormat::Combined => ("log_format", LogSyntax::combined(lenient)),
            LogFormat::ApacheError => ("log_format", LogSyntax::apache_error(lenient)),
            LogFormat::ApacheCustom => ("apache_format", LogSyntax::apache_custom(&self.apache_format, lenient)),
            LogFormat::Regex => {
                let regex = Regex::compile(&self.regex).map_err(|error| SettingError::new("regex", error))?;
                let groups: Vec<_> = self.groups.into_iter().map(|row| (row.field, row.group)).collect();
                ("groups", LogSyntax::regex(regex, &groups))
            }
            LogFormat::Grok => ("grok_patterns", LogSyntax::grok(&self.grok_patterns, &self.grok_definitions.0)),
            LogFormat::Log4j => ("log4j_layout", LogSyntax::log4j(&self.log4j_layout, lenient)),
            LogFormat::Cef => ("log_format", Ok(LogSyntax::CEF)),
            LogFormat::Leef => ("log_format", Ok(LogSyntax::LEEF)),
        };
        Ok(ReadLog {
            syntax: syntax.map_err(|message| SettingError::new(setting, message))?,
            keep_original_line: self.keep_original_line,
            stray_lines: match self.unmatched_lines {
                Unmatched::Error => StrayLines::Refuse,
                Unmatched::Ignore => StrayLines::Ignore,
                Unmatched::StackTrace => StrayLines::Append(self.max_stack_trace_lines),
            },
        })
    }

    /// Also sets `max_record_length`.
    pub fn translate(from: &mut Translation) {
        let formats = [
            ("COMMON_LOG_FORMAT", "common"),
            ("COMBINED_LOG_FORMAT", "combined"),
            ("APACHE_ERROR_LOG_FORMAT", "apache_error"),
            ("APACHE_CUSTOM_LOG_FORMAT", "apache_custom"),
            ("REGEX", "regex"),
            ("GROK", "grok"),
            ("LOG4J", "log4j"),
            ("CEF", "cef"),
            ("LEEF", "leef"),
        ];
        let format = from.choice("log_format", "logMode", "COMMON_LOG_FORMAT", &formats);
        match format.as_str() {
            "APACHE_CUSTOM_LOG_FORMAT" => from.text("apache_format", "customLogFormat", APACHE_FORMAT),
            "REGEX" => {
                from.text("regex", "regex", IMPORTED_REGEX);
                from.table("groups", "fieldPathsToGroupName", |row| {
                    row.text("field", "fieldPath", "/");
                    row.number("group", "group", 1);
                });
            }
            "GROK" => {
                let patterns = ["grokPatternList", "grokPattern"];
                match from.has(patterns) {
                    true => from.list("grok_patterns", patterns),
                    false => from.set("grok_patterns", json!([GROK_PATTERN])),
                }
                from.text("grok_definitions", "grokPatternDefinition", "");
            }
            // Data Collector uses the layout whether or not `enableLog4jCustomLogFormat` is on.
            "LOG4J" => from.text("log4j_layout", "log4jCustomLogFormat", LOG4J_LAYOUT),
            _ => {}
        }
        if !matches!(format.as_str(), "REGEX" | "CEF" | "LEEF") {
            let policies = [("ERROR", "error"), ("IGNORE", "ignore"), ("INCLUDE_AS_STACK_TRACE", "stack_trace")];
            if from.choice("unmatched_lines", "onParseError", "ERROR", &policies) == "INCLUDE_AS_STACK_TRACE" {
                from.number("max_stack_trace_lines", "maxStackTraceLines", 50);
            }
        }
        from.flag("keep_original_line", "retainOriginalLine", false);
        match from.get_number("logMaxObjectLen", 1024) {
            Some(-1) => {}
            _ => from.number("max_record_length", "logMaxObjectLen", 1024),
        }
    }
}
