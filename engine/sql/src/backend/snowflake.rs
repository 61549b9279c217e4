//! Snowflake. Each destination is written in a transaction of its own, since a change of a table would commit it.

use millrace_stage::Context;
use millrace_stages_snowflake::client::{self, Error, Kind, Login, Session};

use super::{Backend, Row};
use crate::dialect::{Column, Dialect};
use crate::fault::{Cause, Fault, Result};

const UNKNOWN_OBJECT: &str = "002003";

pub struct Snowflake {
    session: Session,
    temporaries: Vec<String>,
    /// Whether an answer was not waited for.
    is_busy: bool,
}

impl Snowflake {
    pub fn open(login: &Login, context: &Context) -> Result<Self> {
        let session = millrace_stages_snowflake::checked(login, context).map_err(|error| {
            let cause = if error.code == "snowflake_unreachable" { Cause::Outage } else { Cause::Definition };
            Fault::from(error).caused_by(cause)
        })?;
        Ok(Self { session, temporaries: Vec::new(), is_busy: false })
    }

    fn run(&mut self, sql: &str) -> Result<client::Rows> {
        self.session.execute(sql).map_err(|error| self.fault(error))
    }

    fn fault(&mut self, error: Error) -> Fault {
        self.is_busy |= !matches!(error, Error::Refused { .. });
        match &error {
            Error::Refused { code, state, message } => {
                let refusal = Fault::refusal("Snowflake", Some(state), message);
                match code.as_str() {
                    UNKNOWN_OBJECT => refusal.caused_by(Cause::MissingTable),
                    // A session that has no warehouse, or a role that has no schema, stays so.
                    "000606" | "090105" | "090106" => refusal.caused_by(Cause::Definition),
                    _ => refusal,
                }
            }
            Error::Setting(error) => error.clone().into(),
            Error::Abandoned | Error::Unreachable(_) | Error::SessionLost => Fault::outage(error),
        }
    }
}

impl Backend for Snowflake {
    fn dialect(&self) -> Dialect {
        Dialect::Snowflake
    }

    fn columns(&mut self, query: &str) -> Result<Vec<Column>> {
        let column = |column: client::Column| Column { sql_type: type_of(&column), name: column.name };
        Ok(self.run(&format!("SELECT * FROM (\n{query}\n) AS q LIMIT 0"))?.columns.into_iter().map(column).collect())
    }

    fn rows(&mut self, query: &str) -> Result<Vec<Row>> {
        let rows = self.run(query)?;
        let columns = rows.columns.clone();
        let exact =
            |(cell, column): (Option<String>, &client::Column)| cell.map(|it| column.exact_text(&it).unwrap_or(it));
        rows.map(|row| Ok(row.map_err(|it| self.fault(it))?.into_iter().zip(&columns).map(exact).collect())).collect()
    }

    fn execute(&mut self, statement: &str) -> Result<u64> {
        Ok(self.run(statement)?.changed.unwrap_or_default())
    }

    fn execute_together(&mut self, statements: &[String]) -> Result<u64> {
        if let [only] = statements {
            return self.execute(only);
        }
        self.execute("BEGIN")?;
        let changed = statements.iter().try_fold(0, |_, statement| self.execute(statement));
        if changed.is_err() && !self.is_busy {
            let _ = self.execute("ROLLBACK");
        }
        changed.and_then(|changed| self.execute("COMMIT").map(|_| changed))
    }

    fn fill_temporary(&mut self, table: &str, statement: &str) -> Result<()> {
        self.execute(statement).map(|_| self.temporaries.push(table.to_owned()))
    }

    fn close(&mut self) {
        // After a statement that was cut short, it is left to the logout to drop them.
        for table in std::mem::take(&mut self.temporaries) {
            if !self.is_busy {
                let _ = self.execute(&format!("DROP TABLE IF EXISTS {table}"));
            }
        }
        self.session.close();
    }
}

fn type_of(column: &client::Column) -> String {
    let name = match column.kind {
        Kind::Number => return format!("NUMBER({},{})", column.precision, column.scale),
        Kind::Float => "FLOAT",
        Kind::Text => "VARCHAR",
        Kind::Boolean => "BOOLEAN",
        Kind::Binary => "BINARY",
        Kind::Date => "DATE",
        Kind::Time => "TIME",
        Kind::TimestampNtz => "TIMESTAMP_NTZ",
        Kind::TimestampLtz => "TIMESTAMP_LTZ",
        Kind::TimestampTz => "TIMESTAMP_TZ",
        Kind::Object => "OBJECT",
        Kind::Array => "ARRAY",
        Kind::Variant | Kind::Other => "VARIANT",
    };
    name.to_owned()
}
