//! Limits on the text that users and engines send, so that every database takes or refuses the same.

use std::ops::RangeInclusive;

use url::{Host, Url};

use crate::error::{Error, Result};

pub const MAX_NAME_CHARS: usize = 255;
pub const MAX_PROSE_CHARS: usize = 20_000;
pub const MAX_LABELS: usize = 100;
const MAX_LISTED: usize = 10;

/// A line that may not be blank, without the space around it.
pub fn name(field: &str, text: &str) -> Result<String> {
    if text.trim().is_empty() {
        return Err(Error::bad_request(format!("The {field} cannot be blank.")).at(field));
    }
    if text.trim().contains(char::is_control) {
        return Err(Error::bad_request(format!("The {field} must be one line, without control characters.")).at(field));
    }
    within(field, text.trim(), MAX_NAME_CHARS)
}

/// A description or a message.
pub fn prose(field: &str, text: &str) -> Result<String> {
    within(field, text, MAX_PROSE_CHARS)
}

pub fn within(field: &str, text: &str, max_chars: usize) -> Result<String> {
    if text.contains('\0') {
        return Err(Error::bad_request(format!("The {field} holds a NUL character. Remove it.")).at(field));
    }
    if text.chars().count() > max_chars {
        return Err(Error::bad_request(format!("The {field} is longer than {max_chars} characters.")).at(field));
    }
    Ok(text.to_owned())
}

pub fn between(field: &str, number: u32, range: RangeInclusive<u32>) -> Result<u32> {
    if range.contains(&number) {
        return Ok(number);
    }
    Err(Error::bad_request(format!("This must be from {} to {}, and not {number}.", range.start(), range.end()))
        .at(field))
}

/// Names, each kept once, in their order.
pub fn labels(field: &str, given: &[String]) -> Result<Vec<String>> {
    if given.len() > MAX_LABELS {
        return Err(Error::bad_request(format!("There can be at most {MAX_LABELS} {field}.")).at(field));
    }
    let mut labels = Vec::new();
    for label in given {
        let label = name("label", label).map_err(|error| error.at(field))?;
        if !labels.contains(&label) {
            labels.push(label);
        }
    }
    Ok(labels)
}

/// Text that cannot be refused, such as an engine's reason for a failure, made fit to store.
pub fn tamed(text: &str) -> String {
    tamed_within(text, MAX_PROSE_CHARS)
}

pub fn tamed_within(text: &str, max_chars: usize) -> String {
    text.replace('\0', "\u{fffd}").chars().take(max_chars).collect()
}

/// The URL as a browser writes an origin, if it is nothing more than that. The result is safe in a header.
pub fn origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let is_plain_host = match url.host()? {
        Host::Domain(name) => name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter)),
        Host::Ipv4(_) | Host::Ipv6(_) => true,
    };
    let origin = url.origin().ascii_serialization();
    let is_bare = url.as_str().strip_suffix('/') == Some(&origin) && origin.len() <= MAX_NAME_CHARS;
    (matches!(url.scheme(), "http" | "https") && is_plain_host && is_bare).then_some(origin)
}

/// Names in quotes, for a message.
pub fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("“{name}”")).collect::<Vec<_>>().join(", ")
}

/// A list, for the audit trail.
pub fn or_none<'a>(things: impl Iterator<Item = &'a str>) -> String {
    Some(things.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty()).unwrap_or_else(|| "none".to_owned())
}

/// The first few of what may be many, for a message.
pub fn some_of(things: &[String]) -> String {
    match things.split_at_checked(MAX_LISTED) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => things.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_are_normalised() {
        assert_eq!(origin("HTTPS://Hub.Example.test:443/").as_deref(), Some("https://hub.example.test"));
        assert_eq!(origin("http://[::1]:8080").as_deref(), Some("http://[::1]:8080"));
    }

    #[test]
    fn anything_more_than_an_origin_is_refused() {
        for url in [
            "",
            "a.test",
            "ftp://a.test",
            "http://a.test/x",
            "http://u:p@a.test",
            "http://a.test?q",
            "http://*",
            "http://a;b",
        ] {
            assert_eq!(origin(url), None, "{url}");
        }
    }
}
