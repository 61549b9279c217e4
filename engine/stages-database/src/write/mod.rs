//! What the Producer and the Tee share: turning records into changes of tables.
//!
//! A [`Planner`] sorts records into groups that one statement can write, on any core. The [`Writer`] runs those in a
//! transaction, and halves a group that is refused until it has found the records at fault.

mod drift;
mod ledger;
mod plan;
mod statement;
mod survey;
mod target;
mod transaction;
mod writer;

use std::sync::atomic::{AtomicUsize, Ordering};

use millrace_record::expression::{self, Expression};
use millrace_record::{CompactString, FieldPath, Record, RecordError};
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::{Names, Translation};
use millrace_stage::{Choice, Context, Form, SettingError};

pub use self::drift::Drift;
pub use self::ledger::{CHECKPOINTS, Ledger};
pub use self::plan::{Plan, Planner};
pub use self::transaction::Transaction;
pub use self::writer::{Returned, Writer};
use crate::Dialect;
use crate::sql::check_fragment;

const OPERATION_ATTRIBUTE: &str = "sdc.operation.type";

#[derive(Form)]
pub struct Writing {
    /// Its name, which a record can decide.
    #[setting(tab = "Table", required, example = "orders")]
    table: Expression,
    /// In MySQL, the database. Blank looks for the table where a query would.
    schema: Option<Expression>,
    /// For a record that does not name one.
    #[setting(default = "insert")]
    operation: Operation,
    /// For the columns that have no field of their name.
    #[setting(label = "Fields for columns")]
    columns: Vec<Mapping>,
    /// Otherwise a record with a field that goes to no column is an error record.
    ignore_extra_fields: bool,
    /// The columns that tell which row to change, with commas between them. Blank is the primary key. A table that is
    /// created gets these as its primary key.
    #[setting(advanced, example = "${record:attribute('jdbc.keyColumns')}")]
    key_columns: Option<Expression>,
    /// The records of a MySQL binary log have their row in `/Data`, or in `/OldData` if it was deleted.
    #[setting(label = "Change log format", default = "none", advanced)]
    change_log: ChangeLog,
    /// Whether operation 4 is an upsert. In Data Collector it is unknown.
    #[setting(default = true, advanced)]
    upserts: bool,
    /// What becomes of a record whose operation is not known.
    #[setting(default = "error", advanced)]
    unknown_operation: Unknown,
    /// If the database refuses a record, all of its batch become error records.
    #[setting(label = "Reject the whole batch", advanced)]
    pub(crate) reject_whole_batch: bool,
    /// More SQLSTATEs, or their beginnings, that blame the record and do not fail the run.
    #[setting(label = "SQL states of bad data", advanced)]
    data_states: Vec<String>,
}

