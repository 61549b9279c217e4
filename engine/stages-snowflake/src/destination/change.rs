//! What a record asks of a table.

use millrace_record::{FieldPath, Record, RecordError, Step, Value};
use millrace_stage::StageError;

use super::cells::{Cell, Cells};
use super::tables::Table;
use super::{DataForm, MissingFields, Mode};
use crate::client::Error;

/// Snowflake holds 16 MB in one VARIANT, and a row travels as one.
const MAX_ROW_BYTES: usize = 15 << 20;

/// Why a record was not written.
pub enum Refusal {
    Record(RecordError),
    /// Of this table.
    NoKey(String),
    Run(Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// It gives the whole row.
    Insert,
    /// It gives some of the columns.
    Update,
    Delete,
}

pub struct Change {
    pub record: Record,
    pub operation: Operation,
    /// By the column's place. One that the record says nothing of has none.
    pub cells: Vec<Option<Cell>>,
}

/// One field of the row.
#[derive(Clone)]
pub struct Field<'a> {
    pub column: String,
    pub value: &'a Value,
    name: &'a str,
    row: &'a FieldPath,
}

impl<'a> Field<'a> {
    pub fn all(record: &'a Record, form: &'a DataForm, upper_case: bool) -> Result<Vec<Self>, RecordError> {
        let unusable = |problem| RecordError::new("snowflake_row", format!("The row field {} {problem}.", form.row));
        let row = record.get(&form.row).and_then(Value::as_map).ok_or_else(|| unusable("is not a map"))?;
        let is_ignored = |name: &str| {
            form.ignored_fields.iter().any(|it| it == name || (upper_case && it.eq_ignore_ascii_case(name)))
        };
        let fields = row.iter().filter(|(name, _)| !is_ignored(name)).map(|(name, value)| {
            let column = if upper_case { name.as_str().to_uppercase() } else { name.to_string() };
            Self { column, value, name, row: &form.row }
        });
        Some(fields.collect::<Vec<_>>()).filter(|fields| !fields.is_empty()).ok_or_else(|| unusable("has no fields"))
    }

    pub fn attribute<'r>(&self, record: &'r Record, name: &str) -> Option<&'r str> {
        record
            .has_field_attributes()
            .then(|| record.field_attribute(&self.row.child(Step::Key(self.name.into())), name))?
    }
}

impl Operation {
    pub fn of(record: &Record, mode: Mode) -> Result<Self, RecordError> {
        match &*record.header.attribute("sdc.operation.type").unwrap_or_default() {
            _ if mode == Mode::Append => Ok(Self::Insert),
            "1" | "7" | "9" => Ok(Self::Insert),
            "2" => Ok(Self::Delete),
            "" | "3" | "4" | "8" => Ok(Self::Update),
            code => Err(RecordError::new(
                "snowflake_operation",
                format!("sdc.operation.type is {code}, which cannot be merged."),
            )),
        }
    }
}

impl Change {
    pub fn cell(&self, at: usize) -> Option<&Cell> {
        self.cells.get(at)?.as_ref()
    }

    pub fn is_doubtful(&self) -> bool {
        self.cells.iter().any(|cell| matches!(cell, Some(Cell::Doubtful(_))))
    }

    pub fn bytes(&self) -> usize {
        text_bytes(&self.cells) + size_of_val(&self.cells[..]) + self.record.approximate_size()
    }
}

pub fn cells_of(
    record: &Record,
    fields: &[Field],
    operation: Operation,
    table: &Table,
    maker: &Cells,
) -> Result<Vec<Option<Cell>>, RecordError> {
    let mut cells = vec![None; table.columns.len()];
    let is_needed = |at: &usize| operation != Operation::Delete || table.key.contains(at);
    for field in fields {
        let Some(at) = table.place(&field.column).filter(is_needed) else { continue };
        let (column, nanos) =
            (&table.columns[at], field.attribute(record, "nanoSeconds").and_then(|it| it.parse().ok()));
        let cell = match maker.cell(field.value, nanos.unwrap_or(0), column) {
            Ok(cell) => cell,
            Err(_) if maker.form.unfit_as_null => Cell::Null,
            Err(why) => {
                let message = format!(
                    "The {} for {} does not fit {}: {why}.",
                    field.value.value_type(),
                    column.name,
                    column.sql_type
                );
                return Err(RecordError::new("snowflake_value", message));
            }
        };
        if cells[at].replace(cell).is_some() {
            return Err(RecordError::new("snowflake_column", format!("Two fields go to the column {}.", column.name)));
        }
    }
    if cells.iter().all(Option::is_none) && table.key.is_empty() {
        return Err(RecordError::new("snowflake_column", "The record has no field for any column."));
    }
    for (at, (cell, column)) in cells.iter_mut().zip(&table.columns).enumerate().filter(|(at, _)| is_needed(at)) {
        let refuse = |code, problem| Err(RecordError::new(code, format!("The column {} {problem}.", column.name)));
        match maker.form.missing_fields {
            _ if table.key.contains(&at) && cell.as_ref().and_then(Cell::text).is_none() => {
                return refuse("snowflake_key", "is of the key, and has no value");
            }
            MissingFields::Error if cell.is_none() => return refuse("snowflake_column", "has no field"),
            MissingFields::Null => _ = cell.get_or_insert(Cell::Null),
            _ => {}
        }
        let is_null =
            cell.as_ref().map_or(operation == Operation::Insert && !column.has_default, |cell| *cell == Cell::Null);
        if is_null && !column.is_nullable {
            return refuse("snowflake_value", "cannot be null");
        }
    }
    if text_bytes(&cells) > MAX_ROW_BYTES {
        return Err(RecordError::new("snowflake_row", format!("The row is larger than {} MiB.", MAX_ROW_BYTES >> 20)));
    }
    Ok(cells)
}

fn text_bytes(cells: &[Option<Cell>]) -> usize {
    cells.iter().flatten().filter_map(Cell::text).map(str::len).sum()
}

impl Refusal {
    /// The record's error, unless the run must fail.
    pub fn for_record(self) -> Result<RecordError, StageError> {
        match self {
            Self::Record(error) => Ok(error),
            Self::Run(error) => Err(error.into()),
            Self::NoKey(table) => {
                let message = "A table has no key to merge by. Give it a primary key, or list its columns under Keys.";
                Err(StageError::new("snowflake_key", message).with_detail(table))
            }
        }
    }
}

impl From<RecordError> for Refusal {
    fn from(error: RecordError) -> Self {
        Self::Record(error)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Run(error)
    }
}
