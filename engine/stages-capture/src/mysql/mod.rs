//! The MySQL Changes origin: its settings, and what they come to.

mod catalog;
mod cells;
mod charset;
mod event;
mod follower;
mod gtids;
mod import;
mod json;
mod layout;
mod maps;
mod offset;
mod reader;
mod records;
mod server;
mod statement;
mod stream;
mod tables;
mod values;

use std::sync::Arc;

use millrace_connect::Waiter;
use millrace_stage::ends::{End, Given, Place, like};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageError,
    StageType, Upload,
};
use millrace_stages_database::{Database, Login};

use self::offset::Offset;
use self::reader::MySqlReader;
use self::records::Contents;
use self::tables::Selection;
use self::values::Values;
use crate::change::Operations;
use crate::database::Connection;
use crate::origin::{self, Log};

/// Reads the inserts, updates and deletes of a MySQL or MariaDB server from its binary log.
///
/// The server needs `binlog_format = ROW`, and the user `REPLICATION SLAVE`, `REPLICATION CLIENT` and `SELECT`. With
/// `binlog_row_metadata = FULL`, each change is read with the columns that its table had at the time. The server keeps
/// nothing back for the origin, so its logs must outlast the pipeline's longest pause.
///
/// Unless it starts in the past, a preview shows some of the tables' rows as inserts.
#[derive(Form)]
pub struct MySqlChanges {
    #[setting(flatten, tab = "Database")]
    connection: Connection,
    /// Names as `DATABASE.TABLE`, with commas between them and `%` for any text. Blank is every table of the server.
    #[setting(tab = "Changes", label = "Tables", example = "sales.order%, crm.%")]
    include: String,
    /// Those to leave out, written in the same way.
    #[setting(label = "Ignored tables", default = "mysql.%, sys.%")]
    ignore: String,
    /// Where reading starts while there is no offset.
    #[setting(default = "now")]
    start: StartChoice,
    /// `FILE:POSITION` of a transaction's start, or the GTIDs that are to be passed over.
    #[setting(required, example = "binlog.000042:157", when(start = "position"))]
    start_position: String,
    #[setting(flatten)]
    operations: Operations,
    /// It must differ from that of each replica and each other reader. Without one, each run picks its own.
    #[setting(label = "Server ID", min = 1, advanced)]
    server_id: Option<u32>,
    /// A row has the changed row's columns. An event has `Type`, `Database`, `Table`, `Data`, `OldData` and its place
    /// in the log. Both have `sdc.operation.type`.
    #[setting(tab = "Records", label = "Each record is", default = "event")]
    contents: Contents,
    /// As Data Collector's origin, unsigned numbers wrap, ENUM and SET are numbers, and times are taken to be in UTC.
    #[setting(label = "Field types", default = "typed")]
    values: Values,
    /// The most records in a batch.
    #[setting(default = 1000, min = 1, advanced)]
    batch_size: usize,
}

#[derive(Clone, Copy, Choice)]
enum StartChoice {
    #[choice(label = "At the end of the log")]
    Now,
    #[choice(label = "With a snapshot of the tables")]
    Snapshot,
    #[choice(label = "At the oldest log")]
    Oldest,
    #[choice(label = "At a position")]
    Position,
}

enum Start {
    Now,
    Snapshot,
    Oldest,
    Position(Box<Offset>),
}

struct Plan {
    login: Login,
    init_query: Option<String>,
    server_id: Option<u32>,
    selection: Selection,
    start: Start,
    operations: Operations,
    contents: Contents,
    values: Values,
}

impl StageType for MySqlChanges {
    const ABOUT: About = About {
        stage_type: "mysql_changes",
        label: "MySQL Changes",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuDatabaseZap,
        streamsets: &["com_streamsets_pipeline_stage_origin_mysql_MysqlDSource"],
    };

    const EVENTS: &'static [&'static str] = crate::events::ALL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read the orders that are there, and then each change to them",
        settings: "
url: mysql://db.example.com
user: replicator
include: sales.orders
start: snapshot
contents: row",
        input: r#"
{"id": 1, "item": "pen"}
{"id": 2, "item": "ink"}"#,
        outputs: &[r#"
{"id": 1, "item": "pen"}
{"id": 2, "item": "ink"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Database>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::of_upload(upload).map(|offset| millrace_stage::json!(offset))
    }

    fn translate(from: &mut Translation) {
        import::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.connection.database.login(context)?;
        let start = match self.start {
            StartChoice::Now => Start::Now,
            StartChoice::Snapshot => Start::Snapshot,
            StartChoice::Oldest => Start::Oldest,
            StartChoice::Position => {
                let offset = self.start_position.parse().map_err(|usage| SettingError::new("start_position", usage))?;
                Start::Position(Box::new(offset))
            }
        };
        let Self { server_id, operations, contents, values, .. } = self;
        let selection = Selection::new(&self.include, &self.ignore)?;
        let plan = Plan {
            login,
            init_query: self.connection.init_query,
            server_id,
            selection,
            start,
            operations,
            contents,
            values,
        };
        Ok(origin::logic(Arc::new(plan), self.batch_size, context))
    }

    fn ends(given: &Given) -> Vec<End> {
        let namespace = millrace_stages_database::Database::namespace(given);
        let tables = |item: &String| namespace.table(&item.splitn(2, '.').map(like).collect::<Vec<_>>());
        let except: Vec<_> = given.listed("ignore").iter().map(|item| tables(item).path).collect();
        let mut included = given.listed("include");
        included.extend(included.is_empty().then(|| "%.%".to_owned()));
        included.iter().map(|item| Place { except: except.clone(), ..tables(item) }.read()).collect()
    }
}

impl Log for Arc<Plan> {
    type Offset = Offset;
    type Reader = MySqlReader;

    fn check(&self, context: &Context) -> Result<(), SettingError> {
        Waiter::until_stop(context).wait(reader::check(self))?
    }

    fn open(&self, offset: Option<Offset>, context: &Context) -> Result<MySqlReader, StageError> {
        Waiter::until_stop(context).wait(MySqlReader::open(self.clone(), offset, context))?
    }
}
