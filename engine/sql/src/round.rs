//! One run of the pipeline on its back end.

use std::collections::HashMap;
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
    /// Its rows, if they are computed before anything is written.
    kept: Option<Relation>,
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
            // The files that it has read may well have been moved away.
            Err(fault) if fault.cause == Cause::NoFiles && planner.offset().is_some() => {
                planner
                    .context
                    .log
                    .of_stage(Some(&origin.id))
                    .info(format_args!("{} So nothing is written.", fault.message));
                return Ok(round);
            }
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
    if planner.dialect == Dialect::Spark || writes_what_it_reads(&pending) {
        pending.iter_mut().try_for_each(|it| it.keep(planner).map_err(|fault| fault.in_stage(&it.id)))?;
    }
    sources.retain(|_| execution.count_input_rows);
    let kept = pending.iter().filter_map(|it| Some((&it.id, it.counted()?.clone())));
    let counts = count_all(sources.iter().cloned().chain(kept).collect(), planner)?;
    for (id, _) in sources {
        planner.context.log.of_stage(Some(id)).info(format_args!("Reading {}.", rows_in_words(counts[id])));
        round.read.push((id.clone(), counts[id]));
    }
    planner.backend.begin()?;
    for destination in &pending {
        let rows = destination
            .carry_out(counts.get(&destination.id).copied(), planner)
            .map_err(|fault| fault.in_stage(&destination.id))?;
        round.written.push((destination.id.clone(), rows));
    }
    planner.backend.commit()?;
    round.has_moved = planner.has_news.is_some();
    round.offsets =
        Some(std::mem::take(&mut planner.offsets)).filter(|it| !it.is_empty()).map_or(Json::Null, Json::Object);
    Ok(round)
}

/// By stage. They are asked for in one query, since on Spark each takes a tenth of a second to start.
fn count_all(relations: Vec<(&String, Relation)>, planner: &mut Planner) -> Result<HashMap<String, u64>> {
    let one = |(id, rows): &(&String, Relation), planner: &mut Planner| {
        planner.count(&rows.count_sql()).map_err(|it| it.in_stage(id))
    };
    let items: Vec<_> =
        relations.iter().enumerate().map(|(at, (_, rows))| format!("({}) AS n{at}", rows.count_sql())).collect();
    let together = (relations.len() > 1).then(|| planner.counts(&format!("SELECT {}", items.join(", "))));
    let counts = match together {
        Some(Ok(counts)) => counts,
        Some(Err(fault)) if fault.cause == Cause::Outage => return Err(fault),
        // One by one, the fault falls on its stage.
        _ => relations.iter().map(|relation| one(relation, planner)).collect::<Result<_>>()?,
    };
    Ok(relations.into_iter().map(|(id, _)| id.clone()).zip(counts).collect())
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
        self.kept = match self.write.action {
            Action::Define(_) => None,
            Action::Discard => Some(self.write.rows.clone()),
            Action::Statements(_) | Action::Save(_) => Some(planner.keep(&self.write.rows)?),
        };
        self.spent = started.elapsed();
        Ok(())
    }

    /// The rows to count before anything is written.
    fn counted(&self) -> Option<&Relation> {
        self.kept.as_ref().map(|kept| if let Count::Changes(changes) = &self.write.count { changes } else { kept })
    }

    /// Tells how many rows it wrote.
    fn carry_out(&self, known: Option<u64>, planner: &mut Planner) -> Result<u64> {
        let (Write { preparations, action, count, .. }, started) = (&*self.write, Instant::now());
        let rows = self.kept.as_ref().unwrap_or(&self.write.rows);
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
