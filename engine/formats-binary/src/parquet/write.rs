//! Turns a spool of Avro records into a Parquet file, without making records of them again.

use std::io::{self, BufRead, Write};
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type as Field, TypePtr};
use serde::{Deserialize, Serialize};

use crate::avro::{Blocks, Id, Node, Schema};
use crate::bounds::{MAX_DEPTH, MIB, text};
use crate::cursor;

/// About how much memory a row group takes while it is gathered.
const GROUP_BYTES: usize = 32 * MIB;
const MAX_COLUMNS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
    Lz4,
}

/// Whether Parquet can hold the records of a schema.
pub fn check(schema: &Schema) -> Result<(), String> {
    Table::plan(schema).map(drop)
}

/// `spool` is what a `Writer` made for the Parquet layout, up to any flush.
pub fn convert(spool: impl BufRead, output: impl Write + Send, codec: Codec) -> io::Result<()> {
    let (mut blocks, schema) = Blocks::open(spool).map_err(io::Error::other)?;
    let (mut table, root, row) = Table::plan(&schema).map_err(io::Error::other)?;
    let compression = match codec {
        Codec::None => Compression::UNCOMPRESSED,
        Codec::Snappy => Compression::SNAPPY,
        Codec::Gzip => Compression::GZIP(Default::default()),
        Codec::Zstd => Compression::ZSTD(Default::default()),
        Codec::Lz4 => Compression::LZ4_RAW,
    };
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut file = SerializedFileWriter::new(output, root, Arc::new(properties))?;
    while let Some((count, block)) = blocks.next_packed().map_err(io::Error::other)? {
        let mut input = &block[..];
        (0..count).try_for_each(|_| table.shred(&row, &mut input, 0, 0)).map_err(io::Error::other)?;
        table.bytes += block.len();
        if table.bytes >= GROUP_BYTES {
            table.write_group(&mut file)?;
        }
    }
    if table.bytes > 0 {
        table.write_group(&mut file)?;
    }
    file.into_inner()?.flush()
}

/// How one Avro value goes into columns.
struct Plan<'a> {
    step: Step<'a>,
    columns: Range<usize>,
}

enum Step<'a> {
    Leaf(&'a Node),
    /// The null of a schema that allows nothing else.
    Nothing,
    /// A union, which may have a null branch.
    Choice {
        null_branch: Option<usize>,
        value: Box<Plan<'a>>,
    },
    Group(Vec<Plan<'a>>),
    /// An array or a map, with its repetition level.
    Repeated(Box<Plan<'a>>, i16),
}

/// Only the list of the column's own type is used.
#[derive(Default)]
struct Column {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    flags: Vec<bool>,
    ints: Vec<i32>,
    longs: Vec<i64>,
    floats: Vec<f32>,
    doubles: Vec<f64>,
    bytes: Vec<ByteArray>,
    fixed: Vec<FixedLenByteArray>,
}

struct Table<'a> {
    schema: &'a Schema,
    columns: Vec<Column>,
    bytes: usize,
}

type Planned<'a> = Result<(TypePtr, Plan<'a>), String>;

impl<'a> Table<'a> {
    fn plan(schema: &'a Schema) -> Result<(Self, TypePtr, Plan<'a>), String> {
        let mut table = Self { schema, columns: Vec::new(), bytes: 0 };
        if !matches!(schema.node(schema.root), Node::Record(_)) {
            return Err("Parquet needs a schema that is a record".to_owned());
        }
        let (row, plan) = table.field("row", schema.root, Repetition::REQUIRED, 0, 0)?;
        let root = Field::group_type_builder("row").with_fields(row.get_fields().to_vec()).build().map_err(text)?;
        Ok((table, Arc::new(root), plan))
    }

