//! What Snowflake says of a table.

use super::{Error, Kind, Session, sql};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TableColumn {
    pub name: String,
    /// Such as `NUMBER(38,0)`.
    pub sql_type: String,
    pub kind: Kind,
    /// The numbers after the type's name: a length, or a precision and a scale.
    pub sizes: Vec<i64>,
    pub is_nullable: bool,
    pub has_default: bool,
}

impl TableColumn {
    pub fn new(name: String, sql_type: &str) -> Self {
        let sql_type = sql_type.split(" COLLATE").next().unwrap_or(sql_type);
        let sizes = sql_type.split(['(', ',', ')']).filter_map(|size| size.trim().parse().ok()).collect();
        Self {
            name,
            sql_type: sql_type.to_owned(),
            kind: Kind::of(sql_type),
            sizes,
            is_nullable: true,
            has_default: false,
        }
    }
}

/// A `table` is the stored names of a database, a schema and a table. None of these needs a warehouse.
impl Session {
    /// Makes the table's schema the current one, in a new session if this one has expired.
    pub fn enter(&mut self, table: &[String; 3]) -> Result<(), Error> {
        self.execute_afresh(&format!("USE SCHEMA {}", sql::qualified(&table[..2]))).map(drop)
    }

    /// Those that are stored, in order. Nothing if there is no such table. It [enters](Self::enter) the schema.
    pub fn columns(&mut self, table: &[String; 3]) -> Result<Option<Vec<TableColumn>>, Error> {
        let describe = format!("DESCRIBE TABLE {}", sql::qualified(table));
        let described = match self.enter(table).and_then(|()| self.execute(&describe)) {
            Err(error) if error.is_not_found() => return Ok(None),
            described => described?.texts(["name", "type", "kind", "null?", "default"])?,
        };
        let stored = described.into_iter().filter(|[_, _, kind, ..]| kind != "VIRTUAL");
        let column = |[name, sql_type, _, nullable, default]: [String; 5]| TableColumn {
            is_nullable: nullable != "N",
            has_default: !default.is_empty(),
            ..TableColumn::new(name, &sql_type)
        };
        Ok(Some(stored.map(column).collect()))
    }

    pub fn primary_key(&mut self, table: &[String; 3]) -> Result<Vec<String>, Error> {
        let keys = self
            .execute_afresh(&format!("SHOW PRIMARY KEYS IN TABLE {}", sql::qualified(table)))?
            .texts(["column_name"])?;
        Ok(keys.into_iter().flatten().collect())
    }
}
