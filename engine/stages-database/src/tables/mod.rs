//! The Database Tables origin: its settings, and their StreamSets mapping.

mod choice;
mod offset;
mod order;
mod origin;
mod source;

use millrace_model::Stage;
use millrace_stage::ends::{End, Given, like};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, Settings,
    StageType, Upload, json,
};

use self::choice::TableChoice;
use self::origin::TablesOrigin;
use crate::Database;
use crate::read::{NO_MORE_DATA, Polling};

/// Reads many tables, and then the rows that are added to them.
///
/// Each table is read in the order of its primary key, or of the offset columns that you name, and has an offset of its
/// own. With a column such as `updated_at`, changed rows are read too. Rows that share a value are never passed over,
/// and one that is committed late is read if it lies within the look-back.
///
/// The attribute `jdbc.tables` names a record's table, and `jdbc.keyColumns` its primary key.
#[derive(Form)]
pub struct DatabaseTables {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    /// A table goes by the first row that matches it.
    #[setting(tab = "Tables", required)]
    tables: Vec<TableChoice>,
    /// The order in which the tables are read.
    #[setting(default = "as_listed")]
    order: TableOrder,
    /// Whether to go on to the next table after each batch, and not only when a table has no more.
    take_turns: bool,
    /// Whether tables that are made while the pipeline runs are read too.
    #[setting(default = true, advanced)]
    find_new_tables: bool,
    /// How long there must have been nothing new before the `no-more-data` event.
    #[setting(label = "Delay of no-more-data (seconds)", default = 0, advanced)]
    quiet_seconds: u32,
    #[setting(flatten)]
    polling: Polling,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum TableOrder {
    AsListed,
    ByName,
    /// By their foreign keys.
    ParentsFirst,
}

impl DatabaseTables {
    /// A stage for one table, which is its name with or without a schema before it.
    pub fn reader(item: &[String]) -> Stage {
        // A name may hold a wildcard, or what would start an expression.
        let exactly = |name: &String| choice::pattern_for(name).replace("${", "${'$'}{");
        let mut parts = item.iter().rev().map(exactly);
        let (table, schema) = (parts.next(), parts.next().unwrap_or_default());
        let choice = json!({"schema": schema, "table": table, "include_views": true, "read_keyless": true});
        let settings = [("tables".to_owned(), json!([choice])), ("batch_size".to_owned(), 10.into())];
        Stage { settings: settings.into_iter().collect(), ..Stage::new("table", Self::ABOUT.stage_type) }
    }
}

impl StageType for DatabaseTables {
    const ABOUT: About = About {
        stage_type: "database_tables",
        label: "Database Tables",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuTableProperties,
        streamsets: &["com_streamsets_pipeline_stage_origin_jdbc_table_TableJdbcDSource"],
    };

    const EVENTS: &'static [&'static str] = &[origin::TABLE_FINISHED, origin::SCHEMA_FINISHED, NO_MORE_DATA];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read every table whose name starts with “order”",
        settings: "
url: postgresql://db.example.com/sales
user: loader
tables:
  - table: order%",
        input: r#"
{"id": 2, "item": "ink"}
{"id": 1, "item": "pen"}"#,
        outputs: &[r#"
{"id": 1, "item": "pen"}
{"id": 2, "item": "ink"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Database>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        offset::of_upload(upload).map(|offsets| json!(offsets))
    }

    fn translate(from: &mut Translation) {
        Database::translate(from);
        from.under(&["tableJdbcConfigBean.", "commonSourceConfigBean."], |from| {
            TableChoice::translate(from);
            let orders =
                [("NONE", "as_listed"), ("ALPHABETICAL", "by_name"), ("REFERENTIAL_CONSTRAINTS", "parents_first")];
            from.choice("order", "tableOrderStrategy", "NONE", &orders);
            from.set("take_turns", from.get_text("batchTableStrategy", "SWITCH_TABLES") == "SWITCH_TABLES");
            from.flag("find_new_tables", "allowLateTable", false);
            from.number("quiet_seconds", "noMoreDataEventDelay", 0);
            // Data Collector asks without a pause, as often as its limit on queries lets it.
            from.set("interval_seconds", 1);
            Polling::translate(from);
            if !from.get_flag("createJDBCHeaders", true) {
                from.set("attribute_prefix", "");
            }
            if from.get_number("numberOfThreads", 1) != Some(1) {
                from.harmless("Reading tables on several threads", "numberOfThreads");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.database.0.login(context)?;
        for (at, choice) in self.tables.iter().enumerate() {
            choice.check(login.dialect).map_err(|error| error.within(&format!("tables[{at}]")))?;
        }
        Ok(Logic::Origin(Box::new(TablesOrigin::new(login, self, context))))
    }

    fn ends(given: &Given) -> Vec<End> {
        let namespace = Database::namespace(given);
        let chosen = |row: &Given| {
            let tables = namespace.table(&[like(&row.text("schema")), like(&row.text("table"))]);
            tables.without(&row.text("except_tables"), 0).without(&row.text("except_schemas"), 1).read()
        };
        given.rows("tables").iter().map(chosen).collect()
    }
}