    /// `lists` is the number of arrays and maps above it.
    fn field(&mut self, name: &str, id: Id, repetition: Repetition, lists: i16, depth: usize) -> Planned<'a> {
        if depth >= MAX_DEPTH - 1 || self.columns.len() >= MAX_COLUMNS {
            return Err(format!(
                "Parquet cannot hold a schema that contains itself, or has over {MAX_COLUMNS} columns"
            ));
        }
        let (schema, first) = (self.schema, self.columns.len());
        let (field, step) = match schema.node(id) {
            Node::Union(branches) => {
                let [value] = schema.non_null(branches).collect::<Vec<_>>()[..] else {
                    return Err(format!("`{name}` is a union, and Parquet needs it to have one type beside null"));
                };
                let null_branch = branches.iter().position(|&branch| branch != value);
                let repetition = if null_branch.is_some() { Repetition::OPTIONAL } else { repetition };
                let (field, value) = self.field(name, value, repetition, lists, depth)?;
                (field, Step::Choice { null_branch, value: Box::new(value) })
            }
            Node::Record(fields) if fields.is_empty() => return Err(format!("`{name}` has no fields")),
            Node::Record(fields) => {
                let planned =
                    fields.iter().map(|it| self.field(&it.name, it.node, Repetition::REQUIRED, lists, depth + 1));
                let (fields, plans) = planned.collect::<Result<_, _>>()?;
                (group(name, repetition, None, fields)?, Step::Group(plans))
            }
            Node::Array(item) => {
                let (item, plan) = self.field("element", *item, Repetition::REQUIRED, lists + 1, depth + 2)?;
                let list = group("list", Repetition::REPEATED, None, vec![item])?;
                (group(name, repetition, Some(LogicalType::List), vec![list])?, Step::Repeated(plan.into(), lists + 1))
            }
            Node::Map(item) => {
                let (key, key_plan) = self.leaf("key", &Node::String, Repetition::REQUIRED)?;
                let (value, plan) = self.field("value", *item, Repetition::REQUIRED, lists + 1, depth + 2)?;
                let entries = group("key_value", Repetition::REPEATED, None, vec![key, value])?;
                let entry = Plan { step: Step::Group(vec![key_plan, plan]), columns: first..self.columns.len() };
                (
                    group(name, repetition, Some(LogicalType::Map), vec![entries])?,
                    Step::Repeated(entry.into(), lists + 1),
                )
            }
            Node::Null => (self.leaf(name, &Node::Null, Repetition::OPTIONAL)?.0, Step::Nothing),
            node => return self.leaf(name, node, repetition),
        };
        Ok((field, Plan { step, columns: first..self.columns.len() }))
    }

    fn leaf(&mut self, name: &str, node: &'a Node, repetition: Repetition) -> Planned<'a> {
        let (physical, logical) = column_type(node);
        let mut field = Field::primitive_type_builder(name, physical).with_repetition(repetition);
        if let Node::Fixed(size) | Node::Decimal { size: Some(size), .. } = *node {
            field = field.with_length(size.try_into().map_err(text)?);
        }
        if let Node::Decimal { precision, scale, .. } = *node {
            field = field.with_precision(precision as i32).with_scale(scale as i32);
        }
        let field = field.with_logical_type(logical).build().map_err(text)?;
        self.columns.push(Column::default());
        Ok((Arc::new(field), Plan { step: Step::Leaf(node), columns: self.columns.len() - 1..self.columns.len() }))
    }

    fn shred(&mut self, plan: &Plan, input: &mut &[u8], definition: i16, mut repetition: i16) -> Result<(), String> {
        let mark = |table: &mut Self| table.mark(plan, definition, repetition);
        match &plan.step {
            Step::Nothing => mark(self),
            Step::Leaf(node) => {
                mark(self);
                self.columns[plan.columns.start].push(node, input)?;
            }
            Step::Choice { null_branch, .. } if Some(cursor::size(input)?) == *null_branch => mark(self),
            Step::Choice { null_branch, value } => {
                self.shred(value, input, definition + i16::from(null_branch.is_some()), repetition)?;
            }
            Step::Group(fields) => fields.iter().try_for_each(|it| self.shred(it, input, definition, repetition))?,
            Step::Repeated(item, level) => {
                while let count @ 1.. = cursor::item_count(input)? {
                    for _ in 0..count {
                        self.shred(item, input, definition + 1, repetition)?;
                        repetition = *level;
                    }
                }
                if repetition != *level {
                    self.mark(plan, definition, repetition);
                }
            }
        }
        Ok(())
    }

    /// Notes a value, a null or an empty list in each of its columns.
    fn mark(&mut self, plan: &Plan, definition: i16, repetition: i16) {
        for column in &mut self.columns[plan.columns.clone()] {
            column.definitions.push(definition);
            column.repetitions.push(repetition);
            self.bytes += size_of::<ByteArray>();
        }
    }

    fn write_group(&mut self, file: &mut SerializedFileWriter<impl Write + Send>) -> Result<(), ParquetError> {
        let mut group = file.next_row_group()?;
        for column in self.columns.iter_mut().map(std::mem::take) {
            let Some(mut writer) = group.next_column()? else { break };
            let (defs, reps) = (Some(&column.definitions[..]), Some(&column.repetitions[..]));
            match writer.untyped() {
                ColumnWriter::BoolColumnWriter(it) => it.write_batch(&column.flags, defs, reps),
                ColumnWriter::Int32ColumnWriter(it) => it.write_batch(&column.ints, defs, reps),
                ColumnWriter::Int64ColumnWriter(it) => it.write_batch(&column.longs, defs, reps),
                ColumnWriter::Int96ColumnWriter(_) => unreachable!("no Avro type is stored as INT96"),
                ColumnWriter::FloatColumnWriter(it) => it.write_batch(&column.floats, defs, reps),
                ColumnWriter::DoubleColumnWriter(it) => it.write_batch(&column.doubles, defs, reps),
                ColumnWriter::ByteArrayColumnWriter(it) => it.write_batch(&column.bytes, defs, reps),
                ColumnWriter::FixedLenByteArrayColumnWriter(it) => it.write_batch(&column.fixed, defs, reps),
            }?;
            writer.close()?;
        }
        self.bytes = 0;
        group.close().map(drop)
    }
}

