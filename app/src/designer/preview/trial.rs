//! One result of a preview, or one snapshot: what each stage gave.

use std::sync::Arc;

use indexmap::IndexMap;
use millrace_model::{EVENT_OUTPUT, Port, Stage};
use millrace_protocol::{Counts, Failure, Preview, RecordView, SnapshotInfo, StageCounts, StagePreview};

use super::configuration::Source;
use super::edits::{Edits, RecordKey};
use super::subject::Subject;

/// The most paths that are offered for completion.
const MAX_FIELDS: usize = 2000;

pub struct Trial {
    /// As it was previewed. The author may have edited it since.
    pub subject: Subject,
    pub provenance: Provenance,
    pub failure: Option<Failure>,
    pub timed_out: bool,
    /// By id in the flow, in the order of execution.
    pub stages: IndexMap<String, Seen>,
}

pub enum Provenance {
    Run { source: Source, edits: Edits, wrote: bool },
    Captured(SnapshotInfo),
}

/// A [`StagePreview`] whose records can be shared with the views.
pub struct Seen {
    pub fed: Vec<Arc<RecordView>>,
    /// By the name of the output.
    pub outputs: IndexMap<String, Vec<(RecordKey, Arc<RecordView>)>>,
    /// Each with its code and message.
    pub errors: Vec<(String, String, Arc<RecordView>)>,
    pub discarded: u64,
}

impl Seen {
    fn new(id: &str, names: Vec<String>, seen: StagePreview) -> Self {
        let mut keys = RecordKey::all(id, &seen).into_iter();
        let keyed = |records: Vec<RecordView>| {
            records.into_iter().zip(keys.by_ref()).map(|(record, key)| (key, Arc::new(record))).collect()
        };
        Self {
            fed: seen.fed.into_iter().map(Arc::new).collect(),
            outputs: names.into_iter().zip(seen.outputs.into_iter().map(keyed)).collect(),
            errors: seen.errors.into_iter().map(|error| (error.code, error.message, Arc::new(error.record))).collect(),
            discarded: seen.discarded,
        }
    }
}

impl Trial {
    pub fn new(subject: Subject, preview: Preview, provenance: Provenance) -> Self {
        let seen = |(id, seen): (String, StagePreview)| {
            let seen = Seen::new(&id, subject.outputs_of(subject.flow().stage(&id)?), seen);
            Some((id, seen))
        };
        let stages = preview.stages.into_iter().filter_map(seen).collect();
        Self { subject, provenance, failure: preview.failure, timed_out: preview.timed_out, stages }
    }

    /// Whether destinations really took their records.
    pub fn wrote(&self) -> bool {
        matches!(self.provenance, Provenance::Run { wrote: true, .. } | Provenance::Captured(_))
    }

    pub fn counts(&self) -> Counts {
        let counts = |(id, seen): (&String, &Seen)| {
            let stage = self.subject.flow().stage(id)?;
            let (error, discarded) = (seen.errors.len() as u64, seen.discarded);
            let received = self.entering(stage, |_| true).count() as u64;
            let sent = seen.outputs.iter().filter(|(name, _)| *name != EVENT_OUTPUT);
            let sent = sent.map(|(_, records)| records.len() as u64).sum::<u64>();
            let input = if stage.inputs.is_empty() { sent + error + discarded } else { received };
            let output = if self.subject.is_sink(stage) { received.saturating_sub(error + discarded) } else { sent };
            let outputs = seen.outputs.values().map(|records| records.len() as u64).collect();
            Some((id.clone(), StageCounts { input, output, error, discarded, outputs, ..StageCounts::default() }))
        };
        Counts { stages: self.stages.iter().filter_map(counts).collect(), ..Counts::default() }
    }

    /// What a stage got from the pipeline's feeds, and from those of its inputs that are `wanted`.
    pub fn entering<'a>(
        &'a self,
        stage: &'a Stage,
        wanted: impl Fn(&Port) -> bool + 'a,
    ) -> impl Iterator<Item = &'a Arc<RecordView>> {
        let linked = stage.inputs.iter().filter(move |port| wanted(port)).flat_map(|port| self.leaving(port));
        linked.map(|(_, record)| record).chain(self.stages.get(&stage.id).into_iter().flat_map(|seen| &seen.fed))
    }

    pub fn leaving(&self, port: &Port) -> &[(RecordKey, Arc<RecordView>)] {
        self.stages.get(&port.stage).and_then(|seen| seen.outputs.get(&port.output)).map_or(&[], Vec::as_slice)
    }
}

/// Each path that these records have, with its type in the first that has it.
pub fn fields_of<'a>(records: impl Iterator<Item = &'a Arc<RecordView>>) -> Vec<(String, String)> {
    let mut fields = IndexMap::new();
    for (path, type_name) in records.flat_map(|record| &record.types).filter(|(path, _)| *path != "/") {
        fields.entry(path).or_insert(type_name);
        if fields.len() == MAX_FIELDS {
            break;
        }
    }
    fields.into_iter().map(|(path, type_name)| (path.clone(), type_name.clone())).collect()
}
