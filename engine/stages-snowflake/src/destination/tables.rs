//! What is known of the tables, and how they are created and widened.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use millrace_record::{Record, RecordError};
use millrace_stage::Json;

use super::change::{Field, Refusal};
use super::{Mode, NewFields, TableForm, cells};
use crate::client::{Error, Session, TableColumn, sql};

/// Drift stops here, since a map whose keys are data would never stop.
const MAX_COLUMNS: usize = 2_000;
/// How soon a table or a column that someone else has made is noticed.
const RECHECK: Duration = Duration::from_secs(30);

/// A database, a schema and a table, as they are stored.
pub type Name = [String; 3];

pub struct Table {
    pub name: Name,
    /// Empty while the table does not exist. They are only added to, so that waiting rows stay valid.
    pub columns: Vec<TableColumn>,
    /// The places of the columns by which changes are merged.
    pub key: Vec<usize>,
    places: HashMap<String, usize>,
    described_at: Option<Instant>,
}

impl Table {
    pub fn new(name: Name) -> Self {
        Self { name, columns: Vec::new(), key: Vec::new(), places: HashMap::new(), described_at: None }
    }

    pub fn quoted(&self) -> String {
        sql::qualified(&self.name)
    }

    pub fn place(&self, column: &str) -> Option<usize> {
        self.places.get(column).copied()
    }

    /// Makes it ready for the record, as far as the settings allow.
    pub fn fit(
        &mut self,
        session: &mut Session,
        form: &TableForm,
        record: &Record,
        fields: &[Field],
    ) -> Result<(), Refusal> {
        let is_lacking = self.columns.is_empty() || fields.iter().any(|field| self.place(&field.column).is_none());
        if is_lacking && self.described_at.is_none_or(|at| at.elapsed() > RECHECK) {
            self.describe(session)?;
        }
        let new: Vec<_> = fields.iter().filter(|field| self.place(&field.column).is_none()).collect();
        if self.columns.is_empty() {
            self.create(session, form, record, &new)?;
        } else if let Some(first) = new.first() {
            match form.new_fields {
                NewFields::Ignore => {}
                NewFields::Error => {
                    return Err(refusal(
                        "snowflake_column",
                        format!("{} has no column {}.", self.quoted(), first.column),
                    ));
                }
                NewFields::AddColumns => {
                    for definition in self.definitions(form, record, &new)? {
                        session.execute_afresh(&format!(
                            "ALTER TABLE {} ADD COLUMN IF NOT EXISTS {definition}",
                            self.quoted()
                        ))?;
                    }
                    self.describe(session)?;
                }
            }
        }
        if form.mode == Mode::Merge && self.key.is_empty() {
            self.find_key(session, form, Some(record))?;
        }
        Ok(())
    }

    pub fn describe(&mut self, session: &mut Session) -> Result<(), Error> {
        for column in session.columns(&self.name)?.unwrap_or_default() {
            if self.place(&column.name).is_none() {
                self.places.insert(column.name.clone(), self.columns.len());
                self.columns.push(column);
            }
        }
        self.described_at = Some(Instant::now());
        Ok(())
    }

    /// A table that cannot be merged into fails the run, since none of its records is to blame.
    pub fn find_key(
        &mut self,
        session: &mut Session,
        form: &TableForm,
        record: Option<&Record>,
    ) -> Result<(), Refusal> {
        let mut names = self.listed_key(form);
        if names.is_empty() {
            names = session.primary_key(&self.name)?;
        }
        if let Some(record) = record.filter(|_| names.is_empty()) {
            names = Some(key_in_header(record, form))
                .filter(|names| !names.is_empty())
                .ok_or(Refusal::NoKey(self.quoted()))?;
        }
        self.key =
            names.iter().map(|name| self.place(name)).collect::<Option<_>>().ok_or(Refusal::NoKey(self.quoted()))?;
        Ok(())
    }

    fn listed_key(&self, form: &TableForm) -> Vec<String> {
        let stored = |name: &String| sql::stored_name(name, form.upper_case);
        let row_for = |table: &str| form.keys.iter().find(|key| stored(&key.table) == table);
        row_for(&self.name[2])
            .or_else(|| row_for(""))
            .map(|key| key.columns.iter().map(stored).collect())
            .unwrap_or_default()
    }

    fn create(
        &mut self,
        session: &mut Session,
        form: &TableForm,
        record: &Record,
        fields: &[&Field],
    ) -> Result<(), Refusal> {
        let missing = format!("{} does not exist, or the role may not use it.", self.quoted());
        if !form.create_tables {
            return Err(refusal("snowflake_table", missing));
        }
        let mut definitions = self.definitions(form, record, fields)?;
        if form.mode == Mode::Merge {
            let key = Some(self.listed_key(form))
                .filter(|key| !key.is_empty())
                .unwrap_or_else(|| key_in_header(record, form));
            if let Some(name) = key.iter().find(|name| fields.iter().all(|field| field.column != **name)) {
                return Err(refusal("snowflake_key", format!("The key {name} has no value.")));
            }
            let names: Vec<_> = key.iter().map(|name| sql::quoted_name(name)).collect();
            definitions.push(format!(
                "PRIMARY KEY ({})",
                Some(names.join(", ")).filter(|it| !it.is_empty()).ok_or(Refusal::NoKey(self.quoted()))?
            ));
        }
        let create = format!("CREATE TABLE IF NOT EXISTS {} ({})", self.quoted(), definitions.join(", "));
        match session.enter(&self.name).and_then(|()| session.execute(&create)) {
            // The record has named a schema that is not there.
            Err(error) if error.is_not_found() => {}
            created => created.and_then(|_| self.describe(session))?,
        }
        if self.columns.is_empty() {
            return Err(refusal("snowflake_table", missing));
        }
        // Another engine may have created it first, from a record with other fields.
        self.fit(session, form, record, &fields.iter().map(|field| (*field).clone()).collect::<Vec<_>>())
    }

    fn definitions(&self, form: &TableForm, record: &Record, fields: &[&Field]) -> Result<Vec<String>, Refusal> {
        if self.columns.len() + fields.len() > MAX_COLUMNS {
            return Err(refusal("snowflake_column", format!("The table would have more than {MAX_COLUMNS} columns.")));
        }
        let define = |(at, field): (usize, &&Field)| {
            if !sql::is_possible_name(&field.column) || fields[..at].iter().any(|other| other.column == field.column) {
                return Err(refusal(
                    "snowflake_column",
                    format!("There can be no column of its own for `{}`.", field.column),
                ));
            }
            let scale = field.attribute(record, "scale").and_then(|scale| scale.parse().ok());
            let sql_type =
                if form.text_columns { "VARCHAR".to_owned() } else { cells::column_type(field.value, scale) };
            Ok(format!("{} {sql_type}", sql::quoted_name(&field.column)))
        };
        fields.iter().enumerate().map(define).collect()
    }
}

/// The attribute is a JSON object with an entry for each column of the key.
fn key_in_header(record: &Record, form: &TableForm) -> Vec<String> {
    let specification = record.header.attribute("jdbc.primaryKeySpecification").unwrap_or_default();
    let columns: serde_json::Map<String, Json> = serde_json::from_str(&specification).unwrap_or_default();
    columns.into_iter().map(|(name, _)| if form.upper_case { name.to_uppercase() } else { name }).collect()
}

fn refusal(code: &'static str, message: String) -> Refusal {
    Refusal::Record(RecordError::new(code, message))
}
