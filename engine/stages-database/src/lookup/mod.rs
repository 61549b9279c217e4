//! The Database Lookup processor: its settings, and their StreamSets mapping.

mod cache;
mod mapping;
mod processor;

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Logic, Role, SettingError, StageType,
};

use self::cache::Caching;
use self::mapping::Mapping;
use self::processor::Lookup;
use crate::Database;
use crate::sql::SqlTemplate;

/// Adds the columns of a query's result to each record.
///
/// What an expression takes from the record is quoted as its place needs, also between quotes, and never becomes SQL.
/// Each column becomes a field of its name, unless it is mapped to another. A query that the database refuses makes an
/// error record, and so does one whose result has over 10,000 rows that are wanted.
#[derive(Form)]
pub struct DatabaseLookup {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    /// One SELECT.
    #[setting(
        tab = "Lookup",
        label = "SQL query",
        required,
        example = "SELECT item FROM orders WHERE id = ${record:value('/id')}"
    )]
    query: SqlTemplate,
    /// For the columns that go elsewhere, change their type or have a default.
    #[setting(label = "Fields for columns")]
    columns: Vec<Mapping>,
    /// What to do if the query finds several rows.
    #[setting(label = "Several rows", default = "first_only")]
    several: Several,
    /// What to do if the query finds nothing, and no column has a default.
    #[setting(label = "No row", default = "pass_on")]
    missing: Missing,
    /// Puts values in as they are, for records that hold whole queries. Whoever makes them can then run any SQL.
    #[setting(label = "Let values be SQL", advanced)]
    values_are_sql: bool,
    #[setting(flatten, tab = "Cache")]
    caching: Caching,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Several {
    #[choice(label = "Use the first")]
    FirstOnly,
    #[choice(label = "Make a list of each column")]
    AllAsList,
    #[choice(label = "Make a record for each")]
    Split,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Missing {
    #[choice(label = "Pass the record on")]
    PassOn,
    #[choice(label = "Send to error")]
    Error,
}

impl StageType for DatabaseLookup {
    const ABOUT: About = About {
        stage_type: "database_lookup",
        label: "Database Lookup",
        role: Role::Processor,
        library: crate::LIBRARY,
        icon: icondata_lu::LuTextSearch,
        streamsets: &["com_streamsets_pipeline_stage_processor_jdbclookup_JdbcLookupDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add the price, where the table has one",
        settings: "
url: postgresql://db.example.com/sales
user: loader
query: SELECT price FROM prices WHERE item = ${record:value('/item')}
cache: true",
        input: r#"
{"item": "pen"}
{"item": "ink"}"#,
        outputs: &[r#"
{"item": "pen", "price": 3}
{"item": "ink"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Database>())
    }

    fn translate(from: &mut Translation) {
        Database::translate(from);
        from.text("query", "query", "");
        from.set("values_are_sql", SqlTemplate::is_one_value(&from.get_text("query", "")));
        from.table("columns", "columnMappings", Mapping::translate);
        let several =
            [("FIRST_ONLY", "first_only"), ("ALL_AS_LIST", "all_as_list"), ("SPLIT_INTO_MULTIPLE_RECORDS", "split")];
        from.choice("several", "multipleValuesBehavior", "FIRST_ONLY", &several);
        // It came with version 3, and until then a record without a row was an error.
        let missing = if from.version() < 3 { "SEND_TO_ERROR" } else { "PASS_RECORD_ON" };
        from.choice(
            "missing",
            "missingValuesBehavior",
            missing,
            &[("PASS_RECORD_ON", "pass_on"), ("SEND_TO_ERROR", "error")],
        );
        from.under(&["cacheConfig."], Caching::translate);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::StatefulProcessor(Box::new(Lookup::new(self, context)?)))
    }

    fn ends(given: &Given) -> Vec<End> {
        Database::namespace(given).used_by(&given.text("query"))
    }
}
