//! Passes batches through a script.

use std::sync::{Mutex, PoisonError};

use millrace_connect::Waiter;
use millrace_record::{Record, RecordError};
use millrace_stage::{Bell, Checkpointed, Json, Logic, Output, SettingError, StageError, StatefulProcessor};
use serde::Serialize;
use tokio::time::Instant;

use crate::journal::Level;
use crate::program::{DESTROY, INIT, Program, time_limit};
use crate::settings::{Evaluation, Mode};
use crate::wire::{Reader, WireRecord};
use crate::worker::{Cause, Failure, Item, Report, Worker};

pub struct Evaluator {
    program: Program,
    evaluation: Evaluation,
    waiter: Waiter,
    /// The worker that the check started, which saves the run from starting another.
    checked: Mutex<Option<Worker>>,
    /// It has run the init script, and not yet the destroy script.
    worker: Option<Worker>,
    /// What the init script wrote, until there is an output for it.
    early: Vec<Item>,
}

impl Evaluator {
    pub fn logic(program: Program, evaluation: Evaluation) -> Logic {
        let (waiter, checked) = (Waiter::until_halt(&program.context), Mutex::default());
        Logic::StatefulProcessor(Box::new(Self {
            program,
            evaluation,
            waiter,
            checked,
            worker: None,
            early: Vec::new(),
        }))
    }

    fn begin(&mut self, worker: Worker) -> Result<(), StageError> {
        self.worker = Some(worker);
        self.early = self.carry_out(("run", INIT), &[])?.map_err(|failure| {
            self.worker = None;
            failure.of_run("SCRIPTING_08", &self.program)
        })?;
        Ok(())
    }

    /// After the outer error, there is no worker. The inner one is the script's own.
    fn carry_out(&mut self, order: impl Serialize, batch: &[Record]) -> Result<Result<Vec<Item>, Failure>, StageError> {
        let mut worker = self.worker.take().expect("an order follows `begin`");
        let limit = time_limit(self.evaluation.time_limit_seconds);
        let deadline = limit.map(|limit| Instant::now() + limit);
        worker.order(order);
        let outcome = loop {
            let is_late = deadline.is_some_and(|deadline| deadline < Instant::now());
            match worker.next(&self.waiter, deadline)? {
                Some(Report::Done(items)) => break Ok(items),
                Some(Report::Failed(failure)) if failure.cause == Cause::Memory => return Ok(Err(failure)),
                Some(Report::Failed(failure)) => break Err(failure),
                Some(Report::Field { record, path }) => {
                    worker.answer(Reader { program: &self.program, batch }.field(&record, &path));
                    if is_late {
                        return Err(worker.out_of_time(limit.unwrap_or_default(), &self.waiter));
                    }
                }
                Some(other) => return Err(worker.broken(other)),
                None => return Err(worker.out_of_time(limit.unwrap_or_default(), &self.waiter)),
            }
        };
        self.worker = Some(worker);
        Ok(outcome)
    }

    fn hand_on(&mut self, items: Vec<Item>, batch: &[Record], output: &mut Output) {
        let reader = Reader { program: &self.program, batch };
        self.early.drain(..).chain(items).for_each(|item| item.hand_on(&reader, output));
    }

    /// Its failure is only logged, as in Data Collector, since every record has been dealt with.
    fn destroy(&mut self, output: &mut Output) {
        let ran = self.carry_out(("run", DESTROY), &[]);
        match ran.and_then(|ran| ran.map_err(|failure| failure.of_run("SCRIPTING_09", &self.program))) {
            Ok(items) => self.hand_on(items, &[], output),
            Err(StageError { code, message, detail }) => {
                self.program.context.log.error(format!("{code} - {message}"));
                detail.iter().for_each(|detail| self.program.journal.write(Level::Error, detail));
            }
        }
        self.worker = None;
    }
}

impl StatefulProcessor for Evaluator {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        if self.worker.is_none() {
            self.begin(Worker::start(&self.program, Bell::default(), &self.waiter)?)?;
        }
        let wires: Vec<_> = records.iter().map(WireRecord).collect();
        match self.carry_out(("process", wires, self.evaluation.mode == Mode::Record), &records)? {
            Ok(items) => self.hand_on(items, &records, output),
            Err(failure) if self.evaluation.rejects_batch && failure.cause == Cause::Script => {
                let message = format!("Script error while processing batch: {}", failure.in_full());
                let error = RecordError::new("SCRIPTING_06", self.program.journal.tidy(&message));
                records.into_iter().for_each(|record| output.reject(record, error.clone()));
            }
            Err(failure) => return Err(failure.of_run("SCRIPTING_06", &self.program)),
        }
        Ok(())
    }
}

impl Checkpointed for Evaluator {
    fn check(&self) -> Result<(), SettingError> {
        let worker = Worker::start(&self.program, Bell::default(), &self.waiter)?;
        *self.checked.lock().unwrap_or_else(PoisonError::into_inner) = Some(worker);
        Ok(())
    }

    /// With no check before it, this is only the closing of a crashed run, for which no script needs to run.
    fn restore(&mut self, _: Option<&Json>) -> Result<(), StageError> {
        let checked = self.checked.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        checked.map_or(Ok(()), |worker| self.begin(worker))
    }

    fn tick(&mut self, closing: bool, output: &mut Output) -> Result<(), StageError> {
        self.hand_on(Vec::new(), &[], output);
        if closing && self.worker.is_some() {
            self.destroy(output);
        }
        Ok(())
    }
}
