//! How a writer looks at tables: to validate, and to plan the records that had to wait for that.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use millrace_record::{Record, RecordError, expression};
use millrace_stage::{Context, Output, SettingError, StageError};

use super::plan::{Hitch, Plan, Step};
use super::target::Target;
use super::transaction::failed;
use super::{Name, Operation, Transaction, Writer, missing};
use crate::{Dialect, Session, Table};

/// How long what was learnt of tables is believed. They may gain columns.
const REMEMBERED: Duration = Duration::from_secs(5);

impl Writer {
    pub fn check(&self, context: &Context) -> Result<(), SettingError> {
        let (rules, login) = (&*self.planner.0, self.transaction.login());
        let is_to_be_made = |file: std::path::PathBuf| !file.exists() && file.parent().is_some_and(|it| it.is_dir());
        if rules.drift.create_tables && login.dialect == Dialect::Sqlite && login.sqlite_file().is_ok_and(is_to_be_made)
        {
            return Ok(());
        }
        let mut session = Session::checked(login, context)?;
        let Some(name) = &rules.fixed_name else {
            return Ok(());
        };
        let table = match Table::find(&mut session, &name.0, &name.1).map_err(|failure| failure.at("table"))? {
            Some(table) => table,
            None if rules.drift.create_tables => return Ok(()),
            None => return Err(SettingError::new("table", missing(name)).with_code("JDBC_16")),
        };
        let no_such =
            |field: String| SettingError::new(field, format!("{} has no such column.", name.1)).with_code("JDBC_07");
        let is_lacking = |column: &String| table.place_of(column).is_none();
        if let Some(at) = rules.writing.columns.iter().position(|it| is_lacking(&it.column) && !rules.drift.add_columns)
        {
            return Err(no_such(format!("columns[{at}].column")));
        }
        if let Some(at) = self.returned.iter().position(|it| is_lacking(&it.column)) {
            return Err(no_such(format!("generated[{at}].column")));
        }
        self.check_transactions(&table).map_err(|error| SettingError::new("exactly_once", error.message))?;
        let Ok(key) = rules.writing.key_names(expression::Context::start()) else {
            return Ok(());
        };
        let target = Target::new(table, &key, &rules.writing, &rules.layout, login.dialect);
        let target = target.map_err(|_| no_such("key_columns".to_owned()))?;
        match rules.writing.operation != Operation::Insert && target.key.is_empty() {
            true => Err(SettingError::new("operation", target.keyless()).with_code("JDBC_62")),
            false => Ok(()),
        }
    }

    /// Plans the records that had to wait for a look at their tables.
    pub(super) fn complete(&mut self, plan: Plan, output: &mut Output) -> Result<Vec<Step>, StageError> {
        let rules = self.planner.0.clone();
        if self.learnt_at.elapsed() > REMEMBERED {
            rules.forget();
            self.learnt_at = Instant::now();
        }
        let (mut whole, mut absent) = (Plan::default(), HashSet::new());
        for step in plan.steps {
            let Step::Unplanned(records) = step else {
                whole.steps.push(step);
                continue;
            };
            for record in records {
                let mut fitted = rules.fit(&record, &mut whole);
                if let Err(Hitch::UnknownTable(name) | Hitch::Drifted(name, _)) = &fitted
                    && !absent.contains(name)
                {
                    fitted = match self.look_at(name, &record)? {
                        Ok(Some(target)) => {
                            rules.learn(name.clone(), target, &mut whole);
                            rules.fit(&record, &mut whole)
                        }
                        Ok(None) => Err(Hitch::UnknownTable(name.clone())),
                        Err(error) => Err(Hitch::Refused(error)),
                    };
                }
                match fitted {
                    Ok(operation) => whole.push(record, operation),
                    Err(Hitch::Refused(error) | Hitch::Drifted(_, error)) => output.reject(record, error),
                    Err(Hitch::UnknownTable(name)) => {
                        output.reject(record, RecordError::new("JDBC_16", missing(&name)));
                        absent.insert(name);
                    }
                }
            }
        }
        Ok(whole.steps)
    }

    /// The table, once it has been changed for the record as far as the settings allow.
    fn look_at(&mut self, name: &Name, record: &Record) -> Result<Result<Option<Target>, RecordError>, StageError> {
        let rules = self.planner.0.clone();
        let alterations = |table: &Option<Table>| match (table, &rules.drift) {
            (Some(_), drift) if !drift.add_columns => Ok(Vec::new()),
            (None, drift) if !drift.create_tables => Ok(Vec::new()),
            (table, _) => rules.alterations(name, table.as_ref(), record),
        };
        let find =
            |transaction: &mut Transaction| Table::find(transaction.session()?, &name.0, &name.1).map_err(failed);
        let mut table = find(&mut self.transaction)?;
        match alterations(&table) {
            Err(error) => return Ok(Err(error)),
            Ok(statements) if statements.is_empty() => {}
            Ok(statements) => {
                let altered = self.transaction.alter(&statements)?;
                table = find(&mut self.transaction)?;
                // Another writer may have been quicker.
                if alterations(&table).is_ok_and(|left| !left.is_empty()) {
                    altered.map_err(|failure| {
                        failure.ending_run_quietly("JDBC_14", "A table could not be created or changed")
                    })?;
                }
            }
        }
        let Some(table) = table else {
            return Ok(Ok(None));
        };
        self.check_transactions(&table)?;
        Ok(rules.writing.key_names(expression::Context::record(record)).and_then(|key| {
            let target = Target::new(table, &key, &rules.writing, &rules.layout, rules.encoding.dialect);
            target.map(Some).map_err(|key| RecordError::new("JDBC_19", format!("{} has no key column {key}.", name.1)))
        }))
    }

    fn check_transactions(&self, table: &Table) -> Result<(), StageError> {
        let message = "Exactly once needs a table with transactions. Change its engine to InnoDB.";
        let is_fit = table.is_transactional || !self.transaction.keeps_checkpoints();
        if is_fit { Ok(()) } else { Err(StageError::new("JDBC_14", message)) }
    }
}
