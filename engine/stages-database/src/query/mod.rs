//! The Database Query origin: its settings, and their StreamSets mapping.

mod origin;
mod text;

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageType,
    Upload, json,
};
use serde::Deserialize;

use self::origin::QueryOrigin;
use self::text::QueryText;
use crate::Database;
use crate::read::{Cursor, NO_MORE_DATA, Offset, Polling};

/// Reads the rows of an SQL query, once or as they are added.
///
/// The query runs in a read-only transaction, and again after each interval. To read only what is new, name an offset
/// column, compare it with `${OFFSET}` and order by it. The offset keeps the database's full precision, and rows that
/// share a value are never passed over. A row that is committed late is read if it lies within the look-back.
///
/// Columns become fields of Data Collector's types, and those of other types, such as UUID, JSON and arrays, become
/// text. A date or a timestamp without a zone is taken to be in the pipeline's time zone.
#[derive(Form)]
pub struct DatabaseQuery {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    /// One SELECT. `${OFFSET}` stands for the value of the offset column to go on from, quoted as needed.
    #[setting(
        tab = "Query",
        label = "SQL query",
        required,
        example = "SELECT * FROM orders WHERE id > ${OFFSET} ORDER BY id"
    )]
    query: QueryText,
    /// Blank reads all rows each time.
    #[setting(example = "id")]
    offset_column: String,
    /// What `${OFFSET}` is before any row has been read. It goes into the query as it is written.
    #[setting(default = "0")]
    initial_offset: String,
    /// How far behind the newest row another may still be committed: in seconds for a time, and as a difference for a
    /// number. Each query goes back that far, and passes over the rows that it has read.
    #[setting(label = "Look-back", default = 0)]
    look_back: u64,
    /// Turn it on if no two rows can share a value, so that the newest row is not fetched again. Of a table's primary
    /// key this is known anyway.
    #[setting(advanced)]
    offset_is_unique: bool,
    #[setting(flatten)]
    polling: Polling,
}

impl StageType for DatabaseQuery {
    const ABOUT: About = About {
        stage_type: "database_query",
        label: "Database Query",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuDatabase,
        streamsets: &["com_streamsets_pipeline_stage_origin_jdbc_JdbcDSource"],
    };

    const EVENTS: &'static [&'static str] = &[origin::SUCCESS, origin::FAILURE, NO_MORE_DATA];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read the orders after the first, and later ones as they come",
        settings: "
url: postgresql://db.example.com/sales
user: loader
query: SELECT * FROM orders WHERE id > ${OFFSET} ORDER BY id
offset_column: id
initial_offset: 1",
        input: r#"
{"id": 1, "item": "pen"}
{"id": 2, "item": "ink"}"#,
        outputs: &[r#"{"id": 2, "item": "ink"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Database>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        let offset = match upload {
            Upload::Own(offset) => Offset::deserialize(offset)
                .ok()
                .filter(|offset| Cursor::restore(offset.clone()).is_some())
                .ok_or(r#"Write it as {"after": "VALUE"}, with the offset column's value as text."#)?,
            Upload::StreamSets(offsets) => {
                Offset::after(offsets.get(Upload::POLL_KEY).ok_or("It is not the offset of a JDBC Query origin.")?)
            }
        };
        Ok(json!(offset))
    }

    fn translate(from: &mut Translation) {
        Database::translate(from);
        from.under(&["jdbcSourceConfigBean.", "commonSourceConfigBean."], |from| {
            from.text("query", "query", "");
            from.text("initial_offset", "initialOffset", "");
            if from.get_flag("isIncrementalMode", true) {
                from.text("offset_column", "offsetColumn", "");
            }
            from.number("interval_seconds", "queryInterval", 10);
            Polling::translate(from);
            from.same_choice("root", "jdbcRecordType", "LIST_MAP");
            match from.get_flag("createJDBCNsHeaders", true) {
                true => from.text("attribute_prefix", "jdbcNsHeaderPrefix", "jdbc."),
                false => from.set("attribute_prefix", ""),
            }
            if from.has("txnIdColumnName") {
                from.unsupported("Grouping a query's rows by transaction", "txnIdColumnName");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.database.0.login(context)?;
        let query = self.query.for_dialect(login.dialect, !self.offset_column.is_empty());
        let query = query.map_err(|error| error.within("query"))?;
        Ok(Logic::Origin(Box::new(QueryOrigin::new(login, query, self, context))))
    }

    fn ends(given: &Given) -> Vec<End> {
        Database::namespace(given).used_by(&given.text("query"))
    }
}
