//! Columns, and the one mapping between their types and those of fields, which every way of reading shares.

mod decode;
mod encode;
pub(crate) mod moment;
mod types;

use jiff::tz::TimeZone;
use millrace_record::{Attributes, CompactString, FieldPath, Header, Map, Record, RecordError, Step, Type, Value};
use millrace_stage::Rejected;

pub use self::decode::NANOSECONDS;
pub(crate) use self::encode::{Encoding, plain_text};
pub use self::types::ColumnType;
pub(crate) use self::types::Notation;
use crate::Row;

/// A column of a query's result.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: CompactString,
    pub column_type: ColumnType,
    /// Of a decimal: its precision and its scale, or 0 where the table leaves them open.
    pub digits: Option<(i32, i32)>,
    /// The table that it comes from, unless it is computed.
    pub table: Option<String>,
    /// If it is part of that table's primary key, the number of columns in the key.
    pub(crate) key_size: Option<usize>,
}

/// Makes records of a result's rows.
pub struct RecordMaker {
    columns: Vec<(Column, FieldPath)>,
    /// The attributes of decimals, which are the same in each record.
    digits: Vec<(FieldPath, &'static str, CompactString)>,
    zone: TimeZone,
}

impl Column {
    pub(crate) fn new(name: &str, column_type: ColumnType) -> Self {
        let digits = (column_type.field == Type::Decimal).then_some((0, 0));
        Self { name: name.into(), column_type, digits, table: None, key_size: None }
    }

    fn digit_attributes(&self) -> impl Iterator<Item = (&'static str, i32)> {
        self.digits.into_iter().flat_map(|(precision, scale)| [("scale", scale), ("precision", precision)])
    }
}

impl RecordMaker {
    /// The columns' names must differ.
    pub fn new(columns: &[Column], zone: TimeZone) -> Self {
        let path = |column: &Column| FieldPath::from(&[Step::Key(column.name.clone())][..]);
        let digits = columns.iter().flat_map(|column| {
            column.digit_attributes().map(move |(name, number)| (path(column), name, number.to_string().into()))
        });
        Self { digits: digits.collect(), columns: columns.iter().map(|it| (it.clone(), path(it))).collect(), zone }
    }

    /// What Data Collector puts in each record's header.
    pub fn attributes(&self, prefix: &str) -> Attributes {
        let (mut attributes, mut tables) = (Attributes::default(), Vec::new());
        for (column, _) in &self.columns {
            for (fact, number) in [("jdbcType", column.column_type.jdbc)].into_iter().chain(column.digit_attributes()) {
                attributes.insert(format!("{prefix}{}.{fact}", column.name), number.to_string().into());
            }
            tables.extend(column.table.as_deref());
        }
        tables.sort_unstable();
        tables.dedup();
        attributes.insert(format!("{prefix}tables"), tables.join(",").into());
        attributes
    }

    /// A list-map. A row with a value that its field cannot hold is rejected, with that value as text.
    pub fn record(&self, row: Row, header: Header) -> Result<Record, Box<Rejected>> {
        let (mut error, mut finer, mut cells) = (None, Vec::new(), row.cells());
        let fields = self.columns.iter().map(|(Column { name, column_type, .. }, path)| {
            let Some(text) = cells.next().flatten() else {
                return (name.clone(), Value::Null(column_type.field));
            };
            let (value, nanos) = column_type.decode(&text, &self.zone).unwrap_or_else(|| {
                let field = column_type.field;
                let message = format!("{name} is {text}, which a {field} cannot hold. Cast it to text in a query.");
                error = Some(RecordError::new("JDBC_03", message));
                (text.as_ref().into(), 0)
            });
            if nanos > 0 {
                finer.push((path, nanos));
            }
            (name.clone(), value)
        });
        let mut record = Record::with_header(Value::ListMap(Map::of_distinct(fields, 0)), header);
        for (path, nanos) in finer {
            record.set_field_attribute(path, NANOSECONDS, nanos.to_string());
        }
        for (path, name, number) in &self.digits {
            record.set_field_attribute(path, name, number.clone());
        }
        match error {
            Some(error) => Err(Box::new(Rejected { record, error })),
            None => Ok(record),
        }
    }
}

/// Puts a row's field, with its attributes, into a record.
pub(crate) fn copy_field(row: &Record, at: usize, record: &mut Record, path: &FieldPath) -> Result<(), RecordError> {
    let Some((name, value)) = row.value.as_map().and_then(|fields| fields.get_index(at)) else {
        return Ok(());
    };
    let unfit = |error| RecordError::new("JDBC_03", format!("A column cannot be put in {path}: {error}"));
    record.put(path, value.clone()).map_err(unfit)?;
    if row.has_field_attributes() {
        record.attach(path, &row.attributes_within(&[Step::Key(name.clone())][..].into()));
    }
    Ok(())
}
