//! The Database Producer destination: its settings, and their StreamSets mapping.

mod change;
mod destination;

use millrace_record::FieldPath;
use millrace_record::expression::Expression;
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Logic, Role, SettingError, StageType,
};

use self::destination::Producer;
use crate::connection::Database;
use crate::postgres::Operation;

/// Inserts, updates and deletes the rows of a table.
///
/// A field goes to the column of its name, and a column without a field is left to the database. The attribute
/// `sdc.operation.type` chooses a record's operation: 1 inserts, 2 deletes, 3 updates and 4 upserts, the last three by
/// the primary key. A record that the table refuses becomes an error record, and the others are written.
///
/// Each batch is one transaction. After a crash, the batches since the last checkpoint are written again, which
/// changes nothing if they are upserts.
#[derive(Form)]
pub struct DatabaseProducer {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    /// Its name, which a record can decide.
    #[setting(tab = "Table", required, example = "orders")]
    table: Expression,
    /// Blank looks for the table along the search path.
    schema: Option<Expression>,
    /// For a record that does not name one.
    #[setting(default = "insert")]
    operation: Operation,
    /// For the columns that have no field of their name.
    #[setting(label = "Fields for columns")]
    columns: Vec<Mapping>,
    /// Otherwise a record with a field that goes to no column is an error record.
    ignore_extra_fields: bool,
    /// Whether operation 4 is an upsert. In Data Collector it is unknown.
    #[setting(default = true, advanced)]
    upserts: bool,
    /// What becomes of a record whose operation is not known.
    #[setting(default = "error", advanced)]
    unknown_operation: Unknown,
}

#[derive(Form)]
struct Mapping {
    /// The column's name.
    #[setting(required, example = "customer_id")]
    column: String,
    /// Where its value is.
    #[setting(example = "/customer/id")]
    field: FieldPath,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Unknown {
    #[choice(label = "Send to error")]
    Error,
    Discard,
    #[choice(label = "Use the stage's operation")]
    UseDefault,
}

impl StageType for DatabaseProducer {
    const ABOUT: About = About {
        stage_type: "database_producer",
        label: "Database Producer",
        role: Role::Destination,
        library: crate::LIBRARY,
        icon: icondata_lu::LuDatabaseZap,
        streamsets: &["com_streamsets_pipeline_stage_destination_jdbc_JdbcDTarget"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep the latest of each order",
        settings: "
url: postgresql://db.example.com/sales
user: loader
table: orders
operation: upsert",
        input: r#"
{"id": 1, "item": "pen"}
{"id": 1, "item": "ink"}"#,
        outputs: &[r#"{"id": 1, "item": "ink"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Database>())
    }

    fn translate(from: &mut Translation) {
        Database::translate(from);
        from.under(&["jdbcTargetConfigBean."], |from| {
            from.text("table", ["tableNameTemplate", "tableName"], "${record:attribute('tableName')}");
            from.text("schema", ["schema", "schemaNameTemplate"], "");
            from.same_choice("operation", "defaultOperation", "INSERT");
            from.table("columns", "columnNames", |row| {
                if !row.has("columnName") {
                    return;
                }
                row.text("column", "columnName", "");
                row.text("field", "field", "");
                if row.get_text("paramValue", "?").trim() != "?" {
                    row.unsupported("An SQL expression for a column of JDBC Producer", "paramValue");
                }
            });
            from.set("ignore_extra_fields", true);
            from.set("upserts", false);
            let actions = [("SEND_TO_ERROR", "error"), ("DISCARD", "discard"), ("USE_DEFAULT", "use_default")];
            from.choice("unknown_operation", "unsupportedAction", "DISCARD", &actions);
            if from.get_text("changeLogFormat", "NONE") != "NONE" {
                from.unsupported("A change log format in JDBC Producer", "changeLogFormat");
            }
            if from.get_flag("rollbackOnError", false) {
                from.unsupported("Rolling a whole batch back for one bad record", "rollbackOnError");
            }
            if from.has("customDataSqlStateCodes") {
                from.unsupported("Custom SQL states for data errors", "customDataSqlStateCodes");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Destination(Box::new(Producer::new(self.database.0.login(context)?, self, context))))
    }
}