#[derive(Form)]
struct Mapping {
    /// The column's name.
    #[setting(required, example = "customer_id")]
    column: String,
    /// Where its value is.
    #[setting(example = "/customer/id")]
    field: FieldPath,
    /// What is written, with `?` for the value. Blank is the value itself.
    #[setting(label = "SQL", advanced, example = "lower(?)")]
    sql: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Operation {
    Insert,
    Upsert,
    Update,
    Delete,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum ChangeLog {
    None,
    #[choice(value = "mysql", label = "MySQL binary log")]
    MySql,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Unknown {
    #[choice(label = "Send to error")]
    Error,
    Discard,
    #[choice(label = "Use the stage's operation")]
    UseDefault,
}

/// A schema and a table.
type Name = (CompactString, CompactString);

/// How many of a run's stages other than its origin use a database.
#[derive(Default)]
pub struct Users(AtomicUsize);

impl Users {
    pub fn join(context: &Context) {
        context.shared.get::<Self>().0.fetch_add(1, Ordering::Relaxed);
    }

    /// If not, one must see what another wrote, and must not wait for its locks.
    pub fn is_alone(context: &Context) -> bool {
        context.shared.get::<Self>().0.load(Ordering::Relaxed) == 1
    }
}

impl Writing {
    pub fn translate(from: &mut Translation, mappings: impl Names) {
        from.text("table", ["tableNameTemplate", "tableName"], "${record:attribute('tableName')}");
        from.text("schema", ["schema", "schemaNameTemplate"], "");
        let operations = [("INSERT", "insert"), ("UPDATE", "update"), ("DELETE", "delete"), ("LOAD", "insert")];
        from.choice("operation", "defaultOperation", "INSERT", &operations);
        if from.get_text("defaultOperation", "") == "LOAD" {
            from.unsupported("The LOAD operation of a JDBC stage", "defaultOperation");
        }
        from.table("columns", mappings, |row| {
            if row.has("columnName") {
                row.text("column", "columnName", "");
                row.text("field", "field", "");
                if row.get_text("paramValue", "?").trim() != "?" {
                    row.text("sql", "paramValue", "");
                }
            }
        });
        from.set("ignore_extra_fields", true);
        from.set("upserts", false);
        let actions = [("SEND_TO_ERROR", "error"), ("DISCARD", "discard"), ("USE_DEFAULT", "use_default")];
        from.choice("unknown_operation", "unsupportedAction", "DISCARD", &actions);
        match from.get_text("changeLogFormat", "NONE").as_str() {
            "NONE" => {}
            "MySQLBinLog" => from.set("change_log", "mysql"),
            format => from.unsupported(&format!("The change log format {format} of a JDBC stage"), "changeLogFormat"),
        }
        from.flag("reject_whole_batch", "rollbackOnError", false);
        from.list("data_states", "customDataSqlStateCodes");
    }

    /// The table's name, or else the expressions that give it.
    pub fn destination(&self) -> String {
        let part = |part: &Expression| match part.text_in(expression::Context::start()) {
            Ok(name) if !part.varies() && !part.depends_on_record() => name.into(),
            _ => part.text().to_owned(),
        };
        self.schema.iter().chain([&self.table]).map(part).collect::<Vec<String>>().join(".")
    }

    fn check_sql(&self, dialect: Dialect) -> Result<(), SettingError> {
        self.columns.iter().enumerate().try_for_each(|(at, mapping)| {
            let sample = statement::wrapped(&mapping.sql, "NULL", dialect);
            check_fragment(&sample, dialect).map_err(|reason| SettingError::new(format!("columns[{at}].sql"), reason))
        })
    }

    /// None for a record that is to be discarded.
    fn operation_of(&self, record: &Record) -> Result<Option<Operation>, RecordError> {
        let code = record.header.attribute(OPERATION_ATTRIBUTE).unwrap_or_default();
        Ok(match (&*code, self.unknown_operation) {
            ("1", _) => Some(Operation::Insert),
            ("2", _) => Some(Operation::Delete),
            ("3", _) => Some(Operation::Update),
            ("4", _) if self.upserts => Some(Operation::Upsert),
            ("", _) | (_, Unknown::UseDefault) => Some(self.operation),
            (_, Unknown::Discard) => None,
            (_, Unknown::Error) => {
                let message = format!("{OPERATION_ATTRIBUTE} is {code}, which is not known.");
                return Err(RecordError::new("JDBC_70", message));
            }
        })
    }

    /// Fails without a record, if one decides it.
    fn name(&self, context: expression::Context) -> Result<Name, RecordError> {
        Ok((text_of(self.schema.as_ref(), context)?, text_of(Some(&self.table), context)?))
    }

    fn key_names(&self, context: expression::Context) -> Result<Vec<String>, RecordError> {
        let names = text_of(self.key_columns.as_ref(), context)?;
        Ok(names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect())
    }

    pub fn ends(given: &Given) -> Vec<End> {
        vec![crate::Database::namespace(given).table(&[given.text("schema"), given.text("table")]).written()]
    }
}

fn text_of(part: Option<&Expression>, context: expression::Context) -> Result<CompactString, RecordError> {
    let unknown = |error| RecordError::new("JDBC_21", format!("The table or its key cannot be worked out: {error}."));
    Ok(part.map(|part| part.text_in(context)).transpose().map_err(unknown)?.unwrap_or_default())
}

fn missing((schema, table): &Name) -> String {
    let separator = if schema.is_empty() { "" } else { "." };
    format!("There is no table {schema}{separator}{table}. Create it, or correct the name.")
}
