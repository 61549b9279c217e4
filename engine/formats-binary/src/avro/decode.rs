//! One record from its Avro bytes.

use std::fmt::Write;

use jiff::tz::TimeZone;
use millrace_record::{CompactString, FieldPath, Header, Map, Record, Step, Type, Value};

use super::{Id, Node, Schema};
use crate::bounds::{Allowance, check_depth, map_of};
use crate::clock::{DAY, from_wall};
use crate::cursor::{self, utf8};

/// A record looks its attributes up one by one, so a long list of dates must not bring one for each.
const MAX_NOTES: usize = 1000;

struct Decoder<'a> {
    schema: &'a Schema,
    zone: &'a TimeZone,
    allowance: Allowance,
    steps: Vec<Step>,
    depth: usize,
    logical: Vec<(FieldPath, &'a Node)>,
    /// The header attributes that tell which branch of each union was taken, if they are wanted.
    branches: Option<Vec<(String, usize)>>,
}

pub fn decode(
    input: &mut &[u8],
    schema: &Schema,
    zone: &TimeZone,
    union_indexes: bool,
    header: Header,
) -> Result<Record, String> {
    let (allowance, branches) = (Allowance::new(), union_indexes.then(Vec::new));
    let mut decoder = Decoder { schema, zone, allowance, steps: Vec::new(), depth: 0, logical: Vec::new(), branches };
    let mut record = Record::with_header(decoder.value(schema.root, input)?, header);
    for (path, node) in decoder.logical {
        if let Node::Decimal { precision, scale, .. } = node {
            record.set_field_attribute(&path, "scale", scale.to_string());
            record.set_field_attribute(&path, "precision", precision.to_string());
        }
        record.set_field_attribute(&path, "avro.type", node.logical_type().unwrap_or_default());
    }
    for (name, index) in decoder.branches.into_iter().flatten() {
        record.header.set_attribute(&name, index.to_string());
    }
    Ok(record)
}

impl<'a> Decoder<'a> {
    fn value(&mut self, id: Id, input: &mut &[u8]) -> Result<Value, String> {
        let node = self.schema.node(id);
        self.allowance.spend(0)?;
        self.note_logical(node);
        Ok(match node {
            Node::Null => Value::Null(Type::Map),
            Node::Boolean => Value::Boolean(cursor::array(input)? != [0]),
            Node::Int => Value::Integer(cursor::int(input)?),
            Node::Long | Node::TimeMicros | Node::TimestampMicros | Node::TimestampNanos => cursor::long(input)?.into(),
            Node::Float => Value::Float(f32::from_le_bytes(cursor::array(input)?)),
            Node::Double => Value::Double(f64::from_le_bytes(cursor::array(input)?)),
            Node::Bytes => Value::ByteArray(cursor::sized(input)?.to_vec()),
            Node::Fixed(size) => Value::ByteArray(cursor::take(input, *size)?.to_vec()),
            Node::String => utf8(cursor::sized(input)?)?.into(),
            Node::Enum(symbols) => {
                let symbol = symbols.get(cursor::size(input)?).ok_or("an enum has no such symbol")?;
                self.allowance.spend(symbol.len())?;
                symbol.clone().into()
            }
            Node::Decimal { scale, size, .. } => {
                let size = size.map_or_else(|| cursor::size(input), Ok)?;
                cursor::decimal(cursor::take(input, size)?, *scale)?.into()
            }
            Node::Date => Value::Date(from_wall(i64::from(cursor::int(input)?) * DAY, self.zone)),
            Node::TimeMillis => Value::Time(from_wall(cursor::int(input)?.into(), self.zone)),
            Node::TimestampMillis => Value::DateTime(cursor::long(input)?),
            Node::Union(branches) => self.branch(branches, input)?,
            Node::Array(item) => self.array(*item, input)?,
            Node::Map(item) => self.map(*item, input)?,
            Node::Record(fields) => {
                let mut values = Map::with_capacity(fields.len());
                for field in fields {
                    self.allowance.spend(field.name.len())?;
                    values.push_new(field.name.clone(), self.child(Step::Key(field.name.clone()), field.node, input)?);
                }
                Value::ListMap(values)
            }
        })
    }

    fn child(&mut self, step: Step, id: Id, input: &mut &[u8]) -> Result<Value, String> {
        self.steps.push(step);
        let value = self.deeper(id, input)?;
        self.steps.pop();
        Ok(value)
    }

    fn deeper(&mut self, id: Id, input: &mut &[u8]) -> Result<Value, String> {
        self.depth += 1;
        check_depth(self.depth / 2)?;
        check_depth(self.steps.len())?;
        let value = self.value(id, input)?;
        self.depth -= 1;
        Ok(value)
    }

    fn array(&mut self, item: Id, input: &mut &[u8]) -> Result<Value, String> {
        let mut items = Vec::new();
        while let count @ 1.. = cursor::item_count(input)? {
            for _ in 0..count {
                items.push(self.child(Step::Index(items.len()), item, input)?);
            }
        }
        Ok(items.into())
    }

    fn map(&mut self, item: Id, input: &mut &[u8]) -> Result<Value, String> {
        let mut entries = Vec::new();
        while let count @ 1.. = cursor::item_count(input)? {
            for _ in 0..count {
                let key = CompactString::from(utf8(cursor::sized(input)?)?);
                entries.push((key.clone(), self.child(Step::Key(key), item, input)?));
            }
        }
        Ok(map_of(entries).into())
    }

    fn branch(&mut self, branches: &'a [Id], input: &mut &[u8]) -> Result<Value, String> {
        let index = cursor::size(input)?;
        let id = *branches.get(index).ok_or("a union has no such branch")?;
        if let (Node::Null, 2, Some(other)) =
            (self.schema.node(id), branches.len(), self.schema.non_null(branches).next())
        {
            self.note_logical(self.schema.node(other));
            return Ok(Value::Null(self.schema.node(other).value_type()));
        }
        if let Some(taken) = self.branches.as_mut().filter(|taken| taken.len() < MAX_NOTES) {
            let mut name = "avro.union.typeIndex.".to_owned();
            for step in &self.steps {
                let _ = match step {
                    Step::Key(key) => write!(name, "/{key}"),
                    Step::Index(at) => write!(name, "[{at}]"),
                };
            }
            self.allowance.spend(name.len())?;
            taken.push((name, index));
        }
        self.deeper(id, input)
    }

    fn note_logical(&mut self, node: &'a Node) {
        if node.logical_type().is_some() && self.logical.len() < MAX_NOTES {
            self.logical.push((self.steps.as_slice().into(), node));
        }
    }
}
