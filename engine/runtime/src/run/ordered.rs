//! The stages that see batches in order, and the error log, taken through each step together.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use millrace_stage::{Checkpointed, Flush, Json, Keeper, Logic, Permit, StageError};

use crate::batch::{Batch, Failed};
use crate::fault::Fault;
use crate::plan::Node;
use crate::store::{ErrorLog, Stored};

pub struct OrderedStages {
    pub nodes: Arc<[Node]>,
    stages: Vec<(usize, Logic)>,
    pub errors: ErrorLog,
    /// Checked before each call, since the one before may have blocked until long after the run was halted.
    pub permit: Permit,
}

/// The stages' part of a checkpoint.
#[derive(Default)]
pub struct PreparedStages {
    pub states: IndexMap<String, Json>,
    pub error_log: Json,
    /// Each with the id of its stage, if it is a stage's.
    flushes: Vec<(Option<String>, Flush)>,
}

impl PreparedStages {
    /// Makes the states durable.
    pub fn flush(self) -> Result<(), Fault> {
        self.flushes.into_iter().try_for_each(|(stage, flush)| {
            flush().map_err(|error| match stage {
                Some(stage) => Fault::of_stage(&stage, error),
                None => error.into(),
            })
        })
    }
}

impl OrderedStages {
    pub fn new(nodes: Arc<[Node]>, stages: Vec<(usize, Logic)>, state_dir: &Path) -> Self {
        Self { nodes, stages, permit: Permit::default(), errors: ErrorLog::new(state_dir) }
    }

    pub fn keep_refused_files(&mut self, keeps: bool) {
        self.errors.keeps_files = keeps;
    }

    pub fn restore(&mut self, stored: &Stored) -> Result<(), Fault> {
        self.permit.check()?;
        self.errors.restore(Some(&stored.error_log))?;
        self.each(|id, stage| stage.restore(stored.snapshot.states.get(id)))
    }

    /// With `tick`, which tells whether the run is closing, stages also give what time has brought about.
    pub fn apply(&mut self, batch: &mut Batch, tick: Option<bool>) -> Result<(), Fault> {
        let nodes = &self.nodes;
        for &mut (at, ref mut logic) in &mut self.stages {
            self.permit.check()?;
            match (&mut *logic, batch.encoded[at].take()) {
                (Logic::Origin(_), _) => {}
                (Logic::Processor(processor), _) => batch.process(nodes, at, processor.as_ref())?,
                (Logic::StatefulProcessor(stage), _) => {
                    batch.step(nodes, at, |records, out| stage.process(records, out))?
                }
                (Logic::Destination(stage), None) => batch.step(nodes, at, |records, out| stage.write(records, out))?,
                (Logic::Destination(stage), Some(encoded)) => {
                    batch.follow_up(nodes, at, |out| stage.write_encoded(encoded, out))?;
                }
            }
            if let Some((closing, stage)) = tick.zip(checkpointed(logic)) {
                batch.follow_up(nodes, at, |out| stage.tick(closing, out))?;
            }
        }
        self.permit.check()?;
        Ok(self.errors.append(nodes, batch)?)
    }

    pub fn log_error(&mut self, stage: &str, failed: &Failed) -> Result<(), Fault> {
        Ok(self.errors.append_culprit(stage, failed)?)
    }

    /// Whether a restore undoes every write.
    pub fn are_transactional(&self) -> bool {
        self.stages.iter().all(|(_, logic)| !matches!(logic, Logic::Destination(stage) if !stage.is_transactional()))
    }

    pub fn prepare(&mut self, closing: bool) -> Result<PreparedStages, Fault> {
        let log = self.errors.prepare(closing)?;
        let flushes = log.flush.map(|flush| (None, flush)).into_iter().collect();
        let mut all = PreparedStages { states: IndexMap::new(), error_log: log.state, flushes };
        self.each(|id, stage| {
            let prepared = stage.prepare(closing)?;
            all.states.extend((!prepared.state.is_null()).then(|| (id.to_owned(), prepared.state)));
            all.flushes.extend(prepared.flush.map(|flush| (Some(id.to_owned()), flush)));
            Ok(())
        })?;
        Ok(all)
    }

    pub fn has_keeper(&mut self) -> bool {
        self.stages.iter_mut().any(|(_, logic)| logic.keeper().is_some())
    }

    pub fn recall(&mut self) -> Result<Option<String>, Fault> {
        self.with_keeper(|keeper| keeper.recall())
    }

    pub fn keep(&mut self, checkpoint: &str) -> Result<(), Fault> {
        self.with_keeper(|keeper| keeper.keep(checkpoint))
    }

    pub fn commit(&mut self) -> Result<(), Fault> {
        self.errors.commit()?;
        self.each(|_, stage| stage.commit())
    }

    /// The first time at which a stage wants a checkpoint.
    pub fn wake_at(&mut self) -> Option<Instant> {
        self.stages
            .iter_mut()
            .filter_map(|(_, logic)| checkpointed(logic)?.wake_at())
            .chain(self.errors.wake_at())
            .min()
    }

    fn with_keeper<T: Default>(
        &mut self,
        call: impl FnOnce(&mut dyn Keeper) -> Result<T, StageError>,
    ) -> Result<T, Fault> {
        self.permit.check()?;
        let found = self.stages.iter_mut().find_map(|(at, logic)| Some((*at, logic.keeper()?)));
        let Some((at, keeper)) = found else { return Ok(T::default()) };
        call(keeper).map_err(|error| Fault::of_stage(&self.nodes[at].id, error))
    }

    fn each(
        &mut self,
        mut call: impl FnMut(&str, &mut dyn Checkpointed) -> Result<(), StageError>,
    ) -> Result<(), Fault> {
        self.stages.iter_mut().try_for_each(|(at, logic)| {
            self.permit.check()?;
            let id = &self.nodes[*at].id;
            checkpointed(logic).map_or(Ok(()), |stage| call(id, stage).map_err(|error| Fault::of_stage(id, error)))
        })
    }
}

fn checkpointed(logic: &mut Logic) -> Option<&mut dyn Checkpointed> {
    match logic {
        Logic::Origin(_) | Logic::Processor(_) => None,
        Logic::StatefulProcessor(stage) => Some(stage.as_mut()),
        Logic::Destination(stage) => Some(stage.as_mut()),
    }
}
