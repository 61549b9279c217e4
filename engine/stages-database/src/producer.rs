//! The Database Producer destination.

use std::time::Duration;

use millrace_connect::Waiter;
use millrace_record::Record;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Connected, ConnectionEntry, Context, Destination, Encoded, Encoder, Example, Form, Keeper,
    Logic, Output, Prepared, Role, SettingError, StageError, StageType,
};

use crate::session::Dialer;
use crate::write::{Drift, Ledger, Plan, Planner, Transaction, Users, Writer, Writing};
use crate::{Access, Database, Dialect};

/// Inserts, updates and deletes the rows of a table.
///
/// A field goes to the column of its name, and a column without a field is left to the database. The attribute
/// `sdc.operation.type` chooses a record's operation: 1 inserts, 2 deletes, 3 updates and 4 upserts, the last three by
/// the primary key. A record that the table refuses becomes an error record, and the others are written.
///
/// After a crash, the last records may be written again, which changes nothing if they are upserts. With Exactly once,
/// the pipeline's checkpoint is committed together with the rows, and none is written twice, even after a failover.
#[derive(Form)]
pub struct DatabaseProducer {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    #[setting(flatten)]
    writing: Writing,
    #[setting(flatten)]
    drift: Drift,
    /// Keeps the pipeline's checkpoint in this database, in the transaction of the rows. The origin must be one that
    /// can go back to an offset.
    #[setting(tab = "Transactions")]
    exactly_once: bool,
    /// It is created if need be, and may be written as `SCHEMA.TABLE`. Many pipelines can share it.
    #[setting(when(exactly_once = true), required, default = "millrace_checkpoints")]
    checkpoint_table: String,
    /// How long to wait for the transaction of another run of this pipeline, as on an engine that has frozen. Then that
    /// run's session is ended.
    #[setting(label = "Take over after (seconds)", when(exactly_once = true), default = 30, min = 1, max = 86_400)]
    takeover_seconds: u32,
    /// Otherwise it commits with each checkpoint, about four times a second, which is much quicker. Beside other
    /// database stages than the origin, it always commits each batch.
    #[setting(when(exactly_once = false))]
    commit_each_batch: bool,
}

struct Producer {
    writer: Writer,
    commits_each_batch: bool,
    prefers_large_batches: bool,
    context: Context,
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
        from.under(&["jdbcTargetConfigBean."], |from| Writing::translate(from, "columnNames"));
        from.set("commit_each_batch", true);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.database.0.login(context)?;
        let Drift { create_tables, add_columns } = self.drift;
        // Without a hub, a run is named after its file, as another pipeline's may be.
        let run = context.checkpoint_name.as_ref().map(|run| format!("{run} to {}", self.writing.destination()));
        let patience = Duration::from_secs(self.takeover_seconds.into());
        let ledger = run.filter(|_| self.exactly_once).map(|run| Ledger::new(self.checkpoint_table, run, patience));
        let prefers_large_batches = login.dialect == Dialect::Postgres && !self.writing.reject_whole_batch;
        let planner = Planner::new(self.writing, self.drift, &login, context)?;
        let access = if create_tables { Access::Create } else { Access::Write };
        let dialer = Dialer::new(login, access, Waiter::until_halt(context));
        let transaction = Transaction::new(dialer, context.permit.clone(), ledger, create_tables || add_columns);
        Users::join(context);
        Ok(Logic::Destination(Box::new(Producer {
            writer: Writer::new(planner, transaction, Vec::new()),
            commits_each_batch: self.commit_each_batch || context.is_preview,
            prefers_large_batches: prefers_large_batches && !self.commit_each_batch,
            context: context.clone(),
        })))
    }

    fn ends(given: &Given) -> Vec<End> {
        Writing::ends(given)
    }
}

impl Producer {
    fn write_plan(&mut self, plan: Plan, output: &mut Output) -> Result<(), StageError> {
        self.writer.write(plan, output, |_, record| record.value.discard())?;
        let is_due = self.commits_each_batch || !Users::is_alone(&self.context);
        if is_due && !self.is_transactional() { self.writer.transaction.commit() } else { Ok(()) }
    }
}

impl Checkpointed for Producer {
    fn check(&self) -> Result<(), SettingError> {
        self.writer.check(&self.context)
    }

    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        if !self.is_transactional() {
            self.writer.transaction.commit()?;
        }
        Ok(Prepared::default())
    }
}

impl Destination for Producer {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut plan = Plan::default();
        self.writer.planner.plan(records, &mut plan, output);
        self.write_plan(plan, output)
    }

    fn is_transactional(&self) -> bool {
        self.writer.transaction.keeps_checkpoints()
    }

    fn prefers_large_batches(&self) -> bool {
        self.prefers_large_batches
    }

    fn keeper(&mut self) -> Option<&mut dyn Keeper> {
        if self.is_transactional() { Some(self) } else { None }
    }

    fn encoder(&self) -> Option<Box<dyn Encoder>> {
        Some(Box::new(self.writer.planner.clone()))
    }

    fn write_encoded(&mut self, encoded: Encoded, output: &mut Output) -> Result<(), StageError> {
        self.write_plan(*encoded.downcast().expect("the planner made it"), output)
    }
}

impl Keeper for Producer {
    fn recall(&mut self) -> Result<Option<String>, StageError> {
        self.writer.transaction.recall()
    }

    fn keep(&mut self, checkpoint: &str) -> Result<(), StageError> {
        self.writer.transaction.keep(checkpoint)
    }
}
