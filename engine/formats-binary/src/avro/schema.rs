//! A schema, compiled into a table of nodes so that it can refer to itself.

use std::collections::{HashMap, HashSet};

use millrace_record::{CompactString, Type};
use serde_json::Value as Json;

use crate::bounds::{MAX_DIGITS, contained, text};

pub(crate) type Id = usize;

#[derive(Debug)]
pub struct Schema {
    pub(super) text: String,
    nodes: Vec<Node>,
    pub(crate) root: Id,
}

#[derive(Debug)]
pub(crate) enum Node {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
    Enum(Vec<CompactString>),
    /// Without a size, it is stored as bytes.
    Decimal {
        precision: u64,
        scale: i64,
        size: Option<usize>,
    },
    Date,
    TimeMillis,
    TimeMicros,
    TimestampMillis,
    TimestampMicros,
    TimestampNanos,
    Array(Id),
    Map(Id),
    Union(Vec<Id>),
    Record(Vec<Field>),
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: CompactString,
    pub aliases: Vec<CompactString>,
    pub node: Id,
    pub default: Option<Json>,
}

impl Schema {
    /// Takes only a schema that keeps all of Avro's rules, so that any reader will take a file written with it.
    pub fn parse(json: &str) -> Result<Self, String> {
        let schema = Self::parse_loosely(json)?;
        contained(|| apache_avro::Schema::parse_str(json).map_err(text))?;
        Ok(schema)
    }

    /// Takes any names, as some writers do and Parquet's columns may have.
    pub fn parse_loosely(json: &str) -> Result<Self, String> {
        let parsed: Json = serde_json::from_str(json).map_err(|error| format!("the schema is not JSON: {error}"))?;
        let mut compiler = Compiler::default();
        let root = compiler.compile(&parsed, "")?;
        Ok(Self { text: json.to_owned(), nodes: compiler.nodes, root })
    }

    pub(crate) fn node(&self, id: Id) -> &Node {
        &self.nodes[id]
    }

    /// The branches of a union that are not null.
    pub(crate) fn non_null<'a>(&'a self, branches: &'a [Id]) -> impl Iterator<Item = Id> + 'a {
        branches.iter().copied().filter(|&branch| !matches!(self.node(branch), Node::Null))
    }
}

impl Node {
    /// The type of the field that it is read as.
    pub fn value_type(&self) -> Type {
        match self {
            Node::Boolean => Type::Boolean,
            Node::Int => Type::Integer,
            Node::Long | Node::TimeMicros | Node::TimestampMicros | Node::TimestampNanos => Type::Long,
            Node::Float => Type::Float,
            Node::Double => Type::Double,
            Node::Bytes | Node::Fixed(_) => Type::ByteArray,
            Node::String | Node::Enum(_) => Type::String,
            Node::Decimal { .. } => Type::Decimal,
            Node::Date => Type::Date,
            Node::TimeMillis => Type::Time,
            Node::TimestampMillis => Type::DateTime,
            Node::Array(_) => Type::List,
            Node::Null | Node::Map(_) | Node::Union(_) | Node::Record(_) => Type::Map,
        }
    }

    pub fn logical_type(&self) -> Option<&'static str> {
        Some(match self {
            Node::Decimal { .. } => "decimal",
            Node::Date => "date",
            Node::TimeMillis => "time-millis",
            Node::TimeMicros => "time-micros",
            Node::TimestampMillis => "timestamp-millis",
            Node::TimestampMicros => "timestamp-micros",
            Node::TimestampNanos => "timestamp-nanos",
            _ => return None,
        })
    }
}

#[derive(Default)]
struct Compiler {
    nodes: Vec<Node>,
    named: HashMap<String, Id>,
}

