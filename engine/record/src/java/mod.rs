//! Java's conventions for numbers, text, dates and regular expressions, which pipelines' results depend on.

mod charset;
mod date;
mod number;
mod regex;
mod text;

pub use charset::Charset;
pub use date::{DatePattern, Moment, ZonedPattern, date_text, time_zone, zone_id, zoned_text};
pub use number::{decimal_text, double_text, float_text, parse_double};
pub use regex::{Groups, Regex};
pub use text::{hash_order, trim, utf16_length, utf16_slice, value_text};

/// A pattern, zone, charset or date that cannot be used. The message names the cause, and may quote the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
