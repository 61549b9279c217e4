//! CEF and LEEF, in which security products report events: a header cut by `|`, and then `key=value` pairs.
//!
//! Each gives `None` for a line without its mark. If `lenient`, escapes stay as they were written.

use crate::{Map, Value};

/// Labels are looked up by a scan, so the time grows with the square of this.
const MAX_PAIRS: usize = 1000;

pub(super) fn cef(line: &str, lenient: bool) -> Result<Option<Map>, String> {
    let names = ["vendor", "product", "version", "signature", "name", "severity"];
    let Some((version, mut fields, rest)) = header(line, "CEF:", &names, lenient)? else { return Ok(None) };
    let number = version.parse().map_err(|_| format!("`{version}` is not a version of CEF."))?;
    fields.insert("cefVersion", Value::Integer(number));
    fields.insert("extensions", extensions(rest, ' ', lenient)?.into());
    Ok(Some(fields))
}

pub(super) fn leef(line: &str, lenient: bool) -> Result<Option<Map>, String> {
    let names = ["vendor", "product", "version", "eventId"];
    let Some((version, mut fields, rest)) = header(line, "LEEF:", &names, lenient)? else { return Ok(None) };
    let number = version.parse().map_err(|_| format!("`{version}` is not a version of LEEF."))?;
    let declared = split_unescaped(rest, '|').and_then(|(written, after)| Some((separator(written)?, after)));
    let (separator, rest) = declared.unwrap_or(('\t', rest));
    fields.insert("leefVersion", Value::Double(number));
    fields.insert("extensions", extensions(rest, separator, lenient)?.into());
    Ok(Some(fields))
}

/// LEEF 2 may name its separator, as itself or in hexadecimal.
fn separator(written: &str) -> Option<char> {
    let mut letters = written.chars();
    match (letters.next(), letters.next()) {
        (letter, None) => letter.or(Some('\t')),
        _ => char::from_u32(u32::from_str_radix(written.trim_start_matches(['0', 'x']), 16).ok()?),
    }
}

/// The version, the named fields, and the text after them.
fn header<'a>(
    line: &'a str,
    mark: &str,
    names: &[&str],
    lenient: bool,
) -> Result<Option<(&'a str, Map, &'a str)>, String> {
    let short = |found| format!("The header has {found} of its {} fields, each ended by `|`.", names.len() + 1);
    let Some((prefix, rest)) = line.split_once(mark) else { return Ok(None) };
    let (version, mut rest) = rest.split_once('|').ok_or_else(|| short(0))?;
    let mut fields = Map::new();
    if !lenient && !prefix.trim().is_empty() {
        fields.insert("prefix", prefix.trim().into());
    }
    for (at, &name) in names.iter().enumerate() {
        let value;
        (value, rest) = split_unescaped(rest, '|').ok_or_else(|| short(at + 1))?;
        fields.insert(name, unescape(value, lenient));
    }
    Ok(Some((version.trim(), fields, rest)))
}

/// A value may hold the separator, so it runs on until a piece starts with a key.
fn extensions(text: &str, separator: char, lenient: bool) -> Result<Map, String> {
    let (mut pairs, mut at) = (Vec::<(&str, usize, usize)>::new(), 0);
    for piece in text.split(separator) {
        let end = at + piece.len();
        let key = split_unescaped(piece, '=').map(|(key, _)| key).filter(|key| !key.trim().is_empty());
        match (key, pairs.last_mut()) {
            (Some(key), _) => pairs.push((key.trim(), at + key.len() + 1, end)),
            _ if piece.trim().is_empty() => {}
            (None, Some((.., last_end))) => *last_end = end,
            (None, None) => return Err("What follows the header does not start with `key=value`.".to_owned()),
        }
        at = end + separator.len_utf8();
    }
    if pairs.len() > MAX_PAIRS {
        return Err(format!("The event has over {MAX_PAIRS} `key=value` pairs. Check that each is on its own line."));
    }
    let written: Map<&str> = pairs.iter().map(|&(key, start, end)| (key, text[start..end].trim())).collect();
    // `cs1Label=rule` renames `cs1`, unless another field has that name.
    let mut fields = Map::new();
    let (mut labelled, mut used) = (Vec::new(), Vec::new());
    for (key, value) in written.iter() {
        let is_free = |label: &&&str| written.get(label).is_none() && fields.get(label).is_none();
        match written.get(&format!("{key}Label")).filter(is_free) {
            Some(label) => {
                fields.insert(*label, unescape(value, lenient));
                used.push(format!("{key}Label"));
            }
            None if key.ends_with("Label") => labelled.push((key, value)),
            None => drop(fields.insert(key.clone(), unescape(value, lenient))),
        }
    }
    for (key, label) in labelled.into_iter().filter(|(key, _)| !lenient && !used.iter().any(|used| used == *key)) {
        fields.insert(key.clone(), unescape(label, lenient));
    }
    Ok(fields)
}

fn split_unescaped(text: &str, mark: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    text.split_once(|letter| {
        let found = letter == mark && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        found
    })
}

fn unescape(written: &str, lenient: bool) -> Value {
    if lenient || !written.contains('\\') {
        return written.into();
    }
    let (mut text, mut letters) = (String::new(), written.chars().peekable());
    while let Some(letter) = letters.next() {
        let escaped = letters.next_if(|next| letter == '\\' && r"\|=nr".contains(*next));
        text.push(match escaped {
            Some('n') => '\n',
            Some('r') => '\r',
            other => other.unwrap_or(letter),
        });
    }
    text.into()
}
