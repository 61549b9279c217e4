//! MySQL's binary JSON, written as a query gives it.

use std::fmt::Write;

use mysql_async::binlog::jsonb::{JsonContainer, JsonDom, JsonNumber, JsonScalar, Value};
use mysql_common::io::ParseBuf;
use serde_json::Value as Json;

pub fn text(bytes: &[u8]) -> Option<String> {
    // What a lenient server stores for a value that is no JSON.
    if bytes.is_empty() {
        return Some("null".to_owned());
    }
    let mut text = String::new();
    write(ParseBuf(bytes).parse::<Value>(()).ok()?.parse().ok()?, &mut text);
    Some(text)
}

/// Without the spaces between its parts.
pub fn compact(text: &str) -> String {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let is_kept = |letter: &char| {
        is_quoted ^= *letter == '"' && !is_escaped;
        is_escaped = *letter == '\\' && !is_escaped;
        is_quoted || *letter != ' '
    };
    text.chars().filter(is_kept).collect()
}

fn write(value: JsonDom, text: &mut String) {
    match value {
        JsonDom::Container(JsonContainer::Array(items)) => {
            text.push('[');
            for (at, item) in items.into_iter().enumerate() {
                text.push_str(if at > 0 { ", " } else { "" });
                write(item, text);
            }
            text.push(']');
        }
        JsonDom::Container(JsonContainer::Object(members)) => {
            // The server keeps shorter keys first.
            let mut members: Vec<_> = members.into_iter().collect();
            members.sort_by_key(|(key, _)| key.len());
            text.push('{');
            for (at, (key, member)) in members.into_iter().enumerate() {
                _ = write!(text, "{}{}: ", if at > 0 { ", " } else { "" }, Json::from(key));
                write(member, text);
            }
            text.push('}');
        }
        JsonDom::Scalar(JsonScalar::Number(JsonNumber::Decimal(number))) => _ = write!(text, "{number}"),
        JsonDom::Scalar(JsonScalar::Number(JsonNumber::Double(number))) => _ = write!(text, "{number:?}"),
        JsonDom::Scalar(scalar) => _ = write!(text, "{}", Json::from(scalar)),
    }
}
