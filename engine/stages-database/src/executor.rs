//! The Database Executor.

use millrace_connect::Waiter;
use millrace_record::{Map, Record, RecordError, Value};
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{
    About, Checkpointed, Choice, Connected, ConnectionEntry, Context, Destination, Example, Form, Json, Logic, Output,
    Role, SettingError, StageError, StageType,
};

use crate::session::Dialer;
use crate::sql::{SqlTemplate, Statement};
use crate::write::Users;
use crate::{Access, Database, Dialect, Failure, Outcome, Session};

const SUCCESS: &str = "successful-query";
const FAILURE: &str = "failed-query";
const CODE: &str = "QUERY_EXECUTOR_001";

/// Runs SQL for each record, which is often an event.
///
/// What an expression takes from the record is quoted as its place needs, also between quotes, and never becomes SQL.
/// After FROM, INTO, UPDATE, TABLE and the like, it is a name.
///
/// If the database refuses a query, the record becomes an error record and its later queries are not run. After a
/// crash, the last records' queries may run again.
#[derive(Form)]
pub struct DatabaseExecutor {
    #[setting(flatten, tab = "Database")]
    database: Connected<Database>,
    /// They run in this order.
    #[setting(
        tab = "Queries",
        label = "SQL queries",
        required,
        example = "DELETE FROM orders WHERE id = ${record:value('/id')}"
    )]
    queries: Vec<SqlTemplate>,
    /// With each batch, a record's queries take effect together or not at all. Choose each query for one that cannot
    /// run in a transaction, such as VACUUM, or that commits by itself.
    #[setting(default = "each_batch")]
    commit: Commit,
    /// Gives each `successful-query` event a `query-result`, such as `3 row(s) affected`.
    count_rows: bool,
    /// Puts values in as they are, for records that hold whole statements. Whoever makes them can then run any SQL.
    #[setting(label = "Let values be SQL", advanced)]
    values_are_sql: bool,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Commit {
    EachBatch,
    EachQuery,
}

struct Executor {
    dialer: Dialer,
    statements: Vec<Statement>,
    has_transactions: bool,
    counts_rows: bool,
    context: Context,
}

impl StageType for DatabaseExecutor {
    const ABOUT: About = About {
        stage_type: "database_executor",
        label: "Database Executor",
        role: Role::Executor,
        library: crate::LIBRARY,
        icon: icondata_lu::LuSquareTerminal,
        streamsets: &["com_streamsets_pipeline_stage_executor_jdbc_JdbcQueryDExecutor"],
    };

    const EVENTS: &'static [&'static str] = &[SUCCESS, FAILURE];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add a row, whatever quotes the record holds",
        settings: r#"
