//! The names of buckets and keys.

use millrace_stage::SettingError;
use serde::{Deserialize, Serialize};

const MAX_KEY_BYTES: usize = 1024;
/// The stores that keep objects as files allow no more.
const MAX_PART_BYTES: usize = 255;

/// A folder of a bucket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub bucket: String,
    /// Empty, or ending in a slash.
    pub prefix: String,
}

impl Location {
    /// The bucket may be written as `s3://bucket/folder`. Each argument is a setting's name and its value.
    pub fn new(bucket: (&str, &str), folder: (&str, &str)) -> Result<Self, SettingError> {
        let whole = bucket.1.trim().trim_start_matches("s3://");
        let (name, within) = whole.split_once('/').unwrap_or((whole, ""));
        check_bucket(name).map_err(|fault| SettingError::new(bucket.0, fault))?;
        let prefix = [prefix(bucket.0, within)?, prefix(folder.0, folder.1)?].concat();
        Ok(Self { bucket: name.to_owned(), prefix })
    }
}

/// The folder that a setting names.
pub fn prefix(field: &str, folder: &str) -> Result<String, SettingError> {
    match folder.trim_start_matches('/') {
        "" => Ok(String::new()),
        folder if !is_addressable(folder) => Err(SettingError::new(field, "It cannot have `.` or `..` as a part.")),
        folder => Ok(format!("{}/", folder.strip_suffix('/').unwrap_or(folder))),
    }
}

/// The name may become part of a host's.
pub fn check_bucket(name: &str) -> Result<(), String> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || ".-_".contains(letter);
    let has_form = name.starts_with(|first: char| first.is_ascii_alphanumeric()) && name.chars().all(is_allowed);
    if has_form && (3..=63).contains(&name.len()) {
        return Ok(());
    }
    Err(format!("`{name}` is not a bucket's name, which has 3 to 63 letters, digits, dots and hyphens."))
}

/// In a URL, `.` and `..` would lead to another object, or to another bucket.
pub fn is_addressable(key: &str) -> bool {
    !key.split('/').any(|part| matches!(part, "." | ".."))
}

/// Refuses a key that some store would, since that is found out only once its records have been accepted.
pub fn check_new_key(key: &str) -> Result<(), String> {
    let fault = if !is_addressable(key) {
        "has `.` or `..` as a part".to_owned()
    } else if key.len() > MAX_KEY_BYTES || key.split('/').any(|part| part.len() > MAX_PART_BYTES) {
        format!("has over {MAX_KEY_BYTES} bytes, or over {MAX_PART_BYTES} between two slashes")
    } else if key.contains(char::is_control) {
        "holds a control character".to_owned()
    } else if key.split('/').any(str::is_empty) {
        "has an empty part".to_owned()
    } else {
        return Ok(());
    };
    Err(format!("The key `{key}` {fault}."))
}