impl Compiler {
    fn compile(&mut self, json: &Json, namespace: &str) -> Result<Id, String> {
        let id = self.nodes.len();
        self.nodes.push(Node::Null);
        let kind = if json.is_object() { &json["type"] } else { json };
        self.nodes[id] = match kind {
            Json::Array(branches) if branches.iter().any(Json::is_array) => return Err("a union holds a union".into()),
            Json::Array(branches) => {
                Node::Union(branches.iter().map(|branch| self.compile(branch, namespace)).collect::<Result<_, _>>()?)
            }
            Json::Object(_) => return self.compile(kind, namespace),
            Json::String(kind) => match kind.as_str() {
                "array" => Node::Array(self.compile(&json["items"], namespace)?),
                "map" => Node::Map(self.compile(&json["values"], namespace)?),
                "record" | "error" | "enum" | "fixed" => self.define(id, kind, json, namespace)?,
                _ => match primitive(kind, json)? {
                    Some(node) => node,
                    None => {
                        let known = self.named.get(&format!("{namespace}.{kind}")).or_else(|| self.named.get(kind));
                        return known.copied().ok_or_else(|| format!("the schema has no type `{kind}`"));
                    }
                },
            },
            _ => return Err("a part of the schema has no type".to_owned()),
        };
        Ok(id)
    }

    fn define(&mut self, id: Id, kind: &str, json: &Json, namespace: &str) -> Result<Node, String> {
        let lacks = |part: &str| format!("a {kind} in the schema has no {part}");
        let name = json["name"].as_str().ok_or_else(|| lacks("name"))?;
        let (namespace, name) =
            name.rsplit_once('.').unwrap_or((json["namespace"].as_str().unwrap_or(namespace), name));
        self.named.insert(if namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") }, id);
        if kind == "enum" {
            return Ok(Node::Enum(names(&json["symbols"])));
        }
        if kind == "fixed" {
            let size = json["size"].as_u64().and_then(|size| size.try_into().ok()).ok_or_else(|| lacks("size"))?;
            return if json["logicalType"] == "decimal" { decimal(json, Some(size)) } else { Ok(Node::Fixed(size)) };
        }
        let (mut fields, mut seen) = (Vec::new(), HashSet::new());
        for field in json["fields"].as_array().ok_or_else(|| lacks("fields"))? {
            let name = field["name"].as_str().ok_or_else(|| lacks("name for a field"))?;
            if !seen.insert(name) {
                return Err(format!("the schema has two fields named `{name}`"));
            }
            let node = self.compile(&field["type"], namespace)?;
            let (aliases, default) = (names(&field["aliases"]), field.get("default").cloned());
            fields.push(Field { name: name.into(), aliases, node, default });
        }
        Ok(Node::Record(fields))
    }
}

/// An unknown logical type is read as the type that stores it, as Avro asks.
fn primitive(kind: &str, json: &Json) -> Result<Option<Node>, String> {
    Ok(Some(match (kind, json["logicalType"].as_str().unwrap_or_default()) {
        ("bytes", "decimal") => decimal(json, None)?,
        ("int", "date") => Node::Date,
        ("int", "time-millis") => Node::TimeMillis,
        ("long", "time-micros") => Node::TimeMicros,
        ("long", "timestamp-millis") => Node::TimestampMillis,
        ("long", "timestamp-micros") => Node::TimestampMicros,
        ("long", "timestamp-nanos") => Node::TimestampNanos,
        ("null", _) => Node::Null,
        ("boolean", _) => Node::Boolean,
        ("int", _) => Node::Int,
        ("long", _) => Node::Long,
        ("float", _) => Node::Float,
        ("double", _) => Node::Double,
        ("bytes", _) => Node::Bytes,
        ("string", _) => Node::String,
        _ => return Ok(None),
    }))
}

fn decimal(json: &Json, size: Option<usize>) -> Result<Node, String> {
    let (precision, scale) = (json["precision"].as_u64().unwrap_or(0), json["scale"].as_u64().unwrap_or(0));
    if !(1..=MAX_DIGITS as u64).contains(&precision) || scale > precision || size > Some(MAX_DIGITS / 2) {
        return Err(format!("a decimal needs a precision from 1 to {MAX_DIGITS}, and a scale that is no larger"));
    }
    Ok(Node::Decimal { precision, scale: scale.cast_signed(), size })
}

fn names(json: &Json) -> Vec<CompactString> {
    json.as_array().into_iter().flatten().filter_map(Json::as_str).map(Into::into).collect()
}
