//! A table, and where each of its columns finds its value in a record.

use millrace_record::{CompactString, FieldPath, Map, Record, RecordError, Step, Value};

use super::{ChangeLog, Operation, Writing};
use crate::column::Encoding;
use crate::{Dialect, NANOSECONDS, Table};

pub struct Target {
    pub table: Table,
    /// One for each of the table's columns.
    pub slots: Vec<Slot>,
    /// The places of the columns that tell rows apart.
    pub key: Vec<usize>,
}

pub struct Slot {
    pub sql_name: String,
    /// The mapping's SQL, or blank.
    pub sql: String,
    /// The mapping's field, and where that is in a deleted row.
    mapped: Option<[FieldPath; 2]>,
}

/// Where a record has its row.
pub struct Layout {
    /// For a row that is there, and for one that was deleted.
    roots: [FieldPath; 2],
    /// Whether a field finds its column in any case.
    pub folds_case: bool,
}

/// What a record has for a table. It is kept from one record to the next, for its memory.
#[derive(Default)]
pub struct Found {
    /// The places of the columns that have a value.
    pub columns: Vec<usize>,
    /// Their values, as a row.
    pub line: String,
    /// For each of the row's fields, whether a column takes it.
    is_taken: Vec<bool>,
}

impl Layout {
    pub fn new(change_log: ChangeLog, folds_case: bool) -> Self {
        let roots = match change_log {
            ChangeLog::None => [(); 2].map(|()| FieldPath::from(&[][..])),
            ChangeLog::MySql => ["Data", "OldData"].map(|name| FieldPath::from(&[Step::Key(name.into())][..])),
        };
        Self { roots, folds_case }
    }

    pub fn root(&self, operation: Operation) -> &FieldPath {
        &self.roots[usize::from(operation == Operation::Delete)]
    }

    /// The field of the row that a mapping's path goes into.
    pub fn field_of<'a>(&self, path: &'a FieldPath, operation: Operation) -> Option<&'a CompactString> {
        match path.steps().strip_prefix(self.root(operation).steps())?.first()? {
            Step::Key(name) => Some(name),
            _ => None,
        }
    }

    fn when_deleted(&self, path: &FieldPath) -> FieldPath {
        let within = path.steps().strip_prefix(self.roots[0].steps());
        within.map_or_else(|| path.clone(), |within| [self.roots[1].steps(), within].concat().as_slice().into())
    }

    fn place_in(&self, row: &Map, name: &str, guess: usize) -> Option<usize> {
        if row.get_index(guess).is_some_and(|(field, _)| field == name) {
            return Some(guess);
        }
        let folded = || row.keys().position(|field| field.to_lowercase() == name.to_lowercase());
        row.index_of(name).or_else(|| self.folds_case.then(folded).flatten())
    }
}

impl Target {
    /// Fails with the name of a key column that the table lacks.
    pub fn new(
        table: Table,
        key: &[String],
        writing: &Writing,
        layout: &Layout,
        dialect: Dialect,
    ) -> Result<Self, String> {
        let place = |name: &String| table.place_of(name).ok_or_else(|| name.clone());
        let key = if key.is_empty() { table.key() } else { key.iter().map(place).collect::<Result<_, _>>()? };
        let slot = |at: usize| {
            let mapping = writing.columns.iter().find(|mapping| table.place_of(&mapping.column) == Some(at));
            Slot {
                sql_name: dialect.name(&table.columns[at].name),
                sql: mapping.map(|mapping| mapping.sql.trim().to_owned()).unwrap_or_default(),
                mapped: mapping.map(|mapping| [mapping.field.clone(), layout.when_deleted(&mapping.field)]),
            }
        };
        Ok(Self { slots: (0..table.columns.len()).map(slot).collect(), key, table })
    }

    pub fn fill(
        &self,
        found: &mut Found,
        record: &Record,
        operation: Operation,
        layout: &Layout,
        encoding: &Encoding,
    ) -> Result<(), RecordError> {
        let (is_delete, root) = (operation == Operation::Delete, layout.root(operation));
        if operation != Operation::Insert && self.key.is_empty() {
            return Err(RecordError::new("JDBC_62", self.keyless()));
        }
        let row = record.get(root).and_then(Value::as_map);
        found.columns.clear();
        found.line.clear();
        found.is_taken.clear();
        found.is_taken.resize(row.map_or(0, Map::len), false);
        for (at, (slot, column)) in self.slots.iter().zip(&self.table.columns).enumerate() {
            let mapped = slot.mapped.as_ref().map(|paths| &paths[usize::from(is_delete)]);
            let place = row.and_then(|row| match mapped {
                Some(path) => row.index_of(layout.field_of(path, operation)?),
                None => layout.place_in(row, &column.name, at),
            });
            place.into_iter().for_each(|place| found.is_taken[place] = true);
            let field = row.zip(place).and_then(|(row, place)| row.get_index(place));
            let value = mapped.map_or(field.map(|(_, value)| value), |path| record.get(path));
            let path = || {
                let name = field.map_or(column.name.as_str(), |(name, _)| name);
                mapped.cloned().unwrap_or_else(|| root.child(Step::Key(name.into())))
            };
            let is_key = operation != Operation::Insert && self.key.contains(&at);
            if is_key && value.is_none_or(Value::is_null) {
                return Err(RecordError::new(
                    "JDBC_19",
                    format!("The key {} has no value in {}.", column.name, path()),
                ));
            }
            let Some(value) = value.filter(|_| !column.is_generated && (is_key || !is_delete)) else {
                continue;
            };
            let may_be_finer = value.as_millis().is_some() && record.has_field_attributes();
            let nanos = may_be_finer.then(|| record.field_attribute(&path(), NANOSECONDS)?.parse().ok()).flatten();
            // What SQL is to work on need not be of the column's type.
            let column_type = if slot.sql.is_empty() { column.column_type } else { super::drift::type_for(value) };
            found.line.extend((!found.columns.is_empty()).then_some('\t'));
            found.columns.push(at);
            if encoding.push(column_type, value, nanos.unwrap_or(0), &mut found.line).is_none() {
                let (path, value_type, declared) = (path(), value.value_type(), &column.declared);
                let message = format!("The {declared} column {} cannot take the {value_type} in {path}.", column.name);
                return Err(RecordError::new("JDBC_23", message));
            }
        }
        found.line.push('\n');
        Ok(())
    }

    pub fn keyless(&self) -> String {
        format!(
            "{} has no primary key, so it can only be inserted into, unless you name key columns.",
            self.table.sql_name
        )
    }
}

impl Found {
    /// The fields of the row that no column takes.
    pub fn extra<'a>(&'a self, row: Option<&'a Value>) -> impl Iterator<Item = (&'a CompactString, &'a Value)> {
        let fields = row.and_then(Value::as_map).into_iter().flat_map(Map::iter);
        fields.zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken).map(|(field, _)| field)
    }
}
