//! One connection to the server, for stages that block.

use std::sync::LazyLock;
use std::time::Duration;

use millrace_stage::{Context, Permit, SettingError, StageError};
use sqlx::postgres::{PgDatabaseError, PgRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use tokio::runtime::{Builder, Runtime};

use super::Login;

const GOODBYE: Duration = Duration::from_secs(1);

/// It only waits for sockets: the work is done on the threads of the stages.
static REACTOR: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("database").enable_all().build();
    runtime.expect("a thread can be started")
});

pub struct Session {
    /// Taken only as the session is dropped.
    connection: Option<PgConnection>,
    patience: Patience,
}

/// What ends a wait for the server.
enum Patience {
    UntilStop(Box<Context>),
    /// A stop lets a destination finish its batch.
    UntilHalt(Permit),
}

#[derive(Debug, Clone)]
pub struct Failure {
    /// The SQLSTATE, if it was the server that refused.
    pub state: Option<String>,
    pub message: String,
    /// The run was stopped or halted meanwhile, and the session is of no more use.
    pub is_abandoned: bool,
}

pub type Outcome<T> = Result<T, Failure>;

impl Session {
    pub fn for_reading(login: &Login, context: &Context) -> Outcome<Self> {
        Self::open(login, Patience::UntilStop(Box::new(context.clone())))
    }

    pub fn for_writing(login: &Login, context: &Context) -> Outcome<Self> {
        Self::open(login, Patience::UntilHalt(context.permit.clone()))
    }

    /// For validation: a failure is blamed on the setting that is likely at fault.
    pub fn checked(login: &Login, context: &Context) -> Result<Self, SettingError> {
        Self::for_reading(login, context).map_err(|failure| {
            let field = match failure.state.as_deref() {
                Some("28P01") => "password",
                Some("28000") => "user",
                _ => "url",
            };
            SettingError::new(field, failure.of_login().message).with_code("JDBC_00")
        })
    }

    fn open(login: &Login, patience: Patience) -> Outcome<Self> {
        // The driver would log statements, which hold offsets.
        let options = login.postgres_options().disable_statement_logging();
        let silent =
            || sqlx::Error::Io(std::io::Error::other(format!("it did not answer in {} s", login.patience.as_secs())));
        let connect = async { tokio::time::timeout(login.patience, options.connect()).await.map_err(|_| silent())? };
        let mut session = Self { connection: Some(patience.wait(connect)?), patience };
        session.run("SET standard_conforming_strings = on; SET bytea_output = hex")?;
        if let Some(path) = &login.search_path {
            let set = sqlx::query("SELECT set_config('search_path', $1, false)").bind(path);
            session.with(async |connection| set.execute(connection).await)?;
        }
        Ok(session)
    }

    pub fn version(&mut self) -> Outcome<String> {
        let ask = sqlx::query_scalar("SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)");
        self.with(async |connection| ask.fetch_one(connection).await)
    }

    /// Statements of our own. Their rows hold text.
    pub fn run(&mut self, statements: impl Into<String>) -> Outcome<Vec<PgRow>> {
        let statements = sqlx::raw_sql(AssertSqlSafe(statements.into()));
        self.with(async |connection| statements.fetch_all(connection).await)
    }

    pub(super) fn with<T>(&mut self, work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>) -> Outcome<T> {
        let connection = self.connection.as_mut().expect("it is there until the drop");
        self.patience.wait(work(connection))
    }
}

impl Drop for Session {
    /// Says goodbye, so that the server logs no broken connection. It rolls back what is open.
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            REACTOR.spawn(async { tokio::time::timeout(GOODBYE, connection.close()).await });
        }
    }
}

impl Patience {
    fn wait<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> Outcome<T> {
        let ended = async {
            match self {
                Self::UntilStop(context) => _ = context.stop.run_until_cancelled(context.permit.ended()).await,
                Self::UntilHalt(permit) => permit.ended().await,
            }
        };
        let raced = async {
            tokio::select! {
                done = work => done.map_err(Failure::from),
                () = ended => Err(Failure { state: None, message: "the wait was cut short".to_owned(), is_abandoned: true }),
            }
        };
        tokio::task::block_in_place(|| REACTOR.block_on(raced))
    }
}

impl Failure {
    /// Whether a row's values brought it about: bad data, a constraint, a view's check or a trigger's exception.
    pub fn is_about_data(&self) -> bool {
        self.state.as_ref().is_some_and(|state| ["21", "22", "23", "44", "P0"].iter().any(|it| state.starts_with(it)))
    }

    pub fn of_login(self) -> StageError {
        StageError::new("JDBC_00", format!("The database cannot be reached: {}.", self.message))
    }

    pub fn at(self, field: &str) -> SettingError {
        SettingError::new(field, format!("The database refused: {}.", self.message)).with_code("JDBC_34")
    }

    /// `what` has failed. A message about data quotes it, so that stays on the engine.
    pub fn ending_run(self, code: &'static str, what: &str) -> StageError {
        match self.state.as_ref().filter(|_| self.is_about_data()) {
            Some(state) => {
                StageError::new(code, format!("{what} on a value, with SQLSTATE {state}.")).with_detail(self.message)
            }
            None => StageError::new(code, format!("{what}: {}.", self.message)),
        }
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        let refusal = error.as_database_error().and_then(|refusal| refusal.try_downcast_ref::<PgDatabaseError>());
        let message = match (refusal, &error) {
            (Some(refusal), _) => {
                [Some(refusal.message()), refusal.detail()].into_iter().flatten().collect::<Vec<_>>().join(". ")
            }
            (None, sqlx::Error::Io(cause)) => cause.to_string(),
            (None, error) => error.to_string(),
        };
        let state = refusal.map(|refusal| refusal.code().to_owned());
        Self { state, message: message.trim_end_matches('.').to_owned(), is_abandoned: false }
    }
}
