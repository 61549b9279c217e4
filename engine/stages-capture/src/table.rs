//! A table as it was when a row changed, and that row's way into fields.

use std::fmt::{self, Display};

use bytes::Bytes;
use millrace_record::{CompactString, FieldPath, Map, Record, RecordError, Step, Value};
use millrace_stage::Rejected;
use millrace_stages_database::NANOSECONDS;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    /// In MySQL, the database.
    pub schema: String,
    pub table: String,
}

pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    /// The columns that tell its rows apart, in the key's order.
    pub key: Vec<usize>,
}

pub struct Column {
    pub name: CompactString,
    /// As the database writes it.
    pub type_name: CompactString,
    /// Whether its values sort here as they do in the database, which text need not.
    pub is_ordinal: bool,
    /// Of a decimal: its precision and its scale.
    pub digits: Option<(i32, i32)>,
    pub decoder: Decoder,
}

/// Gives the field for a value or a null, with the nanoseconds that it leaves out, or none if no field can hold it.
pub type Decoder = Box<dyn Fn(Option<&[u8]>) -> Option<(Value, i32)> + Send + Sync>;

/// A cell for each of the table's columns.
pub type Row = Vec<Cell>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cell {
    /// The log leaves it out.
    Absent,
    Null,
    /// As a query would give it, so that snapshots and changes share one decoder with the Query origin.
    Value(Bytes),
    /// Text that cannot be converted to UTF-8.
    Garbled(Bytes),
}

/// What is learnt while cells become fields, and has to be told to their record.
#[derive(Default)]
pub struct Notes {
    attributes: Vec<(FieldPath, &'static str, i32)>,
    misfit: Option<String>,
}

impl Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.schema, self.table)
    }
}

impl Table {
    /// The columns of which the row tells something.
    pub fn present<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a Column, &'a Cell)> + Clone {
        self.columns.iter().zip(row).filter(|(_, cell)| **cell != Cell::Absent)
    }

    pub fn has_columns_of(&self, other: &Table) -> bool {
        let outline = |column: &Column| (column.name.clone(), column.type_name.clone());
        self.columns.iter().map(outline).eq(other.columns.iter().map(outline))
    }
}

impl Cell {
    pub fn text(&self) -> Option<&str> {
        if let Self::Value(bytes) = self { str::from_utf8(bytes).ok() } else { None }
    }

    pub fn size(&self) -> usize {
        size_of::<Self>() + if let Self::Value(bytes) | Self::Garbled(bytes) = self { bytes.len() } else { 0 }
    }
}

impl Notes {
    /// A value that its field cannot hold is kept as it came, and makes an error record.
    pub fn value(&mut self, column: &Column, cell: &Cell, path: impl Fn() -> Vec<Step>) -> Value {
        let decoded = match cell {
            Cell::Absent | Cell::Null => (column.decoder)(None),
            Cell::Value(bytes) => (column.decoder)(Some(bytes)),
            Cell::Garbled(bytes) => {
                self.misfit = Some(format!("{} holds text that cannot be converted to UTF-8.", column.name));
                return Value::ByteArray(bytes.to_vec());
            }
        };
        let Some((value, nanos)) = decoded else {
            let text = cell.text().unwrap_or_default();
            self.misfit =
                Some(format!("{} is {text}, which no field for a {} can hold.", column.name, column.type_name));
            return text.into();
        };
        let digits = column.digits.iter().flat_map(|&(precision, scale)| [("scale", scale), ("precision", precision)]);
        let facts = (nanos > 0).then_some((NANOSECONDS, nanos)).into_iter().chain(digits);
        self.attributes.extend(facts.map(|(name, number)| (path()[..].into(), name, number)));
        value
    }

    /// For the root, or for its field `parent`.
    pub fn fields(&mut self, table: &Table, row: &Row, parent: Option<&str>) -> Map {
        let field = |(column, cell): (&Column, &Cell)| {
            let path = || parent.into_iter().chain([column.name.as_str()]).map(|key| Step::Key(key.into())).collect();
            (column.name.clone(), self.value(column, cell, path))
        };
        Map::of_distinct(table.present(row).map(field), 0)
    }

    pub fn finish(self, mut record: Record, misfit_code: &'static str) -> Result<Record, Box<Rejected>> {
        for (path, name, number) in self.attributes {
            record.set_field_attribute(&path, name, number.to_string());
        }
        match self.misfit {
            Some(message) => Err(Box::new(Rejected { record, error: RecordError::new(misfit_code, message) })),
            None => Ok(record),
        }
    }
}
