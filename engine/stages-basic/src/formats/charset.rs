//! The choice of a character set.

use millrace_record::format::Charset;
use millrace_stage::Choice;
use millrace_stage::streamsets::Translation;

#[derive(Debug, Clone, Copy, Choice)]
pub(super) enum CharsetName {
    #[choice(value = "utf-8", label = "UTF-8")]
    Utf8,
    #[choice(value = "windows-1252", label = "Windows-1252")]
    Windows1252,
    #[choice(value = "iso-8859-1", label = "ISO-8859-1")]
    Latin1,
    #[choice(value = "us-ascii", label = "US-ASCII")]
    Ascii,
    #[choice(value = "utf-16", label = "UTF-16")]
    Utf16,
    #[choice(value = "utf-16le", label = "UTF-16LE")]
    Utf16Le,
    #[choice(value = "utf-16be", label = "UTF-16BE")]
    Utf16Be,
}

impl CharsetName {
    pub fn translate(from: &mut Translation) {
        let theirs = if from.has("charset") { from.get_text("charset", "") } else { "UTF-8".to_owned() };
        match Self::OPTIONS.iter().find(|(_, value, _)| value.eq_ignore_ascii_case(&theirs)) {
            Some((_, value, _)) => from.set("charset", *value),
            None => from.unsupported(&format!("Charset {theirs}"), "charset"),
        }
    }

    pub fn charset(self) -> Charset {
        match self {
            Self::Utf8 => Charset::Utf8,
            Self::Windows1252 => Charset::Windows1252,
            Self::Latin1 => Charset::Latin1,
            Self::Ascii => Charset::Ascii,
            Self::Utf16 => Charset::Utf16,
            Self::Utf16Le => Charset::Utf16Le,
            Self::Utf16Be => Charset::Utf16Be,
        }
    }
}
