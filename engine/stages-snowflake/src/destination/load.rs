//! Loads the changes of one table, and finds the records that Snowflake refuses.

use std::collections::HashMap;

use millrace_record::RecordError;
use millrace_stage::Output;
use uuid::Uuid;

use super::change::Change;
use super::plan::{LANDING, plan, screening};
use super::tables::Table;
use crate::client::{Error, Session};

/// How many loads may fail in one search for bad records. Past that, the table is more likely at fault than they.
const MAX_FAILURES: usize = 200;

pub struct Load<'a> {
    pub session: &'a mut Session,
    pub table: &'a Table,
    pub unfit_as_null: bool,
    pub output: &'a mut Output,
}

impl Load<'_> {
    pub fn run(&mut self, mut changes: Vec<Change>) -> Result<(), Error> {
        self.session.enter(&self.table.name)?;
        // In a merge, a bad value that a later change hides would otherwise pass unreported.
        if self.table.key.is_empty() {
            match self.apply(&changes) {
                Err(error) if error.is_of_data() => {}
                done => return done,
            }
        }
        if !self.unfit_as_null {
            changes = self.screen(changes)?;
        }
        // What is left is halved until each refusal has one record to blame. Earlier changes go first.
        let (mut parts, mut failures) = (vec![changes], 0);
        while let Some(mut part) = parts.pop() {
            let Err(error) = self.apply(&part) else { continue };
            failures += 1;
            if !error.is_of_data() || failures > MAX_FAILURES {
                return Err(error);
            }
            match part.len() {
                1 => self.output.reject(part.remove(0).record, RecordError::new("snowflake_value", error.to_string())),
                count => parts.extend([part.split_off(count / 2), part]),
            }
        }
        Ok(())
    }

    fn apply(&mut self, changes: &[Change]) -> Result<(), Error> {
        if changes.is_empty() {
            return Ok(());
        }
        let plan = plan(self.table, changes, self.unfit_as_null);
        self.land(plan.file)?;
        if self.table.key.is_empty() {
            return self.session.execute_together(&plan.statements);
        }
        // Each of these can be run again, so they need no transaction.
        plan.statements.iter().try_for_each(|merge| self.session.execute(merge).map(drop))
    }

    /// Gives the changes whose doubtful text Snowflake can convert.
    fn screen(&mut self, changes: Vec<Change>) -> Result<Vec<Change>, Error> {
        let Some(plan) = screening(self.table, &changes) else { return Ok(changes) };
        self.land(plan.file)?;
        let found = self.session.execute(&plan.statements.concat())?.texts(["G", "C"])?;
        let unfit: HashMap<usize, usize> =
            found.iter().filter_map(|[change, at]| change.parse().ok().zip(at.parse().ok())).collect();
        let mut fit = Vec::new();
        for (place, change) in changes.into_iter().enumerate() {
            match unfit.get(&place).and_then(|at| self.table.columns.get(*at)) {
                Some(column) => {
                    let message =
                        format!("Snowflake cannot read the value for {} as {}.", column.name, column.sql_type);
                    self.output.reject(change.record, RecordError::new("snowflake_value", message));
                }
                None => fit.push(change),
            }
        }
        Ok(fit)
    }

    /// A temporary table's own stage needs no privilege, and its files go with it.
    fn land(&mut self, file: Vec<u8>) -> Result<(), Error> {
        let (stage, name) = (format!("@%{LANDING}"), format!("{}.json.gz", Uuid::new_v4().simple()));
        self.session.execute(&format!("CREATE OR REPLACE TEMPORARY TABLE {LANDING} (R VARIANT)"))?;
        self.session.put(&stage, &name, file)?;
        let copy = format!("COPY INTO {LANDING} FROM {stage}/{name} FILE_FORMAT = (TYPE = JSON) PURGE = TRUE");
        // COPY succeeds even if it finds no file.
        match self.session.execute(&copy)?.texts(["status"])?.concat().concat().as_str() {
            "LOADED" => Ok(()),
            _ => Err(Error::Unreachable("it did not find the file that was uploaded".to_owned())),
        }
    }
}