url: postgresql://db.example.com/sales
user: loader
queries:
  - INSERT INTO orders VALUES (${record:value('/id')}, 'For ${record:value('/name')}')"#,
        input: r#"{"id": 1, "name": "O'Neill"}"#,
        outputs: &[r#"{"id": 1, "item": "For O'Neill"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Database>())
    }

    fn translate(from: &mut Translation) {
        from.under(&["config.hikariConfigBean.connection.", "config.hikariConfigBean.", "config."], |from| {
            Database::translate(from);
            let queries = match from.get(["queries", "query"]) {
                Some(Json::Array(queries)) => queries.iter().filter_map(as_text).collect(),
                one => Vec::from_iter(one.and_then(as_text)),
            };
            let queries: Vec<_> = queries.into_iter().filter(|query| !query.trim().is_empty()).collect();
            // Where a record gives one whole query and values for another, the author must decide.
            from.set("values_are_sql", !queries.is_empty() && queries.iter().all(|it| SqlTemplate::is_one_value(it)));
            from.set("queries", queries);
            let is_together = from.get_flag("batchCommit", true) && !from.get_flag("autoCommit", false);
            from.set("commit", if is_together { "each_batch" } else { "each_query" });
            from.flag("count_rows", "queryResultCount", false);
            if from.get_flag(["isParallel", "parallel"], false) {
                from.harmless("Running a JDBC executor's queries in parallel", ["isParallel", "parallel"]);
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let login = self.database.0.login(context)?;
        let statement = |(at, query): (usize, &SqlTemplate)| {
            let statement = query.for_dialect(login.dialect, login.zone(context), self.values_are_sql);
            statement.map_err(|error| error.within(&format!("queries[{at}]")))
        };
        let statements = self.queries.iter().enumerate().map(statement).collect::<Result<_, _>>()?;
        Users::join(context);
        Ok(Logic::Destination(Box::new(Executor {
            dialer: Dialer::new(login, Access::Write, Waiter::until_halt(context)),
            statements,
            has_transactions: self.commit == Commit::EachBatch,
            counts_rows: self.count_rows,
            context: context.clone(),
        })))
    }

    fn ends(given: &Given) -> Vec<End> {
        let namespace = Database::namespace(given);
        given.texts("queries").iter().flat_map(|query| namespace.used_by(query)).collect()
    }
}

impl Checkpointed for Executor {
    fn check(&self) -> Result<(), SettingError> {
        Session::checked(&self.dialer.login, &self.context).map(drop)
    }
}

impl Destination for Executor {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        if records.is_empty() {
            return Ok(());
        }
        let begin = if self.has_transactions { self.dialer.login.dialect.begin_writing() } else { "SELECT 1" };
        let mut session = self.dialer.take(begin).map_err(Failure::of_login)?;
        let failed = |failure: Failure| failure.ending_run_quietly(CODE, "A query failed");
        for record in records {
            match self.statements.iter().map(|statement| statement.for_record(&record)).collect::<Result<Vec<_>, _>>() {
                Ok(queries) => self.run(&mut session, &queries, record, output).map_err(failed)?,
                Err(reason) => {
                    output.reject(record, RecordError::new(CODE, format!("The query cannot be made: {reason}.")))
                }
            }
        }
        if self.has_transactions {
            session.execute("COMMIT").map_err(failed)?;
        }
        self.dialer.put_back(session);
        Ok(())
    }
}

impl Executor {
    fn run(&self, session: &mut Session, queries: &[String], record: Record, output: &mut Output) -> Outcome<()> {
        self.control(session, "SAVEPOINT record")?;
        let earlier_events = output.events.len();
        for (at, query) in queries.iter().enumerate() {
            let failure = match session.count(query) {
                Ok(result) => {
                    let result = self.counts_rows.then(|| ("query-result", result.into()));
                    output.events.extend(self.event(SUCCESS, query, result));
                    continue;
                }
                Err(failure) if failure.is_about_statement() => failure,
                Err(failure) => return Err(failure),
            };
            if self.control(session, "ROLLBACK TO SAVEPOINT record")? {
                output.events.truncate(earlier_events);
            }
            let later = Value::List(queries[at + 1..].iter().map(|query| query.as_str().into()).collect());
            output.events.extend(self.event(
                FAILURE,
                query,
                (at + 1 < queries.len()).then_some(("unexecuted-queries", later)),
            ));
            output.reject(record, RecordError::new(CODE, format!("The query {query} failed: {}", failure.described())));
            break;
        }
        self.control(session, "RELEASE SAVEPOINT record").map(drop)
    }

    /// Tells whether the savepoint was there. MySQL commits at a change to a table, and then has none.
    fn control(&self, session: &mut Session, statement: &str) -> Outcome<bool> {
        match self.has_transactions.then(|| session.execute(statement)).transpose() {
            Err(failure) if session.dialect() == Dialect::MySql && failure.is_in(&["42000"]) => Ok(false),
            other => other.map(|done| done.is_some()),
        }
    }

    fn event(&self, event_type: &str, query: &str, more: Option<(&str, Value)>) -> Option<Record> {
        let fields = || [("query", query.into())].into_iter().chain(more).collect::<Map>();
        self.context.wants_events.then(|| self.context.event(event_type, 1, fields()))
    }
}
