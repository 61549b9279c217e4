//! The Database Tee processor.

use millrace_connect::Waiter;
use millrace_record::Record;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Connected, ConnectionEntry, Context, Example, Form, Logic, Output, Role, SettingError,
    StageError, StageType, StatefulProcessor,
};

use crate::session::Dialer;
use crate::write::{Drift, Plan, Planner, Returned, Transaction, Users, Writer, Writing};
use crate::{Access, Database};

/// Writes records to a table, and passes them on with the values that the database gave them.
///
/// It writes as Database Producer does, and commits each batch before passing it on. After a crash, the last records
/// may be written again. A preview writes too, and then rolls back.
#[derive(Form)]
pub struct DatabaseTee {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    #[setting(flatten)]
    writing: Writing,
    /// The columns to copy into each record that is inserted or upserted, such as a serial key.
    #[setting(label = "Generated columns")]
    generated: Vec<Returned>,
}

struct Tee {
    writer: Writer,
    context: Context,
}

impl StageType for DatabaseTee {
    const ABOUT: About = About {
        stage_type: "database_tee",
        label: "Database Tee",
        role: Role::Processor,
        library: crate::LIBRARY,
        icon: icondata_lu::LuDatabaseBackup,
        streamsets: &["com_streamsets_pipeline_stage_processor_jdbctee_JdbcTeeDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Store an order, and go on with its number",
        settings: "
url: postgresql://db.example.com/sales
user: loader
table: orders
generated:
  - {column: id, field: /number}",
        input: r#"{"item": "pen"}"#,
        outputs: &[r#"{"item": "pen", "number": 1}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Database>())
    }

    fn translate(from: &mut Translation) {
        Database::translate(from);
        Writing::translate(from, "customMappings");
        from.table("generated", "generatedColumnMappings", |row| {
            if row.has("columnName") {
                row.text("column", "columnName", "");
                row.text("field", "field", "");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.database.0.login(context)?;
        let planner = Planner::new(self.writing, Drift::default(), &login, context)?;
        let dialer = Dialer::new(login, Access::Write, Waiter::until_halt(context));
        let writer =
            Writer::new(planner, Transaction::new(dialer, context.permit.clone(), None, false), self.generated);
        Users::join(context);
        Ok(Logic::StatefulProcessor(Box::new(Tee { writer, context: context.clone() })))
    }

    fn ends(given: &Given) -> Vec<End> {
        Writing::ends(given)
    }
}

impl Checkpointed for Tee {
    fn check(&self) -> Result<(), SettingError> {
        self.writer.check(&self.context)
    }
}

impl StatefulProcessor for Tee {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut plan = Plan::default();
        self.writer.planner.plan(records, &mut plan, output);
        self.writer.write(plan, output, Output::emit)?;
        if self.context.is_preview { self.writer.transaction.roll_back() } else { self.writer.transaction.commit() }
    }
}
