//! A record as lines, one for each field, and how they differ from another record's.
//!
//! Lines are made as they are asked for, so a huge record costs no more than the part of it that is shown.

use std::iter;

use millrace_model::path::ListedName;
use millrace_protocol::RecordView;
use serde_json::Value;

use super::values;
use crate::kit::format;

pub const ATTRIBUTE: &str = "ATTRIBUTE";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Content {
    Text(String),
    /// Said about the value rather than being it: `null`, `empty`.
    Note(&'static str),
    /// A map or a list that has members, which follow it: `3 fields`.
    Container(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Line {
    /// A field's path, or an attribute's: `@name` in the header, and `/field@name` on a field.
    pub path: String,
    pub depth: usize,
    pub name: String,
    pub type_name: String,
    pub content: Content,
    pub difference: Option<Difference>,
}

/// A record, seen beside the one that it came from or became.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    record: &'a RecordView,
    other: Option<&'a RecordView>,
    /// What it means that the other lacks a field.
    if_absent: Difference,
}

/// A field, and the other record's at the same path.
pub struct Node<'a> {
    pub path: String,
    pub value: &'a Value,
    name: String,
    depth: usize,
    twin: Option<&'a Value>,
}

impl<'a> Side<'a> {
    pub fn input(record: &'a RecordView, output: Option<&'a RecordView>) -> Self {
        Self { record, other: output, if_absent: Difference::Removed }
    }

    pub fn output(record: &'a RecordView, input: Option<&'a RecordView>) -> Self {
        Self { record, other: input, if_absent: Difference::Added }
    }

    pub fn alone(record: &'a RecordView) -> Self {
        Self::output(record, None)
    }

    /// Every field, each before its members, but for the members of paths that `is_folded`.
    pub fn nodes(self, is_folded: impl Fn(&str) -> bool + 'a) -> impl Iterator<Item = Node<'a>> {
        let (value, twin) = (&self.record.value, self.other.map(|other| &other.value));
        let root = Node { path: "/".to_owned(), name: "/".to_owned(), depth: 0, value, twin };
        let mut pending =
            vec![if has_members(value) { members(String::new(), 0, value, twin) } else { Box::new(iter::once(root)) }];
        iter::from_fn(move || {
            loop {
                let Some(node) = pending.last_mut()?.next() else {
                    pending.pop();
                    continue;
                };
                if has_members(node.value) && !is_folded(&node.path) {
                    pending.push(members(node.path.clone(), node.depth + 1, node.value, node.twin));
                }
                return Some(node);
            }
        })
    }

    pub fn fields(self, is_folded: impl Fn(&str) -> bool + 'a) -> impl Iterator<Item = Line> {
        self.nodes(is_folded).map(move |node| self.line(node))
    }

    /// With no parents above them, these go by their whole paths.
    pub fn changed_fields(self) -> impl Iterator<Item = Line> {
        let changed = self.nodes(|_| false).filter(move |node| self.difference(node).is_some());
        changed.map(move |node| self.line(Node { name: node.path.clone(), depth: 0, ..node }))
    }

    /// The header's, and then those of fields.
    pub fn attributes(self) -> impl Iterator<Item = Line> {
        let of_header = self.record.attributes.iter().map(|attribute| (None, attribute));
        let of_fields = self.record.field_attributes.iter();
        let of_fields = of_fields.flat_map(|(path, own)| own.iter().map(move |attribute| (Some(path), attribute)));
        of_header.chain(of_fields).map(move |(field, (name, value))| {
            let path = format!("{}@{name}", field.map_or("", String::as_str));
            let difference = self.other.and_then(|other| {
                let twins = field.map_or(Some(&other.attributes), |field| other.field_attributes.get(field));
                match twins.and_then(|twins| twins.get(name)) {
                    None => Some(self.if_absent),
                    Some(twin) => (twin != value).then_some(Difference::Changed),
                }
            });
            let (name, type_name) = (path.clone(), ATTRIBUTE.to_owned());
            Line { path, depth: 0, name, type_name, content: text(value), difference }
        })
    }

    /// One for each field and attribute that differs.
    pub fn differences(self) -> impl Iterator<Item = Difference> {
        let fields = self.nodes(|_| false).filter_map(move |node| self.difference(&node));
        fields.chain(self.attributes().filter_map(|line| line.difference))
    }

    pub fn type_at(self, path: &str) -> &'a str {
        self.record.types.get(path).map_or("", String::as_str)
    }

    fn difference(self, node: &Node) -> Option<Difference> {
        let other = self.other?;
        let Some(twin) = node.twin else { return Some(self.if_absent) };
        // A map or a list differs in its members, which are marked themselves.
        let is_same = (is_container(node.value) && is_container(twin)) || node.value == twin;
        (!is_same || self.record.types.get(&node.path) != other.types.get(&node.path)).then_some(Difference::Changed)
    }

    fn line(self, node: Node) -> Line {
        let (type_name, difference) = (self.type_at(&node.path), self.difference(&node));
        let content = match node.value {
            Value::Null => Content::Note("null"),
            Value::Object(members) if !members.is_empty() => Content::Container(format::plural(members.len(), "field")),
            Value::Array(items) if !items.is_empty() => Content::Container(format::plural(items.len(), "item")),
            Value::Object(_) | Value::Array(_) => Content::Note("empty"),
            value => text(&values::text(value, type_name)),
        };
        let Node { path, depth, name, .. } = node;
        Line { path, depth, name, type_name: type_name.to_owned(), content, difference }
    }
}

pub fn is_container(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

/// The first `length` characters of `text`, unless that is all of it.
pub fn beginning(text: &str, length: usize) -> Option<&str> {
    text.char_indices().nth(length).map(|(end, _)| &text[..end])
}

pub fn shortened(text: &str, length: usize) -> String {
    beginning(text, length).map_or_else(|| text.to_owned(), |start| format!("{start}…"))
}

fn has_members(value: &Value) -> bool {
    value.as_object().is_some_and(|members| !members.is_empty()) || value.get(0).is_some()
}

fn members<'a>(
    path: String,
    depth: usize,
    parent: &'a Value,
    twin: Option<&'a Value>,
) -> Box<dyn Iterator<Item = Node<'a>> + 'a> {
    match parent {
        Value::Object(members) => Box::new(members.iter().map(move |(name, value)| {
            let (path, twin) = (format!("{path}/{}", ListedName(name)), twin.and_then(|twin| twin.get(name)));
            Node { path, name: name.clone(), depth, value, twin }
        })),
        _ => Box::new(parent.as_array().into_iter().flatten().enumerate().map(move |(at, value)| {
            let twin = twin.and_then(|twin| twin.get(at));
            Node { path: format!("{path}[{at}]"), name: format!("[{at}]"), depth, value, twin }
        })),
    }
}

fn text(string: &str) -> Content {
    if string.is_empty() { Content::Note("empty") } else { Content::Text(string.to_owned()) }
}
