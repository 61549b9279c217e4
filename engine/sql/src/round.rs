//! One run of the pipeline on its back end.

use std::time::{Duration, Instant};

use millrace_model::Pipeline;
use millrace_stage::{Json, Round};

use crate::compile::{Compiled, Compiler};
use crate::dialect::Dialect;
use crate::fault::{Cause, Result};
use crate::plan::Relation;
use crate::planner::Planner;
use crate::settings::Execution;
use crate::stage::{Action, Count, Write};

/// A destination whose turn is to come.
struct Pending {
    id: String,
    write: Box<Write>,
    /// Its rows and their number, if they are computed before anything is written.
    kept: Option<(Relation, u64)>,
    spent: Duration,
}

pub fn run(pipeline: &Pipeline, mut compiler: Compiler, planner: &mut Planner, execution: &Execution) -> Result<Round> {
    let (origins, others) = compiler.order(pipeline);
    let (mut round, mut sources) = (Round { interval: execution.interval(), ..Round::default() }, Vec::new());
    for origin in origins {
        match compiler.compile(origin, planner).transpose() {
            Ok(Some(Compiled::Outputs(streams))) => {
                sources.extend(streams.into_iter().map(|it| (&origin.id, it.relation)))
            }
            Err(fault) if fault.cause == Cause::NoFiles && round.interval.is_some() => return Ok(round),
            other => drop(other?),
        }
    }
    if planner.has_news == Some(false) {
        if round.interval.is_none() {
            planner.context.log.info("There is nothing new to read, so nothing is written.");
        }
        return Ok(round);
    }
    let mut pending = Vec::new();
    for stage in others {
        if let Some(Compiled::Write(write)) = compiler.compile(stage, planner).transpose()? {
            pending.push(Pending { id: stage.id.clone(), write, kept: None, spent: Duration::ZERO });
        }
    }
    pending.sort_by_key(|destination| destination.write.priority);
    for (id, source) in sources.iter().filter(|_| execution.count_input_rows) {
        let rows = planner.count(&source.count_sql()).map_err(|fault| fault.in_stage(id))?;
        planner.context.log.of_stage(Some(id)).info(format_args!("Reading {}.", rows_in_words(rows)));
        round.read.push(((*id).clone(), rows));
    }
    if planner.dialect == Dialect::Spark || writes_what_it_reads(&pending) {
        pending.iter_mut().try_for_each(|it| it.keep(planner).map_err(|fault| fault.in_stage(&it.id)))?;
    }
    planner.backend.begin()?;
    for destination in &pending {
        let rows = destination.carry_out(planner).map_err(|fault| fault.in_stage(&destination.id))?;
        round.written.push((destination.id.clone(), rows));
    }
    planner.backend.commit()?;
    round.has_moved = planner.has_news.is_some();
    round.offsets =
        Some(std::mem::take(&mut planner.offsets)).filter(|it| !it.is_empty()).map_or(Json::Null, Json::Object);
    Ok(round)
}

/// By name alone, since the same table can be spelt in many ways. A false alarm costs only a temporary table.
fn writes_what_it_reads(pending: &[Pending]) -> bool {
    let read = pending.iter().map(|it| it.write.rows.sql().to_lowercase()).collect::<String>();
    pending
        .iter()
        .filter_map(|it| it.write.table.as_ref())
        .any(|table| read.contains(&table.to_lowercase().replace('"', "\"\"")))
}

impl Pending {
    fn keep(&mut self, planner: &mut Planner) -> Result<()> {
        let started = Instant::now();
        planner.stage.clone_from(&self.id);
        let rows = match self.write.action {
            Action::Define(_) => return Ok(()),
            Action::Discard => self.write.rows.clone(),
            Action::Statements(_) | Action::Save(_) => planner.keep(&self.write.rows)?,
        };
        let counted = if let Count::Changes(changes) = &self.write.count { changes } else { &rows };
        let count = planner.count(&counted.count_sql())?;
        (self.kept, self.spent) = (Some((rows, count)), started.elapsed());
        Ok(())
    }

    /// Tells how many rows it wrote.
    fn carry_out(&self, planner: &mut Planner) -> Result<u64> {
        let (Write { preparations, action, count, .. }, started) = (&*self.write, Instant::now());
        let (rows, known) = self.kept.as_ref().map_or((&self.write.rows, None), |(rows, count)| (rows, Some(*count)));
        planner.stage.clone_from(&self.id);
        planner.log(&self.write.statements(rows).join(";\n\n"));
        preparations.iter().try_for_each(|statement| planner.backend.execute(statement).map(drop))?;
        let told = match action {
            Action::Statements(statements) => planner.backend.execute_together(&statements(rows))?,
            Action::Save(save) => planner.spark().save(rows, known.unwrap_or_default(), save).map(|()| 0)?,
            Action::Define(statement) => planner.backend.execute(statement).map(|_| 0)?,
            Action::Discard => known.map_or_else(|| planner.count(&rows.count_sql()), Ok)?,
        };
        let written = match (known, count) {
            (Some(known), _) => known,
            (None, Count::Query(query)) => planner.count(query)?,
            (None, _) => told,
        };
        let done = match action {
            Action::Define(_) => "Defined".to_owned(),
            Action::Discard => format!("Discarded {}", rows_in_words(written)),
            Action::Statements(_) | Action::Save(_) => format!("Wrote {}", rows_in_words(written)),
        };
        let seconds = (self.spent + started.elapsed()).as_secs_f64();
        planner.context.log.of_stage(Some(&self.id)).info(format_args!("{done} in {seconds:.1} s."));
        Ok(written)
    }
}

fn rows_in_words(rows: u64) -> String {
    format!("{rows} row{}", if rows == 1 { "" } else { "s" })
}
