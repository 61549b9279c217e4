//! Carrying out a plan.

use std::time::Instant;

use millrace_record::{FieldPath, Header, Record, RecordError};
use millrace_stage::{Output, StageError};

use super::plan::{Group, Plan, Planner, Step};
use super::transaction::failed;
use super::{Operation, Transaction};
use crate::column::copy_field;
use crate::{Dialect, Failure, Outcome, RecordMaker, row};

/// The most bytes of rows in one request, which keeps it well below MySQL's `max_allowed_packet`.
const REQUEST_BYTES: usize = 512 << 10;

pub struct Writer {
    pub planner: Planner,
    pub transaction: Transaction,
    /// The columns that each written record is given.
    pub(super) returned: Vec<Returned>,
    pub(super) learnt_at: Instant,
}

#[derive(millrace_stage::Form)]
pub struct Returned {
    /// The column's name.
    #[setting(required, example = "id")]
    pub(super) column: String,
    /// Where its value is put.
    #[setting(example = "/id")]
    field: FieldPath,
}

/// The places in a group of the records that were not written, in order.
type Refusals = Vec<(usize, RecordError)>;

impl Writer {
    pub fn new(planner: Planner, transaction: Transaction, returned: Vec<Returned>) -> Self {
        Self { planner, transaction, returned, learnt_at: Instant::now() }
    }

    /// Commits nothing. `pass_on` is given the records that were not refused, in their order.
    pub fn write(
        &mut self,
        plan: Plan,
        output: &mut Output,
        pass_on: fn(&mut Output, Record),
    ) -> Result<(), StageError> {
        let mut steps = self.complete(plan, output)?;
        let is_all_or_none = self.planner.0.writing.reject_whole_batch;
        let mut refusals = Vec::new();
        for step in &mut steps {
            let mut refused = Refusals::new();
            match step {
                Step::Write(group) if self.is_asked_for_columns(group) => self.apply_each(group, &mut refused)?,
                Step::Write(group) => self.apply(group, &group.lines, 0..group.records.len(), &mut refused)?,
                Step::Unplanned(_) | Step::Discarded(_) => {}
            }
            if let Some((_, error)) = refused.first().filter(|_| is_all_or_none) {
                steps.into_iter().flat_map(records_of).for_each(|record| output.reject(record, error.clone()));
                return Ok(());
            }
            refusals.push(refused);
        }
        if is_all_or_none && !steps.is_empty() {
            self.transaction.move_mark()?;
        }
        for (step, refused) in steps.into_iter().zip(refusals) {
            let mut refused = refused.into_iter().peekable();
            for (at, record) in records_of(step).into_iter().enumerate() {
                match refused.next_if(|(place, _)| *place == at) {
                    Some((_, error)) => output.reject(record, error),
                    None => pass_on(output, record),
                }
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        group: &Group,
        lines: &str,
        places: std::ops::Range<usize>,
        refusals: &mut Refusals,
    ) -> Result<(), StageError> {
        let (rules, copy) = (self.planner.0.clone(), group.copy());
        let is_all_or_none = rules.writing.reject_whole_batch;
        // Without transactions, what a refused statement wrote first would stay.
        let is_too_much = copy.is_none() && lines.len() > REQUEST_BYTES || !group.target.table.is_transactional;
        if !is_too_much || places.len() == 1 {
            let outcome = match &copy {
                Some(copy) => self.transaction.session()?.copy_in(copy, lines),
                None => self.transaction.attempt(group.sql(lines, rules.encoding.dialect), !is_all_or_none)?,
            };
            match self.judge(outcome)? {
                Ok(()) if copy.is_some() && !is_all_or_none => return self.transaction.move_mark(),
                Ok(()) => return Ok(()),
                Err(error) if places.len() == 1 || is_all_or_none => {
                    refusals.push((places.start, error));
                    return Ok(());
                }
                Err(_) => {}
            }
        }
        let middle = places.start + places.len() / 2;
        let (first, second) =
            lines.split_at(row::rows(lines).take(middle - places.start).map(|row| row.0.len() + 1).sum());
        self.apply(group, first, places.start..middle, refusals)?;
        if is_all_or_none && !refusals.is_empty() {
            Ok(())
        } else {
            self.apply(group, second, middle..places.end, refusals)
        }
    }

    fn is_asked_for_columns(&self, group: &Group) -> bool {
        !self.returned.is_empty() && matches!(group.operation, Operation::Insert | Operation::Upsert)
    }

    /// A statement for each record, since no database promises to return many rows in their order.
    fn apply_each(&mut self, group: &mut Group, refusals: &mut Refusals) -> Result<(), StageError> {
        let (rules, target) = (self.planner.0.clone(), group.target.clone());
        let (dialect, is_all_or_none) = (rules.encoding.dialect, rules.writing.reject_whole_batch);
        if dialect == Dialect::MySql && target.key.is_empty() {
            return Err(StageError::new(
                "JDBC_62",
                "MySQL can give back the columns only of a table with a primary key.",
            ));
        }
        let selected = self.returned.iter().enumerate().map(|(at, Returned { column, .. })| {
            let name = target.table.place_of(column).map_or(column, |place| &target.table.columns[place].name);
            format!("{} AS c{at}", dialect.name(name))
        });
        let selected = selected.collect::<Vec<_>>().join(", ");
        let statements: Vec<_> =
            group.lines.split_inclusive('\n').map(|line| group.sql_returning(line, &selected, dialect)).collect();
        for (at, (sql, record)) in statements.iter().zip(&mut group.records).enumerate() {
            let outcome = self.transaction.session()?.select(sql, 1);
            let given = self.judge(outcome)?.map(|selection| {
                let maker = RecordMaker::new(&selection.columns, rules.encoding.zone.clone());
                let Some(row) = row::rows(&selection.lines).next() else {
                    return Ok(());
                };
                let row = maker.record(row, Header::default()).map_err(|rejected| rejected.error)?;
                self.returned.iter().enumerate().try_for_each(|(at, it)| copy_field(&row, at, record, &it.field))
            });
            match given {
                Ok(Ok(())) if is_all_or_none => continue,
                Ok(Ok(())) => self.transaction.move_mark()?,
                Ok(Err(error)) => self.transaction.undo().map(|()| refusals.push((at, error)))?,
                Err(error) => refusals.push((at, error)),
            }
            if is_all_or_none {
                break;
            }
        }
        Ok(())
    }

    /// Undoes what the database refused for its values. Any other failure ends the run.
    fn judge<T>(&mut self, outcome: Outcome<T>) -> Result<Result<T, RecordError>, StageError> {
        let is_about_data = |it: &Failure| it.is_about_data() || it.is_in(&self.planner.0.writing.data_states);
        match outcome {
            Ok(done) => Ok(Ok(done)),
            Err(failure) if is_about_data(&failure) => {
                self.transaction.undo().map(|()| Err(RecordError::new("JDBC_14", failure.described())))
            }
            Err(failure) => Err(failed(failure)),
        }
    }
}

fn records_of(step: Step) -> Vec<Record> {
    match step {
        Step::Write(Group { records, .. }) | Step::Unplanned(records) => records,
        Step::Discarded(record) => vec![*record],
    }
}
