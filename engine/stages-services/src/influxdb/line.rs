//! The line protocol.

use std::collections::BTreeMap;
use std::fmt::Write;

use millrace_record::{CompactString, RecordError, Value, java};

use crate::text;

const UNWRITABLE: &str = "unwritable_point";
const IN_MEASUREMENT: &[char] = &[',', ' '];
const IN_NAMES: &[char] = &[',', ' ', '='];

pub struct Point<'a> {
    pub measurement: &'a str,
    /// In the order that InfluxDB wants them.
    pub tags: &'a BTreeMap<&'a str, CompactString>,
    /// At least one, and none null.
    pub values: &'a [(&'a str, &'a Value)],
    pub nanoseconds: i64,
}

impl Point<'_> {
    pub fn write(&self, whole_numbers_as_floats: bool, line: &mut String) -> Result<(), RecordError> {
        if self.measurement.starts_with('#') {
            return Err(unwritable("measurement", self.measurement, "would be taken for a comment"));
        }
        push_escaped("measurement", self.measurement, IN_MEASUREMENT, line)?;
        for (name, value) in self.tags {
            push_key(',', "tag", name, line)?;
            push_escaped("tag value", value, IN_NAMES, line)?;
        }
        for (at, (name, value)) in self.values.iter().enumerate() {
            push_key(if at == 0 { ' ' } else { ',' }, "field", name, line)?;
            push_value(name, value, whole_numbers_as_floats, line)?;
        }
        let _ = writeln!(line, " {}", self.nanoseconds);
        Ok(())
    }
}

fn push_key(separator: char, what: &str, name: &str, line: &mut String) -> Result<(), RecordError> {
    if name == "time" {
        return Err(unwritable(what, name, "has a name that InfluxDB keeps for itself"));
    }
    line.push(separator);
    push_escaped(what, name, IN_NAMES, line)?;
    line.push('=');
    Ok(())
}

/// Outside a string, the protocol has no way to write a line break, nor to escape a backslash.
fn push_escaped(what: &str, text: &str, special: &[char], line: &mut String) -> Result<(), RecordError> {
    let would_escape = |rest: &str| rest.is_empty() || rest.starts_with([',', ' ', '=', '"']);
    if text.is_empty() || text.contains(char::is_control) {
        return Err(unwritable(what, text, "is blank, or has a control character such as a line break"));
    }
    if text.match_indices('\\').any(|(at, _)| would_escape(&text[at + 1..])) {
        return Err(unwritable(what, text, "has a backslash where InfluxDB would take it for an escape"));
    }
    push_with_backslashes(text, special, line);
    Ok(())
}

fn push_with_backslashes(text: &str, special: &[char], line: &mut String) {
    for letter in text.chars() {
        if special.contains(&letter) {
            line.push('\\');
        }
        line.push(letter);
    }
}

fn push_value(name: &str, value: &Value, whole_as_float: bool, line: &mut String) -> Result<(), RecordError> {
    let float = match value {
        Value::Double(number) => Some(*number),
        Value::Float(number) => Some((*number).into()),
        Value::Decimal(number) => Some(java::decimal_text(number).parse().unwrap_or(f64::NAN)),
        _ => None,
    };
    let _ = match (value, float, value.as_whole().or(value.as_millis())) {
        (Value::Boolean(flag), ..) => write!(line, "{flag}"),
        (_, Some(number), _) if number.is_finite() => write!(line, "{number:?}"),
        (_, Some(_), _) => return Err(unwritable("field", name, "is not a finite number")),
        (.., Some(number)) => write!(line, "{number}{}", if whole_as_float { "" } else { "i" }),
        _ => {
            let unfit = || unwritable("field", name, &format!("is {}", text::kind_of(value)));
            line.push('"');
            push_with_backslashes(&text::of_scalar(value, None).ok_or_else(unfit)?, &['"', '\\'], line);
            line.write_char('"')
        }
    };
    Ok(())
}

fn unwritable(what: &str, text: &str, problem: &str) -> RecordError {
    RecordError::new(UNWRITABLE, format!("The {what} {text:?} {problem}."))
}
