//! Spark, through Spark Connect.
//!
//! Spark empties a folder or a table before it computes what is to replace it. So every destination's rows are computed
//! first, into a checkpoint of the session or, on Sail, a table of its own.

mod client;
mod connection;
mod files;
mod proto;
mod results;

use millrace_connect::Waiter;
use millrace_stage::Context;

use self::client::Client;
pub use self::connection::{Address, SparkConnect};
pub use self::files::{Files, Listed, Options, Save, SaveMode};
use self::proto::{Checkpoint, Command, CreateView, Relation};
use super::{Backend, Row, temporary_name};
use crate::dialect::{Column, Dialect, Kind};
use crate::fault::{Fault, Result};

pub struct Spark {
    client: Client,
    context: Context,
    /// What `version()` gives, once that has been asked.
    version: Option<String>,
    /// Those that Sail holds rows in.
    tables: Vec<String>,
    read_from: Vec<Files>,
}

impl Spark {
    pub fn open(address: &Address, mut properties: Vec<(String, String)>, context: &Context) -> Result<Self> {
        let mut client = Client::connect(address, Waiter::until_stop(context))?;
        // Quoting relies on these. The first would let `${…}` in any text read the server's variables.
        let ours = ["variable.substitute", "parser.escapedStringLiterals", "ansi.doubleQuotedIdentifiers"];
        properties.extend(ours.map(|name| (format!("spark.sql.{name}"), "false".to_owned())));
        client.configure(properties).map_err(|fault| fault.of_analysis().or_at("properties"))?;
        Ok(Self { client, context: context.clone(), version: None, tables: Vec::new(), read_from: Vec::new() })
    }

    /// Such as `Spark 4.1.2`.
    pub fn system(&mut self) -> Result<String> {
        if self.version.is_none() {
            self.version = self.rows("SELECT version() AS version")?.concat().pop().flatten();
        }
        // Spark follows its number with its commit, and Sail does not.
        let version = self.version.as_deref().unwrap_or_default();
        Ok(version.split_once(' ').map_or_else(|| format!("Sail {version}"), |(number, _)| format!("Spark {number}")))
    }

    pub fn is_sail(&mut self) -> Result<bool> {
        Ok(self.system()?.starts_with("Sail"))
    }

    /// One column of what a `SHOW` gives.
    pub fn shown(&mut self, statement: &str, column: usize) -> Result<Vec<String>> {
        let rows = results::rows(self.client.execute(Relation::sql(statement).into())?, Some(column))?;
        Ok(rows.into_iter().flatten().flatten().collect())
    }

    fn create_view(&mut self, name: &str, input: Relation) -> Result<()> {
        let create_view = Some(CreateView { input: Some(input), name: name.trim_matches('`').to_owned() });
        self.client.execute(Command { create_view, ..Command::default() }.into()).map(drop)
    }
}

impl Backend for Spark {
    fn dialect(&self) -> Dialect {
        Dialect::Spark
    }

    fn columns(&mut self, query: &str) -> Result<Vec<Column>> {
        self.client.columns(Relation::sql(query).into())
    }

    fn rows(&mut self, query: &str) -> Result<Vec<Row>> {
        results::rows(self.client.execute(Relation::sql(query).into())?, None)
    }

    fn rows_of(&mut self, query: &str, columns: &[Column]) -> Result<Vec<Row>> {
        let text = |(at, column): (usize, &Column)| match (column.kind(), Dialect::Spark.name(&column.name)) {
            (Kind::Nested, name) => format!("TO_JSON({name}) AS c{at}"),
            (Kind::Binary, name) => format!("HEX({name}) AS c{at}"),
            (_, name) => format!("CAST({name} AS STRING) AS c{at}"),
        };
        let texts: Vec<_> = columns.iter().enumerate().map(text).collect();
        self.rows(&format!("SELECT {} FROM (\n{query}\n) AS q", texts.join(", ")))
    }

    fn execute(&mut self, statement: &str) -> Result<u64> {
        self.client.execute(Relation::sql(statement).into()).map(|_| 0)
    }

    fn temporary(&mut self, query: &str) -> (String, String) {
        let table = temporary_name(Dialect::Spark);
        (table.clone(), format!("-- Computed first, as {table}\n{query}"))
    }

    fn fill_temporary(&mut self, table: &str, query: &str) -> Result<()> {
        if self.is_sail()? {
            self.tables.push(table.to_owned());
            return self.execute(&format!("CREATE TABLE {table} USING parquet AS\n{query}")).map(drop);
        }
        let checkpoint = Some(Checkpoint { relation: Some(Relation::sql(query)), local: true, eager: true });
        let answers = self.client.execute(Command { checkpoint, ..Command::default() }.into())?;
        let cached = answers.into_iter().find_map(|answer| answer.checkpoint?.first);
        let cached = cached.ok_or_else(|| Fault::at("", "This server keeps no checkpoints. Use Spark 4 or later."))?;
        self.create_view(table, Relation { cached: Some(cached), ..Relation::default() })
    }

    fn check_catalog(&mut self) -> Result<()> {
        if self.is_sail()? && self.rows("SELECT current_catalog() AS name")?.concat() == [Some("sail".to_owned())] {
            let message =
                "Sail's own catalog forgets its tables when the run ends. Write files, or give Sail a catalog.";
            return Err(Fault::at("", message));
        }
        Ok(())
    }

    /// What is left is copying rows that are ready. Cut short, that would leave a destination in part.
    fn begin(&mut self) -> Result<()> {
        self.client.waiter.check()?;
        self.client.waiter = Waiter::until_halt(&self.context);
        Ok(())
    }

    fn spark(&mut self) -> Option<&mut Spark> {
        Some(self)
    }

    fn close(&mut self) {
        let was_cut_short = self.client.waiter.check().is_err();
        self.client.waiter = Waiter::until_stop(&Context::default());
        if was_cut_short {
            self.client.interrupt();
        }
        for table in std::mem::take(&mut self.tables) {
            // Sail leaves the files of a table that is dropped.
            let _ = self.execute(&format!("INSERT OVERWRITE {table} SELECT * FROM {table} WHERE FALSE"));
            let _ = self.execute(&format!("DROP TABLE IF EXISTS {table}"));
        }
        self.client.release();
    }
}
