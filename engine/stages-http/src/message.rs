//! What requests and responses have in common: headers, and bodies that may be compressed.

use std::io::{self, Cursor, Write};
use std::sync::Arc;

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use millrace_model::secrets;
use millrace_record::format::BadInput;
use millrace_record::{Attributes, Record, Source};
use millrace_stage::SettingError;
use millrace_stage::streamsets::Translation;
use millrace_stages_basic::formats::{Opener, ReadFormat, Records};
use reqwest::header::{CONNECTION, CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

/// Data Collector's, in which limits on size are given.
pub const MEGABYTE: usize = 1_000_000;
/// The header in which Data Collector's senders prove who they are.
pub const APPLICATION_ID: &str = "x-sdc-application-id";
/// The words of header names that are not usually written with just one capital.
const SPELLINGS: [&str; 7] = ["ETag", "WWW", "RateLimit", "MD5", "SDC", "XSS", "GitHub"];
/// Gzip can grow a thousandfold, so it is unpacked this much at a time.
const SIP: usize = 1024;

pub type Item = Result<Record, Box<BadInput>>;

/// The first value of each header. The case in which a name was sent is not kept, so it is spelt as is usual.
pub fn attributes(headers: &HeaderMap) -> Attributes {
    let word = |word: &str| match SPELLINGS.iter().find(|known| known.eq_ignore_ascii_case(word)) {
        Some(known) => (*known).to_owned(),
        None => word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect(),
    };
    let spelt = |name: &HeaderName| name.as_str().split('-').map(word).collect::<Vec<_>>().join("-");
    headers.keys().map(|name| (spelt(name), String::from_utf8_lossy(headers[name].as_bytes()).into())).collect()
}

/// Refuses those that say where a message ends.
pub fn header_name(name: &str) -> Result<HeaderName, SettingError> {
    match HeaderName::try_from(name.trim()) {
        Ok(name) if [CONTENT_LENGTH, TRANSFER_ENCODING, CONNECTION].contains(&name) => {
            Err(SettingError::new("name", format!("The stage sets {name} itself. Remove it.")))
        }
        Ok(name) => Ok(name),
        Err(_) => Err(SettingError::new("name", "A header's name has letters, digits and hyphens, and no spaces.")),
    }
}

/// Whether a header of this name is likely to hold a credential.
pub fn is_secret_name(name: &str) -> bool {
    secrets::is_secret_name(name) || [APPLICATION_ID, "cookie"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn header_value(value: &str) -> Result<HeaderValue, SettingError> {
    HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| SettingError::new("value", "A header cannot hold a line break or another control character."))
}

pub fn parse(opener: &Opener, body: Bytes, source: Source) -> Records {
    opener.open(Cursor::new(body), None, Arc::new(source))
}

pub fn translate_read_format(from: &mut Translation) {
    ReadFormat::translate(from, &["conf.dataFormatConfig."]);
    match from.get_text("dataFormat", "").as_str() {
        "" => from.set("format", "json"),
        "WHOLE_FILE" => from.unsupported("Whole files from the network", "dataFormat"),
        _ => {}
    }
    if from.get_text("dataFormatConfig.compression", "NONE") != "NONE" {
        from.unsupported("Archives and compressed files in a message", "dataFormatConfig.compression");
    }
}

/// Undoes a body's `Content-Encoding`, a bounded piece at a time.
pub struct Unpacker {
    gzip: Option<MultiGzDecoder<Vec<u8>>>,
    packed: Bytes,
    has_begun: bool,
}

impl Unpacker {
    /// None for an encoding other than gzip.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let encoding = headers.get(CONTENT_ENCODING).map(|value| value.as_bytes().to_ascii_lowercase());
        let gzip = match encoding.as_deref() {
            None | Some(b"" | b"identity") => None,
            Some(b"gzip" | b"x-gzip") => Some(MultiGzDecoder::new(Vec::new())),
            Some(_) => return None,
        };
        Some(Self { gzip, packed: Bytes::new(), has_begun: false })
    }

    /// Once [`Self::take`] has given all that came before.
    pub fn give(&mut self, packed: Bytes) {
        self.has_begun |= !packed.is_empty();
        self.packed = packed;
    }

    pub fn take(&mut self) -> io::Result<Option<Bytes>> {
        if self.packed.is_empty() {
            return Ok(None);
        }
        let Some(gzip) = &mut self.gzip else { return Ok(Some(std::mem::take(&mut self.packed))) };
        gzip.write_all(&self.packed.split_to(SIP.min(self.packed.len())))?;
        gzip.flush()?;
        Ok(Some(std::mem::take(gzip.get_mut()).into()))
    }

    /// Fails if the body was cut short.
    pub fn finish(&mut self) -> io::Result<()> {
        self.gzip.as_mut().filter(|_| self.has_begun).map_or(Ok(()), MultiGzDecoder::try_finish)
    }
}
