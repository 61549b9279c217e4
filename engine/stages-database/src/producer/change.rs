//! What a record asks of a table.

use jiff::tz::TimeZone;
use millrace_record::{FieldPath, Record, RecordError, Step};

use super::{DatabaseProducer, Mapping, Unknown};
use crate::postgres::{Operation, Shape, Table};

const OPERATION_ATTRIBUTE: &str = "sdc.operation.type";

/// A table, and where each of its columns finds its value.
pub struct Target {
    pub table: Table,
    paths: Vec<FieldPath>,
}

pub struct Change {
    pub shape: Shape,
    /// For each of the shape's columns.
    pub values: Vec<Option<String>>,
}

impl Target {
    pub fn new(table: Table, mappings: &[Mapping]) -> Self {
        let path = |name: &String| match mappings.iter().find(|mapping| mapping.column == *name) {
            Some(mapping) => mapping.field.clone(),
            None => [Step::Key(name.as_str().into())][..].into(),
        };
        Self { paths: table.columns.iter().map(|column| path(&column.name)).collect(), table }
    }

    pub fn change(
        &self,
        record: &Record,
        operation: Operation,
        is_strict: bool,
        zone: &TimeZone,
    ) -> Result<Change, RecordError> {
        let (table, all) = (&self.table.name, &self.table.columns);
        if operation != Operation::Insert {
            self.check_key(record)?;
        }
        let is_used =
            |at: &usize| record.get(&self.paths[*at]).is_some() && (all[*at].is_key || operation != Operation::Delete);
        let columns: Vec<_> = (0..all.len()).filter(is_used).collect();
        if columns.is_empty() {
            return Err(RecordError::new("JDBC_90", format!("The record has no field for any column of {table}.")));
        }
        if let Some(extra) = self.extra_field(record).filter(|_| is_strict && operation != Operation::Delete) {
            let message =
                format!("{table} has no column for /{extra}. Add one, remove the field, or ignore extra fields.");
            return Err(RecordError::new("JDBC_22", message));
        }
        let values = columns.iter().map(|&at| all[at].text_of(record, &self.paths[at], zone)).collect::<Result<_, _>>();
        let values = values.map_err(|problem| RecordError::new("JDBC_23", problem))?;
        Ok(Change { shape: Shape { operation, columns }, values })
    }

    pub fn key_of(&self, change: &Change) -> Vec<Option<String>> {
        let values = change.shape.columns.iter().zip(&change.values);
        values.filter(|(at, _)| self.table.columns[**at].is_key).map(|(_, value)| value.clone()).collect()
    }

    fn check_key(&self, record: &Record) -> Result<(), RecordError> {
        let mut keys = self.table.columns.iter().zip(&self.paths).filter(|(column, _)| column.is_key).peekable();
        if keys.peek().is_none() {
            let message = format!("{} has no primary key, so it can only be inserted into.", self.table.name);
            return Err(RecordError::new("JDBC_62", message));
        }
        match keys.find(|(_, path)| record.get(path).is_none_or(|value| value.is_null())) {
            Some((column, path)) => {
                Err(RecordError::new("JDBC_19", format!("The key {} has no value in {path}.", column.name)))
            }
            None => Ok(()),
        }
    }

    fn extra_field<'a>(&self, record: &'a Record) -> Option<&'a str> {
        let is_read = |name: &str| {
            self.paths.iter().any(|path| matches!(path.steps().first(), Some(Step::Key(key)) if key == name))
        };
        record.value.as_map()?.keys().map(|name| name.as_str()).find(|name| !is_read(name))
    }
}

impl DatabaseProducer {
    /// None for a record that is to be discarded.
    pub(super) fn operation_of(&self, record: &Record) -> Result<Option<Operation>, RecordError> {
        let code = record.header.attribute(OPERATION_ATTRIBUTE).unwrap_or_default();
        Ok(match (&*code, self.unknown_operation) {
            ("1", _) => Some(Operation::Insert),
            ("2", _) => Some(Operation::Delete),
            ("3", _) => Some(Operation::Update),
            ("4", _) if self.upserts => Some(Operation::Upsert),
            ("", _) | (_, Unknown::UseDefault) => Some(self.operation),
            (_, Unknown::Discard) => None,
            (_, Unknown::Error) => {
                return Err(RecordError::new(
                    "JDBC_70",
                    format!("{OPERATION_ATTRIBUTE} is {code}, which is not known."),
                ));
            }
        })
    }
}
