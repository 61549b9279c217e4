//! The names of instances: the template's, and a suffix.

use millrace_model::secrets::REFERENCE_PREFIX;
use time::OffsetDateTime;

use crate::error::{Error, Result};
use crate::text::MAX_NAME_CHARS;

const SEPARATOR: &str = " - ";
const MAX_SUFFIX_CHARS: usize = 120;

/// A long name gives way to the suffix, which is what tells instances apart.
pub fn name(template: &str, suffix: &str) -> String {
    let room = MAX_NAME_CHARS - SEPARATOR.len() - suffix.chars().count();
    format!("{}{SEPARATOR}{suffix}", template.chars().take(room).collect::<String>())
}

/// Those of one request are created at the same moment, so each has its `place` among them too.
pub fn time_stamp(now: i64, place: Option<usize>) -> Result<String> {
    let at = OffsetDateTime::from_unix_timestamp(now.div_euclid(1000)).map_err(Error::internal)?;
    let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
    Ok(format!("{} {:02}:{:02}:{:02} UTC{place}", at.date(), at.hour(), at.minute(), at.second()))
}

/// From a parameter's sealed value. A long one keeps its end, which is where paths and URLs differ.
pub fn from_value(parameter: &str, sealed: &str) -> Result<String> {
    let refusal = |fault: &str| {
        Error::bad_request(format!("The value of {parameter} {fault}, so it cannot be part of a name."))
            .at(format!("parameters.{parameter}"))
    };
    if sealed.contains(REFERENCE_PREFIX) {
        return Err(refusal("holds a secret"));
    }
    let line = sealed.split(char::is_control).collect::<Vec<_>>().join(" ");
    match line.trim().chars().count() {
        0 => Err(refusal("is blank")),
        1..=MAX_SUFFIX_CHARS => Ok(line.trim().to_owned()),
        length => Ok(std::iter::once('…').chain(line.trim().chars().skip(length + 1 - MAX_SUFFIX_CHARS)).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_always_fits_and_keeps_the_end_of_its_suffix() {
        let suffix = from_value("P", &format!("{}\nend", "é".repeat(500))).unwrap();
        let name = name(&"ü".repeat(MAX_NAME_CHARS), &suffix);
        assert_eq!(name.chars().count(), MAX_NAME_CHARS);
        assert!(name.contains("ü - …é") && name.ends_with("é end"), "{name}");
    }

    #[test]
    fn a_time_stamp_is_in_utc() {
        assert_eq!(time_stamp(1_772_330_405_999, None).unwrap(), "2026-03-01 02:00:05 UTC");
        assert_eq!(time_stamp(0, Some(2)).unwrap(), "1970-01-01 00:00:00 UTC (2)");
    }
}
