//! PostgreSQL. All of a round's destinations are written in one transaction.

use millrace_connect::{Abandoned, Waiter};
use millrace_stage::Context;
use millrace_stages_database::{Access, Failure, Login, Session};

use super::{Backend, Row};
use crate::dialect::{Column, Dialect};
use crate::fault::{Cause, Fault, Result};

const UNDEFINED_TABLE: &str = "42P01";

pub struct Postgres {
    session: Session,
    login: Login,
    process_id: String,
    /// Whether an answer was not waited for.
    is_busy: bool,
    is_writing: bool,
}

impl Postgres {
    pub fn open(login: &Login, zone: &str, context: &Context, is_read_only: bool) -> Result<Self> {
        let session = Session::open(login, Access::Write, Waiter::until_stop(context)).map_err(|failure| {
            let is_refused = failure.state.as_ref().is_some_and(|state| state.starts_with("28") || state == "3D000");
            let fault = Fault { field: "postgres_url".to_owned(), ..Fault::outage(failure.of_login().message) };
            if is_refused { fault.caused_by(Cause::Definition) } else { fault }
        })?;
        let mut postgres =
            Self { session, login: login.clone(), process_id: String::new(), is_busy: false, is_writing: false };
        let set = |name: &str, value: &str| format!("set_config('{name}', {}, false)", Dialect::Postgres.text(value));
        let read_only = set("default_transaction_read_only", &is_read_only.to_string());
        let answer = postgres.rows(&format!("SELECT {}, {read_only}, pg_backend_pid()", set("TimeZone", zone)))?;
        postgres.process_id = answer.concat().pop().flatten().unwrap_or_default();
        Ok(postgres)
    }

    fn fault(&mut self, failure: &Failure) -> Fault {
        self.is_busy |= failure.is_abandoned;
        let refusal = |state| Fault::refusal("PostgreSQL", Some(state), &failure.message);
        match failure.state.as_deref() {
            _ if failure.is_abandoned => Abandoned.into(),
            Some(UNDEFINED_TABLE) => refusal(UNDEFINED_TABLE).caused_by(Cause::MissingTable),
            Some(state) => refusal(state),
            None => Fault::outage(format!("The connection to PostgreSQL has failed: {}.", failure.message)),
        }
    }
}

impl Backend for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn columns(&mut self, query: &str) -> Result<Vec<Column>> {
        let column = |(name, driver_name): (String, String)| {
            let sql_type = match driver_name.as_str() {
                "BOOL" => "BOOLEAN",
                "INT2" => "SMALLINT",
                "INT4" => "INTEGER",
                "INT8" => "BIGINT",
                "FLOAT4" => "REAL",
                "FLOAT8" => "DOUBLE PRECISION",
                // A cast to CHAR would keep one letter.
                "CHAR" => "BPCHAR",
                other => other,
            };
            Column { name, sql_type: sql_type.to_owned() }
        };
        Ok(self.session.type_names(query).map_err(|it| self.fault(&it))?.into_iter().map(column).collect())
    }

    fn rows(&mut self, query: &str) -> Result<Vec<Row>> {
        self.session.cells(query).map_err(|failure| self.fault(&failure))
    }

    fn execute(&mut self, statement: &str) -> Result<u64> {
        self.session.execute(statement).map_err(|failure| self.fault(&failure))
    }

    fn fill_temporary(&mut self, table: &str, statement: &str) -> Result<()> {
        // Nothing else gathers statistics on a temporary table, and a join without them can take hours.
        self.execute(&format!("{statement}; ANALYZE {table}")).map(drop)
    }

    fn begin(&mut self) -> Result<()> {
        self.execute("BEGIN").map(|_| self.is_writing = true)
    }

    fn commit(&mut self) -> Result<()> {
        self.is_writing = false;
        self.execute("COMMIT").map(drop)
    }

    fn close(&mut self) {
        if !self.is_busy {
            let _ = self.session.execute(if self.is_writing { "ROLLBACK; DISCARD TEMP" } else { "DISCARD TEMP" });
        } else if let Ok(mut other) = Session::open(&self.login, Access::Write, Waiter::until_stop(&Context::default()))
        {
            let _ = other.execute(&format!("SELECT pg_terminate_backend({})", self.process_id));
        }
    }
}
