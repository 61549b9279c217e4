//! Takes the batches that a script makes.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use millrace_connect::Waiter;
use millrace_stage::{Json, Logic, Origin, Output, SettingError, StageError, Supply, json};
use tokio::time::Instant;

use crate::offset::Offset;
use crate::program::{Program, time_limit};
use crate::settings::Production;
use crate::source::{bare_code, dotted_names};
use crate::wire::Reader;
use crate::worker::{Item, Report, Worker};

/// A report rings the bell, so this only sets how often the time limit is looked at.
const PAUSE: Duration = Duration::from_secs(1);
/// How long a script has to end by itself, once the run has stopped.
const GRACE: Duration = Duration::from_secs(5);

pub struct ScriptOrigin {
    program: Program,
    production: Production,
    waiter: Waiter,
    /// The worker that the check started, which saves the run from starting another.
    checked: Mutex<Option<Worker>>,
    /// While the script runs.
    worker: Option<Worker>,
    has_begun: bool,
    offset: Offset,
    turn: Turn,
}

enum Turn {
    /// The script has been at work on its next batch since then.
    Script(Instant),
    /// It waits for the last one to be stored.
    Pipeline,
}

impl ScriptOrigin {
    pub fn logic(program: Program, production: Production) -> Result<Logic, SettingError> {
        program.refuse(|source| {
            let code = bare_code(source, program.language);
            let reads_responses = dotted_names(&code).any(|name| name.ends_with(".getSourceResponseRecords"));
            reads_responses.then_some("A script origin that reads the pipeline's responses")
        })?;
        Ok(Logic::Origin(Box::new(Self {
            waiter: Waiter::until_halt(&program.context),
            program,
            production,
            checked: Mutex::default(),
            worker: None,
            has_begun: false,
            offset: Offset::default(),
            turn: Turn::Pipeline,
        })))
    }

    fn start_worker(&self) -> Result<Worker, SettingError> {
        Worker::start(&self.program, self.program.context.bell.clone(), &self.waiter)
    }

    fn begin(&mut self) -> Result<(), StageError> {
        let checked = self.checked.get_mut().unwrap_or_else(PoisonError::into_inner).take();
        let worker = checked.map_or_else(|| self.start_worker(), Ok)?;
        let Production { batch_size, threads, .. } = self.production;
        let terms = json!({"lastOffsets": self.offset.entities, "batchSize": batch_size, "numThreads": threads});
        worker.order(("produce", terms));
        // With an offset, even a run that reads nothing ends in a commit, which is where the script is wound down.
        self.offset.serial += 1;
        (self.worker, self.has_begun, self.turn) = (Some(worker), true, Turn::Script(Instant::now()));
        Ok(())
    }

    /// A batch is never split, since its offset holds only for the whole of it.
    fn take(&mut self, items: Option<Vec<Item>>, has_moved: bool, output: &mut Output) -> Supply {
        let (reader, is_preview) = (Reader { program: &self.program, batch: &[] }, self.program.context.is_preview);
        let (is_batch, items) = (items.is_some(), items.unwrap_or_default());
        for item in &items {
            if !(is_preview && output.is_full()) || matches!(item, Item::Event(_)) {
                item.hand_on(&reader, output);
            }
        }
        if items.is_empty() && !has_moved {
            self.let_script_go_on();
            return if is_batch && !is_preview { Supply::Idle(PAUSE) } else { Supply::MoreAfter(PAUSE) };
        }
        self.offset.serial += 1;
        // A preview stores nothing, so its script must not get to acknowledge any record.
        let waits = if is_preview { output.count() > 0 } else { self.production.waits_for_commit };
        if waits {
            (self.turn, output.is_awaited) = (Turn::Pipeline, true);
        } else {
            self.let_script_go_on();
        }
        Supply::More
    }

    fn let_script_go_on(&mut self) {
        self.worker.iter().for_each(|worker| worker.answer(true));
        self.turn = Turn::Script(Instant::now());
    }

    /// Lets the script finish, and refuses the batches that it still offers.
    fn wind_down(&mut self) {
        let (Some(mut worker), deadline) = (self.worker.take(), Instant::now() + GRACE) else { return };
        let reader = Reader { program: &self.program, batch: &[] };
        while Instant::now() < deadline {
            match worker.next(&self.waiter, Some(deadline)) {
                Ok(Some(Report::Batch { .. })) => worker.answer(false),
                Ok(Some(Report::Field { record, path })) => worker.answer(reader.field(&record, &path)),
                _ => break,
            }
        }
    }
}

impl Origin for ScriptOrigin {
    fn check(&self) -> Result<(), SettingError> {
        *self.checked.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.start_worker()?);
        Ok(())
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let offset = offset.map(Offset::read).transpose().map_err(|reason| StageError::new("bad_offset", reason))?;
        self.offset = offset.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        if !self.has_begun {
            self.begin()?;
        }
        let Some(mut worker) = self.worker.take() else { return Ok(Supply::MoreAfter(PAUSE)) };
        match (worker.poll(), &self.turn, time_limit(self.production.time_limit_seconds)) {
            (Some(Report::Done(_)), ..) => Ok(Supply::Finished),
            (Some(Report::Failed(failure)), ..) => Err(failure.of_run("SCRIPTING_10", &self.program)),
            (Some(Report::Batch { entity, offset, items }), ..) => {
                let has_moved = self.offset.set(entity, offset)?;
                self.worker = Some(worker);
                Ok(self.take(items, has_moved, output))
            }
            (Some(Report::Field { record, path }), ..) => {
                worker.answer(Reader { program: &self.program, batch: &[] }.field(&record, &path));
                self.worker = Some(worker);
                Ok(Supply::More)
            }
            (Some(other), ..) => Err(worker.broken(other)),
            (None, Turn::Script(since), Some(limit)) if since.elapsed() > limit => {
                Err(worker.out_of_time(limit, &self.waiter))
            }
            (None, ..) => {
                self.worker = Some(worker);
                Ok(Supply::MoreAfter(PAUSE))
            }
        }
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        if offset["serial"] != self.offset.serial {
            return Ok(());
        }
        let is_stopped = self.program.context.stop.is_cancelled();
        if is_stopped {
            // The script is to know of it by the time that it goes on.
            self.worker.iter().for_each(|worker| worker.order(["stop"]));
        }
        if matches!(self.turn, Turn::Pipeline) {
            self.let_script_go_on();
        }
        if is_stopped {
            self.wind_down();
        }
        Ok(())
    }
}
