//! The Database Query origin: its settings, and their StreamSets mapping.

mod offset;
mod origin;
mod text;

use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, Settings,
    StageType, Upload, json,
};

use self::offset::Offset;
use self::origin::QueryOrigin;
use self::text::QueryText;
use crate::connection::Database;

/// Reads the rows of an SQL query, once or as they are added.
///
/// The query runs in a read-only transaction, and again after each interval. To read only what is new, name an offset
/// column, compare it with `${OFFSET}` and order by it. The offset keeps the database's full precision, and rows that
/// share a value are never passed over. A row that is committed late, behind the offset, is not seen.
///
/// Columns become fields of Data Collector's types, and those of other types, such as UUID, JSON and arrays, become
/// text. A date or a timestamp without a zone is taken to be in the pipeline's time zone.
#[derive(Form)]
pub struct DatabaseQuery {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    /// One SELECT. `${OFFSET}` stands for the offset column's last value, quoted as needed.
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
    /// How long to wait before the query is run again, once it has found nothing new.
    #[setting(label = "Query interval (seconds)", default = 10)]
    interval_seconds: u32,
    /// The most records in a batch.
    #[setting(default = 1000, min = 1, advanced)]
    batch_size: usize,
    /// How many times in a row the query may fail, each with an event, before the run fails.
    #[setting(default = 0, advanced)]
    retries: u32,
    /// What a row becomes. A list has a map of `header` and `value` for each column.
    #[setting(label = "Root field", default = "list_map", advanced)]
    root: Root,
    /// Starts the names of the attributes `tables` and `COLUMN.jdbcType`. Blank leaves those out.
    #[setting(default = "jdbc.", advanced)]
    attribute_prefix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Root {
    #[choice(label = "List-map")]
    ListMap,
    Map,
    List,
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

    const EVENTS: &'static [&'static str] = &[origin::SUCCESS, origin::FAILURE, origin::NO_MORE_DATA];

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
        Offset::of_upload(upload).map(|offset| json!(offset))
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
            from.number("batch_size", "maxBatchSize", 1000);
            from.number("retries", "numSQLErrorRetries", 0);
            from.same_choice("root", "jdbcRecordType", "LIST_MAP");
            match from.get_flag("createJDBCNsHeaders", true) {
                true => from.text("attribute_prefix", "jdbcNsHeaderPrefix", "jdbc."),
                false => from.set("attribute_prefix", ""),
            }
            if from.has("txnIdColumnName") {
                from.unsupported("Grouping a query's rows by transaction", "txnIdColumnName");
            }
            if from.get_flag("convertTimestampToString", false) {
                from.unsupported("Reading a database's timestamps as text", "convertTimestampToString");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        if !self.offset_column.is_empty() {
            self.query.check_incremental()?;
        }
        Ok(Logic::Origin(Box::new(QueryOrigin::new(self.database.0.login(context)?, self, context))))
    }
}
