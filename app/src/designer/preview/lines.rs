//! A record as lines, one for each field, and how they differ from another record's.

use std::collections::HashMap;

use millrace_model::path::ListedName;
use millrace_protocol::RecordView;
use serde_json::Value;

use crate::kit::format;

/// The furthest from 1970 that a browser's dates reach.
const MAX_DATE_MILLIS: u64 = 8_640_000_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    Added,
    Changed,
    Removed,
}

impl Difference {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Content {
    Text(String),
    /// Said about the value rather than being it: `null`, `3 fields`.
    Note(String),
    Container(String),
}

#[derive(Clone)]
pub struct Line {
    pub path: String,
    pub depth: usize,
    pub name: String,
    pub type_name: String,
    pub content: Content,
    pub difference: Option<Difference>,
}

pub fn field_lines(record: &RecordView) -> Vec<Line> {
    let mut lines = Vec::new();
    add_children(record, &record.value, "", 0, &mut lines);
    if lines.is_empty() {
        lines.push(line(record, &record.value, "/".to_owned(), "/".to_owned(), 0));
    }
    lines
}

pub fn attribute_lines(record: &RecordView) -> Vec<Line> {
    let line = |(name, value): (&String, &String)| Line {
        path: format!("@{name}"),
        depth: 0,
        name: format!("@{name}"),
        type_name: "ATTRIBUTE".to_owned(),
        content: text(value),
        difference: None,
    };
    record.attributes.iter().map(line).collect()
}

/// Marks the lines of `own` that `other` has otherwise, and gives `if_absent` to those that it lacks.
pub fn mark_differences(own: &mut [Line], other: &[Line], if_absent: Difference) {
    let other: HashMap<_, _> = other.iter().map(|line| (&line.path, line)).collect();
    for line in own {
        line.difference = match other.get(&line.path) {
            None => Some(if_absent),
            Some(twin) if twin.type_name != line.type_name => Some(Difference::Changed),
            // A map or a list differs in its members, which are marked themselves.
            Some(Line { content: Content::Container(_), .. }) if matches!(line.content, Content::Container(_)) => None,
            Some(twin) => (twin.content != line.content).then_some(Difference::Changed),
        };
    }
}

fn add_children(record: &RecordView, parent: &Value, path: &str, depth: usize, lines: &mut Vec<Line>) {
    let children: Vec<_> = match parent {
        Value::Object(members) => {
            members.iter().map(|(name, value)| (format!("{path}/{}", ListedName(name)), name.clone(), value)).collect()
        }
        Value::Array(items) => {
            items.iter().zip(0..).map(|(value, at)| (format!("{path}[{at}]"), format!("[{at}]"), value)).collect()
        }
        _ => return,
    };
    for (path, name, value) in children {
        lines.push(line(record, value, path.clone(), name, depth));
        add_children(record, value, &path, depth + 1, lines);
    }
}

fn line(record: &RecordView, value: &Value, path: String, name: String, depth: usize) -> Line {
    let type_name = record.types.get(&path).cloned().unwrap_or_default();
    let content = match value {
        Value::Null => Content::Note("null".to_owned()),
        Value::Object(members) => Content::Container(format::plural(members.len(), "field")),
        Value::Array(items) => Content::Container(format::plural(items.len(), "item")),
        Value::String(string) => text(string),
        // `Value` holds a whole number as one, so no 64-bit integer is rounded on its way here.
        Value::Bool(_) | Value::Number(_) => {
            Content::Text(time(value, &type_name).unwrap_or_else(|| value.to_string()))
        }
    };
    Line { path, depth, name, type_name, content, difference: None }
}

fn text(string: &str) -> Content {
    if string.is_empty() { Content::Note("empty".to_owned()) } else { Content::Text(string.to_owned()) }
}

fn time(value: &Value, type_name: &str) -> Option<String> {
    let is_time = matches!(type_name, "DATE" | "TIME" | "DATETIME");
    let millis = value.as_i64().filter(|millis| is_time && millis.unsigned_abs() <= MAX_DATE_MILLIS)?;
    Some(js_sys::Date::new(&(millis as f64).into()).to_iso_string().into())
}
