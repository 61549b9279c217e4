//! Values as text, and text as settings.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use millrace_model::Stage;
use millrace_record::{CompactString, Value, java};
use millrace_stage::json;

/// The text of a single value; nothing for a null, a map, a list or a file. Dates are in ISO 8601, in UTC, unless a
/// zone is given in which to print them as Java does.
pub fn of_scalar(value: &Value, java_zone: Option<&TimeZone>) -> Option<CompactString> {
    if value.is_null() || value.value_type().is_container() || matches!(value, Value::FileRef(_)) {
        return None;
    }
    let instant = value.as_millis().filter(|_| java_zone.is_none()).and_then(|at| Timestamp::from_millisecond(at).ok());
    Some(match instant {
        Some(instant) => instant.to_string().into(),
        None => java::value_text(value, java_zone.unwrap_or(&TimeZone::UTC)),
    })
}

/// How a setting holds text that must not be taken for an expression.
pub fn literal(text: &str) -> String {
    text.replace("${", "${'$'}{")
}

/// As an error message calls it.
pub fn kind_of(value: &Value) -> String {
    if value.is_null() { "null".to_owned() } else { format!("of type {}", value.value_type()) }
}

/// The reader of a connection that no origin can read. It gives the item's name, and nothing of what is in it.
pub fn name_only(item: &[String]) -> Stage {
    let data = literal(&json!({"name": item.join(" / ")}).to_string());
    let settings = [("data".to_owned(), data.into()), ("format".to_owned(), "json".into())].into_iter().collect();
    Stage { settings, ..Stage::new("item", "dev_raw_data") }
}