impl Column {
    fn push(&mut self, node: &Node, input: &mut &[u8]) -> Result<(), String> {
        match node {
            Node::Boolean => self.flags.push(cursor::array(input)? != [0]),
            Node::Int | Node::Date | Node::TimeMillis => self.ints.push(cursor::int(input)?),
            Node::Float => self.floats.push(f32::from_le_bytes(cursor::array(input)?)),
            Node::Double => self.doubles.push(f64::from_le_bytes(cursor::array(input)?)),
            Node::Fixed(size) | Node::Decimal { size: Some(size), .. } => {
                self.fixed.push(cursor::take(input, *size)?.to_vec().into());
            }
            Node::Bytes | Node::String | Node::Decimal { .. } => self.bytes.push(cursor::sized(input)?.into()),
            Node::Enum(symbols) => {
                self.bytes.push(symbols.get(cursor::size(input)?).ok_or("an enum has no such symbol")?.as_str().into());
            }
            _ => self.longs.push(cursor::long(input)?),
        }
        Ok(())
    }
}

fn column_type(node: &Node) -> (Physical, Option<LogicalType>) {
    let timestamp = |unit| (Physical::INT64, Some(LogicalType::timestamp(true, unit)));
    match *node {
        Node::Null => (Physical::INT32, Some(LogicalType::Unknown)),
        Node::Boolean => (Physical::BOOLEAN, None),
        Node::Int => (Physical::INT32, None),
        Node::Float => (Physical::FLOAT, None),
        Node::Double => (Physical::DOUBLE, None),
        Node::Bytes => (Physical::BYTE_ARRAY, None),
        Node::String | Node::Enum(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Node::Fixed(_) => (Physical::FIXED_LEN_BYTE_ARRAY, None),
        Node::Decimal { precision, scale, size } => (
            if size.is_some() { Physical::FIXED_LEN_BYTE_ARRAY } else { Physical::BYTE_ARRAY },
            Some(LogicalType::decimal(scale as i32, precision as i32)),
        ),
        Node::Date => (Physical::INT32, Some(LogicalType::Date)),
        Node::TimeMillis => (Physical::INT32, Some(LogicalType::time(false, TimeUnit::MILLIS))),
        Node::TimeMicros => (Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
        Node::TimestampMillis => timestamp(TimeUnit::MILLIS),
        Node::TimestampMicros => timestamp(TimeUnit::MICROS),
        Node::TimestampNanos => timestamp(TimeUnit::NANOS),
        _ => (Physical::INT64, None),
    }
}

fn group(
    name: &str,
    repetition: Repetition,
    logical: Option<LogicalType>,
    fields: Vec<TypePtr>,
) -> Result<TypePtr, String> {
    let group = Field::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
    group.with_fields(fields).build().map(Arc::new).map_err(text)
}
