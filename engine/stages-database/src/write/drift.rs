//! Creating tables and adding columns for what records hold.

use millrace_record::{FieldPath, Record, RecordError, Step, Type, Value};
use millrace_stage::Form;

use super::plan::Rules;
use super::{Mapping, Name, Operation};
use crate::{ColumnType, Dialect, Table};

#[derive(Form, Default)]
pub struct Drift {
    /// Creates a table that does not exist, with a column for each field of its first record.
    pub create_tables: bool,
    /// Adds a column for a field that has none, as soon as its type is known. No column is changed or dropped.
    pub add_columns: bool,
}

/// A null from JSON is a STRING only for want of a better type. One from a database's column is a STRING indeed.
pub fn has_type(record: &Record, field: &str, value: &Value) -> bool {
    *value != Value::NULL || record.header.attribute(&format!("jdbc.{field}.jdbcType")).is_some()
}

/// The mappings for which the record has a value, and the table no column.
pub fn lacking_mappings<'a>(
    rules: &'a Rules,
    table: &'a Table,
    record: &'a Record,
) -> impl Iterator<Item = &'a Mapping> {
    let is_lacking =
        |it: &&Mapping| table.place_of(&it.column).is_none() && record.get(&it.field).is_some_and(|it| !it.is_null());
    rules.writing.columns.iter().filter(is_lacking)
}

/// A column that would hold the value as it is.
pub fn type_for(value: &Value) -> ColumnType {
    ColumnType::of_field(match value.value_type() {
        Type::Map | Type::ListMap | Type::List => return ColumnType::mysql("json"),
        field @ (Type::Boolean | Type::ByteArray | Type::Date | Type::Time | Type::DateTime) => field,
        field if field.is_number() => field,
        _ => Type::String,
    })
}

impl Rules {
    /// The statements that give the record a table, or the columns that `table` lacks.
    pub(super) fn alterations(
        &self,
        name: &Name,
        table: Option<&Table>,
        record: &Record,
    ) -> Result<Vec<String>, RecordError> {
        let dialect = self.encoding.dialect;
        let key = self.writing.key_names(millrace_record::expression::Context::record(record))?;
        let is_key = |column: &str| key.iter().any(|key| key.eq_ignore_ascii_case(column));
        let mut wanted = self.wanted_columns(record)?;
        wanted.retain(|(column, _)| table.is_none_or(|table| table.place_of(column).is_none()));
        let definition = |(column, path): &(&str, FieldPath)| {
            check_name(column, dialect)?;
            Ok(format!("{} {}", dialect.name(column), declaration(record, path, is_key(column), dialect)?))
        };
        let mut parts: Vec<_> = wanted.iter().map(definition).collect::<Result<_, RecordError>>()?;
        if let Some(table) = table {
            return Ok(parts.iter().map(|part| format!("ALTER TABLE {} ADD COLUMN {part}", table.sql_name)).collect());
        }
        check_name(&name.1, dialect)?;
        if parts.is_empty() {
            return Err(RecordError::new("JDBC_90", "The record has no field to make a table's column of."));
        }
        let key_column = |key: &String| {
            let found = wanted.iter().find(|(column, _)| key.eq_ignore_ascii_case(column));
            let lacking = || RecordError::new("JDBC_19", format!("The key {key} has no value."));
            found.map(|(column, _)| dialect.name(column)).ok_or_else(lacking)
        };
        let key: Vec<_> = key.iter().map(key_column).collect::<Result<_, _>>()?;
        parts.extend((!key.is_empty()).then(|| format!("PRIMARY KEY ({})", key.join(", "))));
        Ok(vec![format!("CREATE TABLE {} ({})", dialect.table(&name.0, &name.1), parts.join(", "))])
    }

