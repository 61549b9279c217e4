//! Names and text, as Snowflake's SQL wants them.

pub fn quoted_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn quoted_text(text: &str) -> String {
    format!("'{}'", escaped_text(text))
}

/// For a place between single quotes, where a backslash is special too.
pub fn escaped_text(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\'', "''").replace('\0', "\\u0000")
}

/// The stored name of what a user has written: as it is if in double quotes, and otherwise in capitals if `upper_case`.
pub fn stored_name(written: &str, upper_case: bool) -> String {
    let written = written.trim();
    match written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None if upper_case => written.to_uppercase(),
        None => written.to_owned(),
    }
}

pub fn is_possible_name(name: &str) -> bool {
    (1..=255).contains(&name.chars().count()) && !name.contains(char::is_control)
}

/// Such as `"DB"."PUBLIC"."ORDERS"`.
pub fn qualified(names: &[impl AsRef<str>]) -> String {
    names.iter().map(|name| quoted_name(name.as_ref())).collect::<Vec<_>>().join(".")
}
