//! How a file's columns nest, and how a row is put together from them.

use std::collections::HashSet;
use std::ops::Range;

use jiff::tz::TimeZone;
use millrace_record::java::value_text;
use millrace_record::{CompactString, Map, Type, Value};
use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::{SchemaDescriptor, Type as Field};

use super::column::{Column, Meaning};
use crate::bounds::{Allowance, map_of};

pub struct Shape {
    kind: Kind,
    /// The definition level from which it is not null.
    defined_at: i16,
    columns: Range<usize>,
}

enum Kind {
    Leaf(Type),
    Struct(Vec<(CompactString, Shape)>),
    /// A map is a list of its entries. The list has items from the next definition level on.
    List {
        item: Box<Shape>,
        repetition: i16,
        is_map: bool,
    },
}

/// The definition and repetition levels of a place in the schema.
#[derive(Clone, Copy, Default)]
struct Depth {
    definition: i16,
    repetition: i16,
}

struct Planner<'a> {
    schema: &'a SchemaDescriptor,
    next_column: usize,
}

impl Planner<'_> {
    fn field(&mut self, field: &Field, above: Depth) -> Result<Shape, String> {
        match field.get_basic_info().repetition() {
            Repetition::REQUIRED => self.content(field, above),
            Repetition::OPTIONAL => self.content(field, Depth { definition: above.definition + 1, ..above }),
            Repetition::REPEATED => self.list(above, false, |planner, depth| planner.content(field, depth)),
        }
    }

    fn content(&mut self, field: &Field, depth: Depth) -> Result<Shape, String> {
        if field.is_primitive() {
            let column = self.schema.column(self.next_column);
            self.next_column += 1;
            let kind = Kind::Leaf(Meaning::of(&column).value_type(column.physical_type()));
            return Ok(Shape { kind, defined_at: depth.definition, columns: self.next_column - 1..self.next_column });
        }
        let repeated = match field.get_fields() {
            [only] if only.get_basic_info().repetition() == Repetition::REPEATED => only,
            _ => return self.group(field, depth),
        };
        let children = if repeated.is_group() { repeated.get_fields() } else { &[] };
        // Older writers repeat the item itself, and are known by these names.
        let is_item = repeated.name() == "array" || repeated.name().ends_with("_tuple");
        match (field.get_basic_info().converted_type(), children) {
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [_, _]) => {
                self.list(depth, true, |planner, depth| planner.group(repeated, depth))
            }
            (ConvertedType::LIST, [item]) if !is_item => {
                self.list(depth, false, |planner, depth| planner.field(item, depth))
            }
            (ConvertedType::LIST | ConvertedType::MAP, _) => self.field(repeated, depth),
            _ => self.group(field, depth),
        }
    }

    fn group(&mut self, group: &Field, depth: Depth) -> Result<Shape, String> {
        let (first, mut names, mut fields) = (self.next_column, HashSet::new(), Vec::new());
        for field in group.get_fields() {
            if !names.insert(field.name()) {
                return Err(format!("it has two fields named `{}`", field.name()));
            }
            fields.push((field.name().into(), self.field(field, depth)?));
        }
        if fields.is_empty() {
            return Err(format!("`{}` has no fields", group.name()));
        }
        Ok(Shape { kind: Kind::Struct(fields), defined_at: depth.definition, columns: first..self.next_column })
    }

    fn list(
        &mut self,
        depth: Depth,
        is_map: bool,
        item: impl FnOnce(&mut Self, Depth) -> Result<Shape, String>,
    ) -> Result<Shape, String> {
        let inner = Depth { definition: depth.definition + 1, repetition: depth.repetition + 1 };
        let item = Box::new(item(self, inner)?);
        let columns = item.columns.clone();
        let kind = Kind::List { item, repetition: inner.repetition, is_map };
        Ok(Shape { kind, defined_at: depth.definition, columns })
    }
}

impl Shape {
    pub fn of_row(schema: &SchemaDescriptor) -> Result<Self, String> {
        Planner { schema, next_column: 0 }.group(schema.root_schema(), Depth::default())
    }

    pub fn assemble(
        &self,
        columns: &mut [Column],
        zone: &TimeZone,
        allowance: &mut Allowance,
    ) -> Result<Value, String> {
        let first = self.columns.start;
        let definition = columns[first].definition();
        if definition < self.defined_at {
            allowance.spend(0)?;
            columns[self.columns.clone()].iter_mut().for_each(Column::pass);
            return Ok(Value::Null(self.value_type()));
        }
        match &self.kind {
            Kind::Leaf(_) => columns[first].take(zone, allowance),
            Kind::Struct(fields) => {
                let mut values = Map::with_capacity(fields.len());
                for (name, shape) in fields {
                    allowance.spend(name.len())?;
                    values.push_new(name.clone(), shape.assemble(columns, zone, allowance)?);
                }
                Ok(Value::ListMap(values))
            }
            Kind::List { item, repetition, is_map } => {
                allowance.spend(0)?;
                let (mut items, mut has_more) = (Vec::new(), definition > self.defined_at);
                if !has_more {
                    columns[self.columns.clone()].iter_mut().for_each(Column::pass);
                }
                while has_more {
                    items.push(item.assemble(columns, zone, allowance)?);
                    has_more = columns[first].repetition() == *repetition;
                }
                Ok(if *is_map { entries(items, zone) } else { items.into() })
            }
        }
    }

    fn value_type(&self) -> Type {
        match self.kind {
            Kind::Leaf(value_type) => value_type,
            Kind::Struct(_) => Type::ListMap,
            Kind::List { is_map: true, .. } => Type::Map,
            Kind::List { is_map: false, .. } => Type::List,
        }
    }
}

/// A map, if text tells its keys apart. Otherwise it stays a list of keys and values.
fn entries(mut pairs: Vec<Value>, zone: &TimeZone) -> Value {
    let key = |pair: &Value| {
        let key = pair.as_map()?.get_index(0)?.1;
        (key.as_str().is_some() || key.value_type().is_number()).then(|| value_text(key, zone))
    };
    let Some(keys) = pairs.iter().map(key).collect::<Option<Vec<_>>>() else { return pairs.into() };
    let values = pairs.iter_mut().filter_map(|pair| pair.as_map_mut()?.remove_index(1));
    map_of(keys.into_iter().zip(values).collect()).into()
}
