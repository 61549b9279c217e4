//! The PostgreSQL Changes origin: its settings, and what they come to.

mod catalog;
mod check;
mod follower;
mod import;
mod login;
mod lsn;
mod pgoutput;
mod reader;
mod records;
mod slot;
mod stream;
mod tables;
mod tls;
mod values;
mod wire;

use std::sync::Arc;

use jiff::Timestamp;
use millrace_connect::Waiter;
use millrace_stage::ends::{ANY, End, Given, like};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageError,
    StageType, Upload, json,
};
use millrace_stages_database::{Database, Dialect};
use serde::Deserialize;

use self::catalog::Catalog;
use self::login::Server;
use self::lsn::Lsn;
use self::reader::{Offset, PostgresReader};
use self::records::Contents;
use self::slot::Slot;
use self::tables::{Selection, TablePattern};
use self::values::Values;
use crate::change::Operations;
use crate::database::Connection;
use crate::origin::{self, Log};

/// Reads the inserts, updates and deletes of a PostgreSQL database from its log, in the order of their commits.
///
/// The server needs `wal_level = logical`, and the role `REPLICATION`. The origin makes a replication slot, which keeps
/// the log on the server until the records are safely written, so drop the slot when the pipeline is retired. Unless
/// you name a publication, it also keeps two of its own, to which it adds new tables at each start.
///
/// A preview shows some of the tables' rows as inserts, and makes no slot.
#[derive(Form)]
pub struct PostgresChanges {
    #[setting(flatten, tab = "Database")]
    connection: Connection,
    /// Each pipeline needs its own. It is made if it is missing.
    #[setting(tab = "Changes", label = "Replication slot", required, example = "orders_to_lake")]
    slot: String,
    /// With none, every table is read.
    tables: Vec<TablePattern>,
    /// Where reading starts while there is no offset. A new slot has nothing from before it was made.
    #[setting(default = "slot")]
    start: StartChoice,
    /// Transactions that were committed before it are passed over.
    #[setting(label = "Start LSN", required, example = "16/B374D848", when(start = "lsn"))]
    start_lsn: String,
    /// With its offset from UTC. Transactions that were committed before it are passed over.
    #[setting(required, example = "2026-05-04T18:45:00+02:00", when(start = "time"))]
    start_time: String,
    #[setting(flatten)]
    operations: Operations,
    /// One that you keep yourself, as when the role does not own the tables. It has to be older than the slot.
    #[setting(advanced, example = "everything")]
    publication: String,
    /// Whether a partition's changes are those of its partitioned table, which then also brings in new partitions.
    #[setting(default = true, advanced)]
    join_partitions: bool,
    /// The slot ends with the run, and changes between runs are never read.
    #[setting(advanced)]
    temporary_slot: bool,
    /// A change is the row's columns, with `sdc.operation.type`. A transaction has wal2json's `xid`, `nextlsn`,
    /// `timestamp` and `change`.
    #[setting(tab = "Records", label = "Each record is", default = "operation")]
    contents: Contents,
    /// As wal2json, a decimal with a fraction becomes a double, which may round it, and times and bytes stay text.
    #[setting(label = "Field types", default = "typed")]
    values: Values,
    /// The most records in a batch.
    #[setting(default = 1000, min = 1, advanced)]
    batch_size: usize,
}

#[derive(Clone, Copy, Choice)]
enum StartChoice {
    #[choice(label = "Where the slot stands")]
    Slot,
    #[choice(label = "With a snapshot of the tables")]
    Snapshot,
    #[choice(label = "At an LSN")]
    Lsn,
    #[choice(label = "At a time")]
    Time,
}

enum Start {
    Slot,
    Snapshot,
    Lsn(Lsn),
    Time(Timestamp),
}

struct Plan {
    server: Server,
    slot: String,
    is_temporary: bool,
    selection: Selection,
    start: Start,
    operations: Operations,
    contents: Contents,
    values: Values,
}

