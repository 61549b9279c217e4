//! The Snowflake destination: its settings.

mod cells;
mod change;
mod load;
mod plan;
mod streamsets;
mod tables;
mod writer;

use millrace_record::FieldPath;
use millrace_record::expression::Expression;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Logic, Role, SettingError, StageType,
};

use self::writer::Writer;
use crate::connection::Snowflake;

/// Loads records into Snowflake tables, or merges changes into them.
///
/// A field goes to the column of its name. The records between two checkpoints are uploaded as one file for each table,
/// copied into a temporary table, and from there inserted or merged. A record that the table cannot
/// take becomes an error record, and the others are written.
///
/// After a crash, the records since the last checkpoint are written again, which changes nothing if they are merged.
#[derive(Form)]
pub struct SnowflakeDestination {
    #[setting(flatten, tab = "Snowflake")]
    snowflake: Connected<Snowflake>,
    /// The one that does the loading. Blank is the user's default.
    #[setting(tab = "Table", example = "LOADING")]
    warehouse: String,
    #[setting(flatten)]
    tables: TableForm,
    #[setting(flatten, tab = "Data")]
    data: DataForm,
}

#[derive(Form)]
struct TableForm {
    /// Its name, which a record can decide.
    #[setting(required, example = "SALES")]
    database: Expression,
    /// Its name, which a record can decide.
    #[setting(required, default = "PUBLIC")]
    schema: Expression,
    /// Its name, which a record can decide.
    #[setting(required, example = "ORDERS")]
    table: Expression,
    /// Puts the names above, unless they are in double quotes, and the names of fields in capitals, as SQL does.
    #[setting(label = "Names in capitals", default = true)]
    upper_case: bool,
    /// To merge is to follow each record's `sdc.operation.type`: 2 deletes the row of its key, and the others insert or
    /// update it.
    #[setting(default = "append")]
    mode: Mode,
    /// For a table that is not listed, the key is its primary key, or else what the record's attribute
    /// `jdbc.primaryKeySpecification` names.
    #[setting(when(mode = "merge"))]
    keys: Vec<TableKey>,
    /// Creates a table that is missing, with a column for each field of its first record.
    create_tables: bool,
    /// What becomes of a field that has no column.
    #[setting(default = "error")]
    new_fields: NewFields,
    /// Makes each new column a VARCHAR, whatever the type of its field.
    #[setting(advanced)]
    text_columns: bool,
}

#[derive(Form)]
struct TableKey {
    /// Blank stands for every table that has no row of its own.
    #[setting(example = "ORDERS")]
    table: String,
    /// Those that tell its rows apart.
    #[setting(required, example = "ID")]
    columns: Vec<String>,
}

#[derive(Form)]
struct DataForm {
    /// The map that holds the row.
    #[setting(label = "Row field", default = "/")]
    row: FieldPath,
    /// The names of fields in it that are left out.
    #[setting(example = "password")]
    ignored_fields: Vec<String>,
    /// What a column gets from a record that has no field for it.
    #[setting(default = "leave")]
    missing_fields: MissingFields,
    /// Otherwise a record with a value that its column cannot take is an error record.
    #[setting(label = "Unfit values are null")]
    unfit_as_null: bool,
    /// Otherwise a number with more decimals than its column keeps is unfit.
    #[setting(advanced)]
    round_numbers: bool,
    /// Texts that are loaded as null.
    #[setting(example = "NULL", advanced)]
    null_texts: Vec<String>,
    /// Drops the spaces at both ends of each text.
    #[setting(advanced)]
    trim_spaces: bool,
    /// Keeps each text on one line.
    #[setting(advanced)]
    replace_line_breaks: bool,
    /// What takes the place of each line break.
    #[setting(default = " ", advanced, when(replace_line_breaks = true))]
    line_break_replacement: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Mode {
    #[choice(label = "Append each record")]
    Append,
    #[choice(label = "Merge changes by key")]
    Merge,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum NewFields {
    #[choice(label = "Send the record to error")]
    Error,
    #[choice(label = "Add a column")]
    AddColumns,
    Ignore,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum MissingFields {
    #[choice(label = "Its default, or in an update what it has")]
    Leave,
    Null,
    #[choice(label = "Nothing: send the record to error")]
    Error,
}

impl StageType for SnowflakeDestination {
    const ABOUT: About = About {
        stage_type: "snowflake",
        label: "Snowflake",
        role: Role::Destination,
        library: crate::LIBRARY,
        icon: icondata_lu::LuSnowflake,
        streamsets: &["com_streamsets_pipeline_stage_destination_snowflake_SnowflakeDTarget"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep the latest of each order, in a table that follows the records' shape",
        settings: "
account: acme-analytics
user: loader
database: sales
table: orders
mode: merge
keys: [{columns: [id]}]
create_tables: true
new_fields: add_columns",
        input: r#"
{"id": 1, "item": "pen"}
{"id": 1, "item": "ink", "count": 2}"#,
        outputs: &[r#"{"ID": 1, "ITEM": "ink", "COUNT": 2}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Snowflake>())
    }

    fn translate(from: &mut Translation) {
        streamsets::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::Destination(Box::new(Writer::new(self, context)?)))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Snowflake::namespace(given).table(&[given.text("table")]).written()]
    }
}
