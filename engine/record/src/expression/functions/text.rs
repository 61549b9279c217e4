//! `str:` functions that search, cut and change text. Lengths and indexes count UTF-16 units.

use compact_str::CompactString;

use super::integer;
use crate::expression::coerce::{self, MAX_TEXT_LENGTH};
use crate::expression::{Evaluated, fail};
use crate::java::{self, Regex};
use crate::{Map, Value};

functions! { frame;
    Nothing {
        /// Removes spaces and control characters from both ends.
        "str:trim"(text: text) => java::trim(&text);
        /// The text in upper case.
        "str:toUpper"(text: text) => in_case(&text, str::make_ascii_uppercase, CompactString::from_str_to_uppercase);
        /// The text in lower case.
        "str:toLower"(text: text) => in_case(&text, str::make_ascii_lowercase, CompactString::from_str_to_lowercase);
        /// The length of the text.
        "str:length"(text: text) => integer(Some(java::utf16_length(&text)));
        /// Whether the text is null or empty.
        "str:isNullOrEmpty"(text: text) => text.is_empty();
        /// Whether the part is in the text.
        "str:contains"(text: text, part: text) => text.contains(&*part);
        /// Whether the text starts with the prefix.
        "str:startsWith"(text: text, prefix: text) => text.starts_with(&*prefix);
        /// Whether the text ends with the suffix.
        "str:endsWith"(text: text, suffix: text) => text.ends_with(&*suffix);
        /// Where the part first occurs, counting from 0, or -1.
        "str:indexOf"(text: text, part: text) => index(&text, text.find(&*part));
        /// Where the part last occurs, counting from 0, or -1.
        "str:lastIndexOf"(text: text, part: text) => index(&text, text.rfind(&*part));
        /// The two texts, joined.
        "str:concat"(first: text, second: text) => {
            coerce::check_length(first.len() + second.len())?;
            CompactString::from(first) + &*second
        };
        /// The text from `start` up to, but without, `end`.
        "str:substring"(text: text, start: count, end: count) => substring(&text, start, end)?;
        /// At most so many characters from the start of the text.
        "str:truncate"(text: text, length: count) => substring(&text, 0, length)?;
        /// Replaces each occurrence of one text by another.
        "str:replace"(text: text, old: text, new: text) => {
            coerce::check_length(text.matches(&*old).count().saturating_mul(new.len()))?;
            text.replace(&*old, &new)
        };
        /// Whether the whole text matches a regular expression.
        "str:matches"(text: text, regex: regex) => regex.matches(&text)?;
        /// Replaces each match of a regular expression. `$1` in the replacement is the first group.
        "str:replaceAll"(text: text, regex: regex, replacement: text) =>
            CompactString::from(regex.replace_all(&text, &replacement, MAX_TEXT_LENGTH)?);
        /// A group of the first match of a regular expression, or null.
        "str:regExCapture"(text: text, regex: regex, group: count) => capture(&text, &regex, group)?;
        /// A list of the parts between separators, trimmed and without the empty ones.
        "str:split"(text: text, separator: text) => parts(&text, &separator)?.map(Value::from).collect::<Vec<_>>();
        /// A map of the pairs in text such as `a=1&b=2`.
        "str:splitKV"(text: text, pair_separator: text, key_separator: text) =>
            pairs(&text, &pair_separator, &key_separator)?;
    }
}

fn index(text: &str, found: Option<usize>) -> i32 {
    integer(found.map(|at| java::utf16_length(&text[..at])))
}

#[inline(always)]
fn substring(text: &str, start: usize, end: usize) -> Evaluated<CompactString> {
    if text.is_ascii()
        && let Some(part) = text.get(start..end)
    {
        return Ok(part.into());
    }
    if start > end && !text.is_empty() && start <= java::utf16_length(text) {
        return fail(format!("A substring cannot start at {start} and end at {end}"));
    }
    Ok(java::utf16_slice(text, start, end).into())
}

#[inline]
fn in_case(
    text: &str,
    change_ascii: impl FnOnce(&mut str),
    change_any: impl FnOnce(&str) -> CompactString,
) -> CompactString {
    if !text.is_ascii() {
        return change_any(text);
    }
    let mut changed = CompactString::new(text);
    change_ascii(changed.as_mut_str());
    changed
}

fn capture<'t>(text: &'t str, regex: &Regex, group: usize) -> Evaluated<Option<&'t str>> {
    let Some(groups) = regex.find(text)? else { return Ok(None) };
    match groups.get(group) {
        Some(found) => Ok(found.clone().map(|range| &text[range])),
        None => fail(format!("There is no group {group}: the regular expression has {}", regex.group_count())),
    }
}

fn parts<'t>(text: &'t str, separator: &str) -> Evaluated<impl Iterator<Item = &'t str>> {
    if separator.is_empty() && !text.is_empty() {
        return fail("The separator cannot be empty");
    }
    Ok(text.split(separator).map(str::trim).filter(|part| !part.is_empty()))
}

fn pairs(text: &str, pair_separator: &str, key_separator: &str) -> Evaluated<Map> {
    let split = parts(text, pair_separator)?.map(|pair| match pair.split_once(key_separator) {
        Some((key, value)) if !key_separator.is_empty() => Ok((key, Value::from(value))),
        _ => coerce::mismatch(&format!("a key, '{key_separator}' and a value"), &pair.into()),
    });
    let mut entries = split.collect::<Evaluated<Vec<_>>>()?;
    java::hash_order(&mut entries);
    let count = entries.len();
    let map: Map = entries.into_iter().collect();
    if map.len() == count { Ok(map) } else { coerce::mismatch("each key once", &text.into()) }
}
