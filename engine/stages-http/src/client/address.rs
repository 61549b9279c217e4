//! URLs: a fixed start, which alone decides who gets the secrets, and a path that records may fill in.

use millrace_model::expression::Template as Syntax;
use millrace_stage::SettingError;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::template::{self, START_AT, Scene, Template, Trust};

const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// For a value that may have been encoded already, or have several segments.
const LOOSE: &AsciiSet = &STRICT.remove(b'%').remove(b'+').remove(b'/').remove(b':').remove(b',').remove(b'@');
/// For a value that stands for a whole query.
const LOOSEST: &AsciiSet = &LOOSE.remove(b'?').remove(b'&').remove(b'=');

pub struct Address {
    /// Blank, or a URL without a login.
    pub start: String,
    pub path: Template,
    pub is_loose: bool,
}

impl Address {
    /// An error may quote the record.
    pub fn url(&self, scene: Scene) -> Result<Url, String> {
        let mut text = self.start.clone();
        let mut has_record = false;
        for (at, (piece, trust)) in self.path.pieces(scene)?.into_iter().enumerate() {
            let piece = match trust {
                Trust::Record if !self.start.is_empty() || is_past_host(&text) => self.encode(&piece, &text),
                _ => piece,
            };
            has_record |= trust != Trust::Author;
            if at == 0 {
                self.join(&mut text, &piece);
            }
            text.push_str(&piece);
        }
        // Encoding does not help, since `%2e%2e` leads to the parent too.
        let is_dots = |segment: &str| matches!(&*percent_decode_str(segment).decode_utf8_lossy(), "." | "..");
        if has_record && text.split('?').next().unwrap_or_default().split('/').any(is_dots) {
            return Err("With this record's values, the path has a segment `.` or `..`".to_owned());
        }
        parse(&text)
    }

    /// Leaves one slash between the start and the path, where one belongs.
    fn join(&self, start: &mut String, path: &str) {
        if start.is_empty() || path.starts_with('?') && !start.contains('?') {
            return;
        }
        let is_new_segment = self.path.starts_with_text() && !start.contains('?');
        match (start.ends_with('/'), path.starts_with('/')) {
            (true, true) if is_new_segment => _ = start.pop(),
            (false, false) if is_new_segment || !is_past_host(start) => start.push('/'),
            _ => {}
        }
    }

    fn encode(&self, value: &str, before: &str) -> String {
        let is_whole_query = before.ends_with(['?', '&']) || before == self.start && value.starts_with(['/', '?']);
        let set = match self.is_loose {
            false => STRICT,
            true if is_whole_query && !before.ends_with('=') => LOOSEST,
            true => LOOSE,
        };
        let encoded = utf8_percent_encode(value, set).to_string();
        let is_escape =
            |at: usize| encoded.get(at + 1..at + 3).is_some_and(|it| it.bytes().all(|b| b.is_ascii_hexdigit()));
        let mut mended = String::with_capacity(encoded.len());
        for (at, letter) in encoded.char_indices() {
            if letter == '%' && !is_escape(at) { mended.push_str("%25") } else { mended.push(letter) }
        }
        mended
    }
}

fn is_past_host(text: &str) -> bool {
    text.split_once("://").is_some_and(|(_, rest)| rest.contains(['/', '?']))
}

/// The error does not quote the text, which may hold a key.
pub fn parse(text: &str) -> Result<Url, String> {
    match Url::parse(text.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err("The URL must start with http:// or https://".to_owned())
        }
        Err(error) => Err(format!("The URL is not valid: {error}")),
    }
}

pub fn parse_setting(field: &str, text: &str) -> Result<Url, SettingError> {
    parse(text).map_err(|message| SettingError::new(field, format!("{message}.")))
}

/// Whether `url` is on the same server as `home`, or on its HTTPS twin.
pub fn is_at(home: &Url, url: &Url) -> bool {
    let is_upgrade = url.scheme() == "https" && home.port().is_none() && url.port().is_none();
    url.origin() == home.origin() || is_upgrade && url.host() == home.host()
}

/// Data Collector's one resource URL, as what is fixed for a run and what is not.
pub fn divide(url: &str) -> (&str, &str) {
    let parts = template::split(url);
    let Some(first) = parts.iter().position(|part| varies(part)) else { return (url, "") };
    let (fixed, rest) = url.split_at(parts[..first].iter().map(|part| part.len()).sum());
    let Some(text) = parts[..first].last().filter(|part| !part.starts_with("${")) else { return (fixed, rest) };
    let host_start = fixed.find("://").map_or(0, |at| at + 3).max(fixed.len() - text.len());
    let tail = &fixed[host_start..];
    match tail.find('?').or_else(|| tail.rfind('/')) {
        Some(at) => url.split_at(host_start + at),
        None if is_past_host(fixed) || !fixed.contains("://") => (fixed, rest),
        None => {
            let host_goes_on = parts.get(first + 1).is_some_and(|next| next.starts_with(['.', ':', '-']));
            if host_goes_on || !fixed.ends_with(char::is_alphanumeric) { ("", url) } else { (fixed, rest) }
        }
    }
}

fn varies(part: &str) -> bool {
    let is_varying =
        |name: &str| !name.contains(':') || ["record:", "time:", "uuid:"].iter().any(|it| name.starts_with(it));
    Syntax::parse(part).is_ok_and(|tree| {
        tree.calls().iter().any(|call| is_varying(call.name)) || tree.names().iter().any(|it| it.name == START_AT)
    })
}
