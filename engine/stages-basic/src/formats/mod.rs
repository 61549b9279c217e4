//! The Data Format tab, which every stage that reads or writes bytes takes into its form.

mod avro;
mod charset;
mod detectable;
mod dialect;
mod excel;
mod lines;
pub(crate) mod log;
mod make;
mod open;
mod raw;
mod read;
mod write;
pub(crate) mod xml;

pub(crate) use avro::translate_codec;
pub(crate) use lines::LineFormat;
pub use make::{AnyWriter, Maker};
pub use millrace_formats_binary::Content;
use millrace_record::format::JsonLayout;
use millrace_stage::Choice;
use millrace_stage::streamsets::Translation;
pub use open::{Opener, Records};
pub use raw::BadInputCodes;
pub use read::ReadFormat;
pub use write::WriteFormat;

/// What can be read.
#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Format {
    #[choice(label = "Delimited (CSV)")]
    Delimited,
    #[choice(label = "JSON")]
    Json,
    Log,
    Text,
    #[choice(label = "XML")]
    Xml,
    Avro,
    Parquet,
    Excel,
    #[choice(label = "SDC JSON")]
    SdcJson,
    Binary,
    WholeFile,
}

/// `None` if the original's format is not among the choices.
fn translate_format<F: Choice>(from: &mut Translation) -> Option<F> {
    let theirs = from.get_text("dataFormat", "");
    let found = F::OPTIONS.iter().find(|(_, value, _)| value.eq_ignore_ascii_case(&theirs));
    match found {
        Some((_, value, _)) => from.set("format", *value),
        // Data Collector has no default, so validation asks for one.
        None if theirs.is_empty() => from.set("format", ""),
        None => from.unsupported(&format!("Data format {theirs}"), "dataFormat"),
    }
    found.map(|(format, ..)| *format)
}

#[derive(Debug, Clone, Copy, Choice)]
enum JsonContent {
    #[choice(label = "Multiple objects (JSON Lines)")]
    MultipleObjects,
    #[choice(label = "One array")]
    Array,
}

impl JsonContent {
    fn translate(from: &mut Translation, theirs: &str) {
        let pairs = [("MULTIPLE_OBJECTS", "multiple_objects"), ("ARRAY_OBJECTS", "array")];
        from.choice("json_content", theirs, "MULTIPLE_OBJECTS", &pairs);
    }

    fn layout(self) -> JsonLayout {
        match self {
            JsonContent::MultipleObjects => JsonLayout::Sequence,
            JsonContent::Array => JsonLayout::Array,
        }
    }
}

/// Reads `\t`, `\n`, `\r`, `\\` and `\u0001`, which stand for characters that are hard to type into a form.
fn unescape(typed: &str) -> String {
    let (mut text, mut rest) = (String::new(), typed);
    while let Some((before, after)) = rest.split_once('\\') {
        let numbered = || char::from_u32(u32::from_str_radix(after.strip_prefix('u')?.get(..4)?, 16).ok()?);
        let (letter, length) = match after.chars().next() {
            Some('t') => ('\t', 1),
            Some('n') => ('\n', 1),
            Some('r') => ('\r', 1),
            Some('\\') => ('\\', 1),
            _ => numbered().map_or(('\\', 0), |letter| (letter, 5)),
        };
        text.push_str(before);
        text.push(letter);
        rest = &after[length..];
    }
    text + rest
}
