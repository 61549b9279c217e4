//! Records as a test writes them: plain YAML, with `{$type: value}` wherever that would suggest another type.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use millrace_record::{Record, Type, Value};
use millrace_stage::{Json, Settings, json};

/// In place of a value: anything, as long as the field is there.
pub const ANY: &str = "$any";
pub const ATTRIBUTES: &str = "$attributes";
pub const FIELD_ATTRIBUTES: &str = "$field_attributes";

#[derive(Clone, Copy, PartialEq)]
pub enum Typing {
    /// So that just the same record can be made of it.
    Exact,
    /// Without the types that seldom matter: the size of a whole number, the kind of a map, and that of a null.
    Loose,
}

pub fn tag(of: Type) -> String {
    format!("${}", of.name().to_lowercase())
}

/// With the header attributes that are wanted.
pub fn record(record: &Record, typing: Typing, is_wanted: impl Fn(&str) -> bool) -> Json {
    let mut shown = record.to_preview();
    shown.attributes.retain(|name, _| is_wanted(name));
    let mut extras = Settings::new();
    extras.extend((!shown.attributes.is_empty()).then(|| (ATTRIBUTES.to_owned(), json!(shown.attributes))));
    if typing == Typing::Exact && !shown.field_attributes.is_empty() {
        extras.insert(FIELD_ATTRIBUTES.to_owned(), json!(shown.field_attributes));
    }
    match value(&record.value, typing) {
        plain if extras.is_empty() => plain,
        Json::Object(fields) => fields.into_iter().chain(extras).collect(),
        other => [(tag(record.value.value_type()), other)].into_iter().chain(extras).collect(),
    }
}

pub fn value(value: &Value, typing: Typing) -> Json {
    let is_plain = match value {
        Value::String(text) => *text != ANY,
        Value::Double(number) => number.is_finite(),
        Value::Null(Type::String) | Value::Boolean(_) | Value::Long(_) | Value::List(_) | Value::Map(_) => true,
        Value::Null(_) | Value::Short(_) | Value::Integer(_) | Value::ListMap(_) => typing == Typing::Loose,
        _ => false,
    };
    if is_plain { bare(value, typing) } else { typed(value, typing) }
}

pub fn typed(value: &Value, typing: Typing) -> Json {
    json!({ tag(value.value_type()): bare(value, typing) })
}

/// Without its own type.
pub fn bare(of: &Value, typing: Typing) -> Json {
    let escaped = |name: &str| if name.starts_with('$') { format!("${name}") } else { name.to_owned() };
    match (of, of.as_millis().map(Timestamp::from_millisecond)) {
        (Value::List(items), _) => items.iter().map(|item| value(item, typing)).collect(),
        (Value::Map(map) | Value::ListMap(map), _) => {
            map.iter().map(|(name, field)| (escaped(name), value(field, typing))).collect()
        }
        (Value::Date(_) | Value::Time(_) | Value::DateTime(_), Some(Ok(moment))) => moment.to_string().into(),
        _ => Record::new(of.clone()).to_preview().value,
    }
}

/// Of an ISO date, time of day or both. One without an offset is in UTC.
pub fn millis(text: &str) -> Option<i64> {
    let civil = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let of_day = || {
        let since_midnight: SignedDuration = text.parse::<Time>().ok()?.duration_since(Time::midnight());
        Timestamp::from_duration(since_midnight).ok().filter(|_| text.contains(':'))
    };
    // Digits alone are milliseconds, and not a date without its hyphens.
    text.parse().ok().or_else(|| Some(text.parse().ok().or_else(civil).or_else(of_day)?.as_millisecond()))
}