impl StageType for PostgresChanges {
    const ABOUT: About = About {
        stage_type: "postgres_changes",
        label: "PostgreSQL Changes",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuDatabaseZap,
        streamsets: &["com_streamsets_pipeline_stage_origin_jdbc_cdc_postgres_PostgresCDCDSource"],
    };

    const EVENTS: &'static [&'static str] = crate::events::ALL;

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read the orders that are there, and then each change to them",
        settings: "
url: postgresql://db.example.com/sales
user: replicator
slot: orders_to_lake
tables:
  - {schema: public, table: orders}
start: snapshot",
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
        let Upload::Own(offset) = upload else {
            return Err("Data Collector keeps this origin's position in its slot, and not in the offset.".to_owned());
        };
        let usage = |error| format!(r#"An offset is as in {{"lsn": "16/B374D848"}}: {error}"#);
        Offset::deserialize(offset).map(|offset| json!(offset)).map_err(usage)
    }

    fn translate(from: &mut Translation) {
        import::translate(from);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.connection.database.login(context)?;
        if login.dialect != Dialect::Postgres {
            return Err(SettingError::new(
                "url",
                "This origin reads PostgreSQL. Write it as postgresql://HOST:PORT/DATABASE.",
            ));
        }
        Slot::check_name(&self.slot)?;
        let zone = login.zone(context);
        // Data Collector's driver has the server write times in the engine's zone.
        let time_zone = zone.iana_name().filter(|_| self.values == Values::Json).unwrap_or("UTC").to_owned();
        let plan = Plan {
            start: self.start()?,
            selection: Selection::new(&self.tables, &self.publication, self.join_partitions)?,
            server: Server { login, init_query: self.connection.init_query, time_zone },
            slot: self.slot,
            is_temporary: self.temporary_slot,
            operations: self.operations,
            contents: self.contents,
            values: self.values,
        };
        Ok(origin::logic(Arc::new(plan), self.batch_size, context))
    }

    fn ends(given: &Given) -> Vec<End> {
        let (namespace, rows) = (millrace_stages_database::Database::namespace(given), given.rows("tables"));
        let chosen = |row: &Given| {
            let names = ["schema", "table"].map(|name| row.text(name));
            let names = names.map(|pattern| if pattern.is_empty() { ANY.to_owned() } else { like(&pattern) });
            namespace.table(&names).without(&row.text("exclude"), 0).read()
        };
        let all = rows.is_empty().then(|| namespace.table(&[ANY, ANY].map(str::to_owned)).read());
        rows.iter().map(chosen).chain(all).collect()
    }
}

impl PostgresChanges {
    fn start(&self) -> Result<Start, SettingError> {
        let fault = |field, message| SettingError::new(field, message).with_code("JDBC_408");
        let usage = "Write it with its offset, as in 2026-05-04T18:45:00+02:00.";
        Ok(match self.start {
            StartChoice::Slot => Start::Slot,
            StartChoice::Snapshot => Start::Snapshot,
            StartChoice::Lsn => Start::Lsn(self.start_lsn.parse().map_err(|usage| fault("start_lsn", usage))?),
            StartChoice::Time => Start::Time(self.start_time.trim().parse().map_err(|_| fault("start_time", usage))?),
        })
    }
}

impl Plan {
    fn catalog(&self, context: &Context) -> Catalog {
        Catalog::new(self.values, self.server.login.zone(context))
    }
}

impl Log for Arc<Plan> {
    type Offset = Offset;
    type Reader = PostgresReader;

    fn check(&self, context: &Context) -> Result<(), SettingError> {
        Waiter::until_stop(context).wait(check::check(self))?
    }

    fn open(&self, offset: Option<Offset>, context: &Context) -> Result<PostgresReader, StageError> {
        match context.is_preview {
            true => Waiter::until_stop(context).wait(PostgresReader::preview(self.clone(), context))?,
            false => Waiter::until_stop(context).wait(PostgresReader::open(self.clone(), offset, context))?,
        }
    }
}