    /// Each with its field.
    fn wanted_columns<'a>(&'a self, record: &'a Record) -> Result<Vec<(&'a str, FieldPath)>, RecordError> {
        let operation = self.writing.operation_of(record)?.unwrap_or(Operation::Insert);
        let (root, mappings) = (self.layout.root(operation), &self.writing.columns);
        let is_mapped = |field: &str| {
            mappings.iter().any(|it| self.layout.field_of(&it.field, operation).is_some_and(|it| it == field))
        };
        let fields = record.get(root).and_then(Value::as_map).into_iter().flat_map(|row| row.iter());
        let own = fields.filter(|(field, value)| !is_mapped(field) && has_type(record, field, value));
        let mapped =
            mappings.iter().filter(|mapping| record.get(&mapping.field).is_some_and(|value| *value != Value::NULL));
        let all = mapped.map(|mapping| (mapping.column.as_str(), mapping.field.clone()));
        let mut wanted: Vec<(&str, FieldPath)> = Vec::new();
        for (column, path) in all.chain(own.map(|(field, _)| (field.as_str(), root.child(Step::Key(field.clone()))))) {
            if wanted.iter().all(|(other, _)| other.to_lowercase() != column.to_lowercase()) {
                wanted.push((column, path));
            }
        }
        Ok(wanted)
    }
}

/// PostgreSQL would cut a longer name, and then not find it.
fn check_name(name: &str, dialect: Dialect) -> Result<(), RecordError> {
    let is_fit = match dialect {
        Dialect::Postgres => name.len() <= 63,
        Dialect::MySql => name.chars().count() <= 64 && !name.ends_with(' ') && name.chars().all(|it| it <= '\u{ffff}'),
        Dialect::Sqlite => true,
    };
    match is_fit && !name.is_empty() && !name.contains('\0') {
        true => Ok(()),
        false => {
            Err(RecordError::new("JDBC_22", format!("The database cannot give a table or a column the name `{name}`.")))
        }
    }
}

/// Every whole number gets 64 bits, since the first of a field says little about the largest.
fn declaration(record: &Record, path: &FieldPath, is_key: bool, dialect: Dialect) -> Result<String, RecordError> {
    let field = record.get(path).map_or(Type::String, Value::value_type);
    let [postgres, mysql, sqlite] = match field {
        Type::Boolean => ["boolean", "BOOLEAN", "BOOLEAN"],
        Type::Byte | Type::Short | Type::Integer | Type::Long => ["bigint", "BIGINT", "INTEGER"],
        Type::Float => ["real", "FLOAT", "REAL"],
        Type::Double => ["double precision", "DOUBLE", "REAL"],
        // With TEXT in its type's name, SQLite keeps every digit.
        Type::Decimal => ["numeric", "DECIMAL(65, 30)", "DECIMAL_TEXT"],
        Type::Char | Type::String if is_key => ["text", "VARCHAR(255) COLLATE utf8mb4_bin", "TEXT"],
        Type::Char | Type::String => ["text", "LONGTEXT CHARACTER SET utf8mb4", "TEXT"],
        Type::ByteArray => ["bytea", if is_key { "VARBINARY(255)" } else { "LONGBLOB" }, "BLOB"],
        Type::Date => ["date", "DATE", "DATE"],
        Type::Time => ["time", "TIME(6)", "TIME"],
        Type::DateTime | Type::ZonedDateTime => ["timestamptz", "DATETIME(6)", "DATETIME"],
        Type::Map | Type::ListMap | Type::List => ["jsonb", "JSON", "JSON_TEXT"],
        Type::FileRef => {
            return Err(RecordError::new("JDBC_05", format!("No column can hold the file in {path}.")));
        }
    };
    let digit = |name| record.field_attribute(path, name).and_then(|number| number.parse::<u32>().ok());
    let digits = digit("precision").zip(digit("scale")).filter(|_| field == Type::Decimal);
    Ok(match (dialect, digits) {
        (Dialect::Postgres, Some((precision @ 1..=1000, scale)))
        | (Dialect::MySql, Some((precision @ 1..=65, scale @ ..=30)))
            if scale <= precision =>
        {
            format!("DECIMAL({precision}, {scale})")
        }
        (Dialect::Postgres, _) => postgres.to_owned(),
        (Dialect::MySql, _) => mysql.to_owned(),
        (Dialect::Sqlite, _) => sqlite.to_owned(),
    })
}
