//! The systems that run the SQL. Each call blocks until its answer comes, or the run is stopped.

pub mod postgres;
pub mod snowflake;
pub mod spark;

use self::spark::Spark;
use crate::dialect::{Column, Dialect};
use crate::fault::Result;

/// Each cell as text that a cast turns back into it.
pub type Row = Vec<Option<String>>;

pub trait Backend {
    fn dialect(&self) -> Dialect;

    /// It reads no row.
    fn columns(&mut self, query: &str) -> Result<Vec<Column>>;

    /// All of a small result, whose columns are whole numbers or text.
    fn rows(&mut self, query: &str) -> Result<Vec<Row>>;

    /// All of a small result that has these columns.
    fn rows_of(&mut self, query: &str, _columns: &[Column]) -> Result<Vec<Row>> {
        self.rows(query)
    }

    /// Tells how many rows it changed, if the back end does.
    fn execute(&mut self, statement: &str) -> Result<u64>;

    /// All or none, as far as the back end has transactions. It tells how many rows the last changed.
    fn execute_together(&mut self, statements: &[String]) -> Result<u64> {
        statements.iter().try_fold(0, |_, statement| self.execute(statement))
    }

    /// A name for a table that lasts as long as the session, and the statement that fills it with a query's rows.
    fn temporary(&mut self, query: &str) -> (String, String) {
        let table = temporary_name(self.dialect());
        (table.clone(), format!("CREATE TEMPORARY TABLE {table} AS\n{query}"))
    }

    fn fill_temporary(&mut self, table: &str, statement: &str) -> Result<()>;

    /// Refuses if the tables that it creates would not outlive the session.
    fn check_catalog(&mut self) -> Result<()> {
        Ok(())
    }

    /// Comes before the first destination writes.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    /// Comes after the last has.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }

    fn spark(&mut self) -> Option<&mut Spark> {
        None
    }

    /// Cancels what is still running, undoes what is not committed, and drops the temporary tables.
    fn close(&mut self);
}

/// In quotes.
pub fn temporary_name(dialect: Dialect) -> String {
    dialect.name(&dialect.stored_name(&format!("millrace_{:.12}", uuid::Uuid::new_v4().simple().to_string())))
}
