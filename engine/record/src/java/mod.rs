//! Java's conventions for numbers, text, dates and regular expressions, which pipelines' results depend on.

mod base64;
mod charset;
mod date;
mod number;
mod properties;
mod regex;
mod text;

pub use base64::{decode_base64, encode_base64};
pub use charset::Charset;
pub use date::{DatePattern, Moment, ZonedPattern, date_text, time_zone, zone_id, zoned_text};
pub(crate) use number::leading_decimal;
pub use number::{
    ShortDecimal, append_double, decimal_text, double_text, float_text, parse_double, short_decimal, with_double_text,
};
pub use properties::property;
pub use regex::{Groups, Matcher, Regex};
pub use text::{hash_order, trim, utf16_length, utf16_slice, value_text};

/// A pattern, zone, charset or date that cannot be used. The message names the cause, and may quote the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Checks lines of `[[argument…], result]`, where the result is what Java 17 gives, or null where it throws.
#[cfg(test)]
fn assert_agrees_with_java(cases: &str, run: impl Fn(&[&str]) -> Result<String, Error>) {
    let differences = cases.lines().filter_map(|line| {
        let (arguments, expected): (Vec<String>, Option<String>) = serde_json::from_str(line).unwrap();
        let actual = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
        (actual.as_ref().ok() != expected.as_ref()).then(|| format!("{line}\n    but got {actual:?}\n"))
    });
    let differences: String = differences.collect();
    assert!(cases.lines().count() > 0 && differences.is_empty(), "{differences}");
}
