//! The Snowflake executor.

mod statement;

use millrace_connect::Waiter;
use millrace_model::expression::{Part, Template};
use millrace_record::{Map, Record, RecordError, Value};
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Connected, ConnectionEntry, Context, Destination, Example, Form, Json, Logic, Output, Role,
    SettingError, StageError, StageType,
};

use self::statement::Statement;
use crate::client::{Error, Login, Rows, Session};
use crate::connection::{Snowflake, checked};

const SUCCESS: &str = "successful-query";
const FAILURE: &str = "failed-query";

/// Runs SQL statements in Snowflake for each record, which is usually an event.
///
/// A record's value goes into a statement as a literal of its type, or escaped if it is between quotes. Where a name or
/// a stage's path is expected, it must be a plain one. Parameters go in as they are written.
///
/// A statement that Snowflake refuses makes the record an error record, and the rest are not run for it. After a crash,
/// the statements of the records since the last checkpoint are run again.
#[derive(Form)]
pub struct SnowflakeExecutor {
    #[setting(flatten, tab = "Snowflake")]
    snowflake: Connected<Snowflake>,
    /// The one that runs the statements. Blank is the user's default.
    #[setting(tab = "SQL", example = "LOADING")]
    warehouse: String,
    /// For names that do not give one.
    #[setting(example = "SALES")]
    database: String,
    /// For names that do not give one.
    #[setting(example = "PUBLIC")]
    schema: String,
    /// Each is one statement. They run in order.
    #[setting(required, example = "DELETE FROM orders WHERE id = ${record:value('/id')}")]
    statements: Vec<Statement>,
    /// Undoes a record's statements if one fails. Snowflake commits at any statement that creates or alters something.
    #[setting(label = "In one transaction")]
    transaction: bool,
    /// Allows a statement that is nothing but an expression. Whoever supplies the records can then run any SQL.
    #[setting(label = "Records hold SQL", advanced)]
    records_hold_sql: bool,
    /// Says in each event's `query-result` how many rows were changed or returned.
    #[setting(default = true, advanced)]
    count_rows: bool,
}

impl StageType for SnowflakeExecutor {
    const ABOUT: About = About {
        stage_type: "snowflake_executor",
        label: "Snowflake Executor",
        role: Role::Executor,
        library: crate::LIBRARY,
        icon: icondata_lu::LuSnowflake,
        streamsets: &["com_streamsets_pipeline_stage_executor_snowflake_SnowflakeDExecutor"],
    };

    const EVENTS: &'static [&'static str] = &[SUCCESS, FAILURE];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add a row for each record",
        settings: "
account: acme-analytics
user: loader
database: sales
schema: public
statements:
  - INSERT INTO orders VALUES (${record:value('/id')}, ${record:value('/item')})",
        input: r#"{"id": 1, "item": "Ann's pen"}"#,
        outputs: &[r#"{"ID": 1, "ITEM": "Ann's pen"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Snowflake>())
    }

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            Snowflake::translate(from);
            from.text("warehouse", "warehouse", "");
            from.list("statements", "queries");
            from.flag("count_rows", "queryResultCount", false);
            let is_expression = |query: &str| {
                let parsed = Template::parse(query.trim().trim_end_matches(';'));
                query.contains("record:") && parsed.is_ok_and(|it| matches!(it.parts[..], [Part::Expression(_)]))
            };
            let mut queries = from.get("queries").and_then(Json::as_array).into_iter().flatten();
            let records_hold_sql = queries.any(|query| query.as_str().is_some_and(is_expression));
            from.set("records_hold_sql", records_hold_sql);
            if from.get_text("queryMode", "CONSECUTIVE") != "CONSECUTIVE" {
                from.harmless("Running Snowflake statements at the same time", "queryMode");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let Self { snowflake, warehouse, database, schema, statements, transaction, records_hold_sql, count_rows } =
            self;
        if let Some(at) = statements.iter().position(Statement::is_from_record).filter(|_| !records_hold_sql) {
            let message = "This would run whatever SQL a record holds. To allow that, turn on Records hold SQL.";
            return Err(SettingError::new(format!("statements[{at}]"), message));
        }
        let login = Login { warehouse, database, schema, ..snowflake.0.login()? };
        let executor = Executor { login, statements, transaction, count_rows, context: context.clone(), session: None };
        Ok(Logic::Destination(Box::new(executor)))
    }

    fn ends(given: &Given) -> Vec<End> {
        let namespace = Snowflake::namespace(given);
        given.texts("statements").iter().flat_map(|statement| namespace.used_by(statement)).collect()
    }
}

struct Executor {
    login: Login,
    statements: Vec<Statement>,
    transaction: bool,
    count_rows: bool,
    context: Context,
    session: Option<Session>,
}

impl Executor {
    /// The inner error is the record's.
    fn run(
        &self,
        session: &mut Session,
        record: &Record,
        output: &mut Output,
    ) -> Result<Result<(), RecordError>, Error> {
        let rendered =
            self.statements.iter().map(|statement| statement.render(record, &self.context.environment.time_zone));
        let statements: Vec<_> = match rendered.collect() {
            Ok(statements) => statements,
            Err(problem) => return Ok(Err(RecordError::new("snowflake_statement", problem))),
        };
        if self.transaction {
            session.execute_afresh("BEGIN")?;
        }
        let mut events = Vec::new();
        for (at, sql) in statements.iter().enumerate() {
            match if at == 0 && !self.transaction { session.execute_afresh(sql) } else { session.execute(sql) } {
                Ok(rows) => events.push(self.event(sql, Some(&rows))),
                Err(error) if error.is_of_statement() => {
                    if self.transaction {
                        session.execute("ROLLBACK")?;
                        events.clear();
                    }
                    output.events.extend(events.into_iter().chain([self.event(sql, None)]));
                    return Ok(Err(RecordError::new("snowflake_refused", error.to_string())));
                }
                Err(error) => return Err(error),
            }
        }
        if self.transaction {
            session.execute("COMMIT")?;
        }
        output.events.extend(events);
        Ok(Ok(()))
    }

    fn event(&self, sql: &str, rows: Option<&Rows>) -> Record {
        let mut fields: Map = [("query", Value::from(sql))].into_iter().collect();
        if let Some(rows) = rows.filter(|_| self.count_rows) {
            let (count, verb) = rows.changed.map_or((rows.total, "returned"), |changed| (changed, "affected"));
            fields.insert("query-result", format!("{count} row(s) {verb}").into());
        }
        self.context.event(if rows.is_some() { SUCCESS } else { FAILURE }, 1, fields)
    }
}

impl Destination for Executor {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let open = || Session::open(self.login.clone(), Waiter::until_halt(&self.context));
        let mut session = self.session.take().map_or_else(open, Ok)?;
        for record in records {
            if let Err(error) = self.run(&mut session, &record, output)? {
                output.reject(record, error);
            }
        }
        self.session = Some(session);
        Ok(())
    }
}

impl Checkpointed for Executor {
    fn check(&self) -> Result<(), SettingError> {
        checked(&self.login, &self.context).map(drop)
    }
}
