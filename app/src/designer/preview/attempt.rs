//! What it takes to get one result from the engine: the records to start from, and the edits to lay over them.

use std::sync::Arc;

use indexmap::IndexMap;
use millrace_model::{Graph, Parameters, Stage, Verdict};
use millrace_protocol::{Preview, PreviewRequest, StagePreview};

use super::configuration::{Configuration, Source};
use super::edits::Edits;
use super::snapshots;
use super::subject::Subject;
use super::trial::{Provenance, Trial};
use crate::api;

/// Why there is no new result.
#[derive(Clone, PartialEq)]
pub enum Fault {
    /// The browser can tell that an engine would refuse it.
    Invalid(Verdict),
    /// By its name.
    NoSnapshot(String),
    NoEngine(&'static str),
    Call(api::Error),
}

impl Fault {
    pub fn verdict(&self) -> Option<&Verdict> {
        match self {
            Self::Invalid(verdict) => Some(verdict),
            Self::Call(error) => error.verdict(),
            Self::NoSnapshot(_) | Self::NoEngine(_) => None,
        }
    }
}

impl From<api::Error> for Fault {
    fn from(error: api::Error) -> Self {
        Self::Call(error)
    }
}

/// All that decides which records are read. While it stays the same, they need not be read again.
#[derive(Clone, PartialEq)]
pub struct Basis {
    engine: String,
    configuration: Configuration,
    origin: Stage,
    parameters: Parameters,
}

/// What the source gave, before any edit.
pub struct Reading {
    pub basis: Basis,
    records: StagePreview,
    timed_out: bool,
}

pub struct Attempt {
    pipeline_id: String,
    subject: Subject,
    pub basis: Basis,
    pub edits: Edits,
    /// With none, the source is read.
    pub reading: Option<Arc<Reading>>,
    pub writes: bool,
}

impl Attempt {
    pub fn new(
        pipeline_id: String,
        engine: String,
        subject: Subject,
        configuration: Configuration,
    ) -> Result<Self, Fault> {
        let origin = subject.check(matches!(configuration.source, Source::Snapshot { .. })).map_err(Fault::Invalid)?;
        let origin = Stage { name: String::new(), description: String::new(), ..origin.clone() };
        let basis = Basis { engine, configuration, parameters: subject.flow().parameters_read_by(&origin), origin };
        Ok(Self { pipeline_id, subject, basis, edits: Edits::default(), reading: None, writes: false })
    }

    /// An edit needs the output that it changes, so each edited stage costs one more call. Only the last call writes.
    pub async fn perform(mut self) -> Result<(Trial, Option<Arc<Reading>>), Fault> {
        if let (None, Source::Snapshot { id, name }) = (&self.reading, &self.basis.configuration.source) {
            let records = self.records_of_snapshot(id).await?.ok_or_else(|| Fault::NoSnapshot(name.clone()))?;
            self.reading = Some(Arc::new(Reading { basis: self.basis.clone(), records, timed_out: false }));
        }
        let (origin, flow) = (self.basis.origin.id.clone(), self.subject.flow().clone());
        let mut given = IndexMap::from_iter(self.reading.iter().map(|read| (origin.clone(), read.records.clone())));
        let graph = Graph::of(&flow);
        for at in graph.order() {
            let id = &flow.stages[at].id;
            if self.edits.touch(id) && !given.contains_key(id) {
                // Those before it are kept too: run again, they might not give what it was given.
                let before = graph.upstream_of(at).into_iter().map(|at| &flow.stages[at]);
                let before = before.filter(|stage| !self.subject.is_sink(stage)).map(|stage| &stage.id);
                let kept: Vec<_> = before.chain([&origin, id]).collect();
                let preview = self.call(given.clone(), false).await?;
                given.extend(completed(preview).filter(|(id, _)| kept.contains(&id)));
            }
            given.get_mut(id).into_iter().for_each(|seen| self.edits.apply(id, seen));
        }
        let mut preview = self.call(given, self.writes).await?;
        preview.timed_out |= self.reading.as_ref().is_some_and(|reading| reading.timed_out);
        let provenance =
            Provenance::Run { source: self.basis.configuration.source, edits: self.edits, wrote: self.writes };
        Ok((Trial::new(self.subject, preview, provenance), self.reading))
    }

    async fn call(&mut self, given: IndexMap<String, StagePreview>, write: bool) -> api::Result<Preview> {
        let Basis { engine, configuration, origin, .. } = &self.basis;
        let request = PreviewRequest {
            document: self.subject.document.clone(),
            records: Some(configuration.records),
            time_limit_millis: Some(configuration.time_limit_millis),
            test_origin: self.subject.reads_test_origin(),
            given,
            write,
        };
        let preview = api::engine::preview(engine, &request).await?;
        // A back end cannot be given rows, so it reads them again each time.
        let can_reuse = !self.subject.document.engine.is_set_based();
        if can_reuse && self.reading.is_none() && !failed_at(&preview, &origin.id) {
            let reading = |records: &StagePreview| {
                Arc::new(Reading { basis: self.basis.clone(), records: records.clone(), timed_out: preview.timed_out })
            };
            self.reading = preview.stages.get(&origin.id).map(reading);
        }
        Ok(preview)
    }

    /// What the snapshot's origin gave, as the outputs of today's origin, which may have gained or lost its events.
    async fn records_of_snapshot(&self, id: &str) -> api::Result<Option<StagePreview>> {
        let Some(mut snapshot) = snapshots::get(&self.pipeline_id, id).await? else { return Ok(None) };
        let then = Subject::new(snapshot.document, self.subject.catalog.clone(), false);
        let Some(origin) = then.origin() else { return Ok(None) };
        let mut seen = snapshot.preview.stages.swap_remove(&origin.id).unwrap_or_default();
        let mut outputs: IndexMap<_, _> = then.outputs_of(origin).into_iter().zip(seen.outputs).collect();
        let names = self.subject.outputs_of(&self.basis.origin);
        seen.outputs = names.iter().map(|name| outputs.swap_remove(name).unwrap_or_default()).collect();
        Ok(Some(seen))
    }
}

fn failed_at(preview: &Preview, stage: &str) -> bool {
    preview.failure.as_ref().is_some_and(|failure| failure.stage.as_deref() == Some(stage))
}

/// A stage that failed must run again, or its failure would be lost.
fn completed(preview: Preview) -> impl Iterator<Item = (String, StagePreview)> {
    let failed = preview.failure.and_then(|failure| failure.stage);
    preview.stages.into_iter().filter(move |(id, _)| Some(id) != failed.as_ref())
}
