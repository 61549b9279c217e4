//! One run of a preview, read stage by stage.

use std::sync::Arc;

use indexmap::IndexMap;
use millrace_model::{Catalog, EVENT_OUTPUT, Pipeline, Port, Role, Stage};
use millrace_protocol::{Counts, Preview, RecordView, StageCounts};

pub struct Trial {
    /// As it was previewed. The author may have edited it since.
    pub document: Pipeline,
    pub catalog: Arc<Catalog>,
    pub preview: Preview,
}

/// What a stage did with a record.
#[derive(Clone, PartialEq)]
pub enum Fate {
    Output(String),
    Error {
        code: String,
        message: String,
    },
    /// A destination took it.
    Accepted,
    /// A destination discarded some records, and the engine does not say which.
    AcceptedOrDiscarded,
    /// Nothing came of it.
    Dropped,
}

/// The way of one record through one stage.
#[derive(Clone)]
pub struct Passage {
    /// A record goes by its place among those that the origin read, from 1, and an event by its type.
    pub label: String,
    pub input: Option<RecordView>,
    pub output: Option<RecordView>,
    pub fate: Fate,
}

impl Trial {
    pub fn counts(&self) -> Counts {
        let counts = |(id, seen): (&String, &millrace_protocol::StagePreview)| {
            let stage = self.document.stage(id)?;
            let (error, discarded) = (seen.errors.len() as u64, seen.discarded);
            let events = self.leaving(&Port::new(id, EVENT_OUTPUT)).map_or(0, Vec::len);
            let received = self.inputs(stage).count() as u64;
            let sent = (seen.outputs.iter().flatten().count() - events) as u64;
            let input = if stage.inputs.is_empty() { sent + error + discarded } else { received };
            let output = if self.is_sink(stage) { received.saturating_sub(error + discarded) } else { sent };
            Some((id.clone(), StageCounts { input, output, error, discarded, ..StageCounts::default() }))
        };
        Counts { stages: self.preview.stages.iter().filter_map(counts).collect(), ..Counts::default() }
    }

    /// None if the preview did not reach this stage.
    pub fn passages(&self, id: &str) -> Option<Vec<Passage>> {
        let (stage, seen) = (self.document.stage(id)?, self.preview.stages.get(id)?);
        let names = self.document.outputs_of(&self.catalog, stage);
        let sent = names.iter().zip(&seen.outputs);
        let sent = sent.flat_map(|(name, records)| records.iter().map(|record| (record, Fate::Output(name.clone()))));
        let failed = seen.errors.iter();
        let failed = failed
            .map(|error| (&error.record, Fate::Error { code: error.code.clone(), message: error.message.clone() }));

        // The engine's order for the origin's records holds at every stage, so that a record keeps its number.
        let read = self.preview.stages.values().take(1);
        let read = read.flat_map(|origin| {
            origin.outputs.iter().take(1).flatten().chain(origin.errors.iter().map(|error| &error.record))
        });
        let mut families: IndexMap<&str, (Vec<_>, Vec<_>)> =
            read.map(|record| (&*record.id, Default::default())).collect();
        self.inputs(stage).for_each(|record| families.entry(&record.id).or_default().0.push(record));
        sent.chain(failed).for_each(|result| families.entry(&result.0.id).or_default().1.push(result));

        let unseen = match (self.is_sink(stage), seen.discarded) {
            (true, 0) => Fate::Accepted,
            (true, _) => Fate::AcceptedOrDiscarded,
            (false, _) => Fate::Dropped,
        };
        let mut passages = Vec::new();
        for (number, (inputs, results)) in (1..).zip(families.values()) {
            let first = inputs.first().copied().or(results.first().map(|(record, _)| *record));
            let name = match first.and_then(|record| record.attributes.get("sdc.event.type")) {
                Some(event_type) => format!("Event {event_type}"),
                None => format!("Record {number}"),
            };
            let count = inputs.len().max(results.len());
            // Records that share an id, after a split or where branches meet, are paired in their order.
            for at in 0..count {
                let input = inputs.get(at).or(inputs.last()).map(|&record| record.clone());
                let (output, fate) = results.get(at).map(|(record, fate)| ((*record).clone(), fate.clone())).unzip();
                let label = if count == 1 { name.clone() } else { format!("{name}, {} of {count}", at + 1) };
                passages.push(Passage { label, input, output, fate: fate.unwrap_or_else(|| unseen.clone()) });
            }
        }
        Some(passages)
    }

    fn inputs<'a>(&'a self, stage: &'a Stage) -> impl Iterator<Item = &'a RecordView> {
        let fed = self.preview.stages.get(&stage.id).map(|seen| &seen.fed);
        stage.inputs.iter().filter_map(|port| self.leaving(port)).chain(fed).flatten()
    }

    fn leaving(&self, port: &Port) -> Option<&Vec<RecordView>> {
        let names = self.document.outputs_of(&self.catalog, self.document.stage(&port.stage)?);
        self.preview.stages.get(&port.stage)?.outputs.get(names.iter().position(|name| *name == port.output)?)
    }

    fn is_sink(&self, stage: &Stage) -> bool {
        matches!(self.catalog.role_of(stage), Some(Role::Destination | Role::Executor))
    }
}
