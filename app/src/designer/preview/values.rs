//! A field's value as text, and back. No whole number or decimal passes through a float on either way.

use serde_json::Value;

/// The types that a value can be typed in as.
pub const TYPES: [&str; 15] = [
    "STRING",
    "BOOLEAN",
    "CHAR",
    "BYTE",
    "SHORT",
    "INTEGER",
    "LONG",
    "FLOAT",
    "DOUBLE",
    "DECIMAL",
    "DATE",
    "TIME",
    "DATETIME",
    "ZONED_DATETIME",
    "BYTE_ARRAY",
];

/// The furthest from 1970 that a browser's dates reach.
const MAX_DATE_MILLIS: u64 = 8_640_000_000_000_000;

pub fn text(value: &Value, type_name: &str) -> String {
    match (value, value.as_i64()) {
        (Value::Null, _) => String::new(),
        (Value::String(text), _) => text.clone(),
        (_, Some(millis)) if is_time(type_name) && millis.unsigned_abs() <= MAX_DATE_MILLIS => iso(millis as f64),
        _ => value.to_string(),
    }
}

/// The value in the form of [`millrace_protocol::RecordView`], or what to write instead.
pub fn parse(text: &str, type_name: &str) -> Result<Value, String> {
    let word = text.trim();
    let whole = |min: i64, max: i64| {
        let number = word.parse().ok().filter(|number| (min..=max).contains(number));
        number.map(Value::from).ok_or_else(|| format!("Write a whole number from {min} to {max}."))
    };
    let (value, remedy) = match type_name {
        "BYTE" => return whole(i8::MIN.into(), i8::MAX.into()),
        "SHORT" => return whole(i16::MIN.into(), i16::MAX.into()),
        "INTEGER" => return whole(i32::MIN.into(), i32::MAX.into()),
        "LONG" => return whole(i64::MIN, i64::MAX),
        "BOOLEAN" => (word.parse::<bool>().ok().map(Value::from), "Write true or false."),
        "CHAR" => ((text.chars().count() == 1).then(|| text.into()), "Write exactly one character."),
        "FLOAT" => (fraction(word, f32::MAX.into()), "Write a number such as 12.5, below 3.4e38."),
        "DOUBLE" => (fraction(word, f64::MAX), "Write a number such as 12.5, below 1.8e308."),
        "DECIMAL" => (is_number(word).then(|| word.into()), "Write a number such as 12.50."),
        "BYTE_ARRAY" => (is_base64(word).then(|| word.into()), "Write the bytes in base64, such as aGk=."),
        // Only the engine knows the zones, so it judges these.
        "ZONED_DATETIME" => (Some(word.into()), ""),
        _ if is_time(type_name) => (
            word.parse().ok().or_else(|| millis(word)).map(Value::from),
            "Write a time in UTC, such as 2026-03-09T14:05:00Z, or milliseconds since 1970.",
        ),
        _ => return Ok(text.into()),
    };
    value.ok_or_else(|| remedy.to_owned())
}

fn is_time(type_name: &str) -> bool {
    matches!(type_name, "DATE" | "TIME" | "DATETIME")
}

/// Rust would also read `inf` and `nan`.
fn is_number(word: &str) -> bool {
    word.parse::<f64>().is_ok() && word.contains(|letter: char| letter.is_ascii_digit())
}

/// JSON has no numbers that are not finite, so those travel as text.
fn fraction(word: &str, max: f64) -> Option<Value> {
    if matches!(word, "NaN" | "Infinity" | "-Infinity") {
        return Some(word.into());
    }
    word.parse::<f64>().ok().filter(|number| number.abs() <= max).map(Value::from)
}

fn is_base64(word: &str) -> bool {
    let digits = word.trim_end_matches('=');
    word.len().is_multiple_of(4)
        && word.len() - digits.len() <= 2
        && digits.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}

/// A browser reads 31 February as a day in March, so only a time that it writes back alike is accepted.
fn millis(word: &str) -> Option<i64> {
    let time = word.trim_end_matches('Z');
    let millis = js_sys::Date::parse(&format!("{time}{}Z", if time.contains('T') { "" } else { "T00:00" }));
    (millis.is_finite() && iso(millis).starts_with(time)).then_some(millis as i64)
}

fn iso(millis: f64) -> String {
    js_sys::Date::new(&millis.into()).to_iso_string().into()
}
