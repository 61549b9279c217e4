//! Copies of what each stage passes on in one batch, for previews and snapshots.

use millrace_protocol::{Failure, Preview};
use millrace_record::Record;

use crate::batch::Batch;
use crate::fault::Fault;
use crate::plan::Node;
use crate::view;

/// Records are copied at every stage, so a long pipeline multiplies them.
const LIMIT_BYTES: usize = 128 * 1024 * 1024;

pub struct Tap {
    /// For each stage that has had its turn, and each of its outputs.
    stages: Vec<Option<Vec<Vec<Record>>>>,
    bytes: usize,
}

impl Tap {
    pub fn new(nodes: &[Node]) -> Self {
        Self { stages: vec![None; nodes.len()], bytes: 0 }
    }

    pub fn copy(&mut self, at: usize, lanes: &[Vec<Record>]) {
        self.bytes += lanes.iter().flatten().map(Record::approximate_size).sum::<usize>();
        if !self.has_overflowed() {
            let copies = self.stages[at].get_or_insert_with(|| vec![Vec::new(); lanes.len()]);
            copies.iter_mut().zip(lanes).for_each(|(copy, lane)| copy.extend_from_slice(lane));
        }
    }

    pub fn lane(&self, at: usize, lane: usize) -> &[Record] {
        self.stages[at].as_ref().map_or(&[], |lanes| &lanes[lane])
    }

    pub fn has_overflowed(&self) -> bool {
        self.bytes > LIMIT_BYTES
    }

    pub fn overflow() -> Fault {
        let limit = LIMIT_BYTES >> 20;
        Fault::new("too_large", format!("The records of all stages take over {limit} MiB. Ask for fewer records."))
    }
}

/// Adds what a tapped batch has been through to a preview.
pub fn describe(nodes: &[Node], batch: &Batch, preview: &mut Preview) {
    let stages = batch.tap.iter().flat_map(|tap| tap.stages.iter().enumerate());
    for (at, lanes) in stages.filter_map(|(at, lanes)| Some((at, lanes.as_ref()?))) {
        let stage = preview.stages.entry(nodes[at].id.clone()).or_default();
        let fed = nodes[at].inputs.iter().flatten().flat_map(|&feed| batch.fed(nodes, feed));
        stage.fed.extend(fed.map(|record| view::record(&record)));
        stage.outputs.resize(lanes.len(), Vec::new());
        stage.outputs.iter_mut().zip(lanes).for_each(|(views, lane)| views.extend(lane.iter().map(view::record)));
        let errors = batch.errors.iter().filter(|failed| failed.node == at);
        stage.errors.extend(errors.map(|failed| view::error(&failed.rejected)));
        stage.discarded += batch.counts[at].discarded;
    }
}

pub fn describe_fault(fault: &Fault, preview: &mut Preview) {
    let failure = fault.failure();
    if let (Some(stage), Some(culprit)) = (&failure.stage, fault.culprit()) {
        preview.stages.entry(stage.clone()).or_default().errors.push(view::error(&culprit.rejected));
    }
    // A preview goes to its user and not to the hub, so it can say everything.
    let message = [failure.message.as_str()].into_iter().chain(fault.detail()).collect::<Vec<_>>().join(" ");
    preview.failure = Some(Failure { message, ..failure.clone() });
}
