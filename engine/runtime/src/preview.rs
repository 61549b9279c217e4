//! One batch through the real stages, with nothing written, committed or kept.

use std::time::Duration;

use millrace_model::Verdict;
use millrace_protocol::{Failure, Preview, StagePreview};
use millrace_stage::{BatchLimit, Logic, Origin, Output, StageError, Supply};
use tokio_util::sync::CancellationToken;

use crate::batch::Batch;
use crate::fault::Fault;
use crate::plan::{self, Node, Placement, Plan, Purpose};
use crate::{Launch, Runtime, lifecycle, view};

/// A preview copies its records at every stage, and a browser has to show them.
const PREVIEW_BYTES: usize = 8 * 1024 * 1024;

impl Runtime {
    /// Reads one batch of up to `records` from the start of the origin. It blocks, until `stop` at the latest.
    pub fn preview(&self, launch: &Launch, records: usize, stop: &CancellationToken) -> Result<Preview, Verdict> {
        let placement = Placement { stop: stop.clone(), ..Placement::default() };
        let built = plan::build(&self.registry, launch, Purpose::Preview, placement);
        let Plan { nodes, logic, context, .. } = built.plan.ok_or(built.verdict)?;
        let mut batch = Batch::new(&nodes);
        batch.tapped = Some(Vec::new());
        batch.lifecycle = Some(lifecycle::start(&context));
        let limit = BatchLimit { records, bytes: PREVIEW_BYTES, may_defer: false };
        let fault = logic
            .into_iter()
            .enumerate()
            .find_map(|(at, logic)| step(&mut batch, &nodes, at, logic, limit, stop).err());
        Ok(describe(&nodes, batch, fault))
    }
}

fn step(
    batch: &mut Batch,
    nodes: &[Node],
    at: usize,
    logic: Logic,
    limit: BatchLimit,
    stop: &CancellationToken,
) -> Result<(), Fault> {
    match logic {
        Logic::Origin(mut origin) => {
            let read = read(origin.as_mut(), limit, stop).map_err(|error| Fault::of_stage(&nodes[at].id, error))?;
            batch.receive(nodes, read, Duration::ZERO)
        }
        Logic::Processor(processor) => batch.process(nodes, at, processor.as_ref()),
        Logic::StatefulProcessor(mut processor) => {
            processor.restore(None).map_err(|error| Fault::of_stage(&nodes[at].id, error))?;
            batch.step(nodes, at, |records, output| processor.process(records, output))?;
            batch.follow_up(nodes, at, |output| processor.tick(true, output))
        }
        Logic::Destination(_) => batch.step(nodes, at, |_, _| Ok(())),
    }
}

fn read(origin: &mut dyn Origin, limit: BatchLimit, stop: &CancellationToken) -> Result<Output, StageError> {
    let mut output = Output::limited(limit);
    origin.restore(None)?;
    while origin.read(&mut output)? == Supply::More && output.count() == 0 && !stop.is_cancelled() {}
    Ok(output)
}

fn describe(nodes: &[Node], batch: Batch, fault: Option<Fault>) -> Preview {
    let mut preview = Preview::default();
    for (at, lanes) in batch.tapped.iter().flatten().enumerate() {
        let errors = batch.errors.iter().filter(|failed| failed.node == at);
        let fed = nodes[at].inputs.iter().flatten().flat_map(|&feed| batch.fed(nodes, feed));
        let stage = StagePreview {
            fed: fed.map(|record| view::record(&record)).collect(),
            outputs: lanes.iter().map(|lane| lane.iter().map(view::record).collect()).collect(),
            errors: errors.map(|failed| view::error(&failed.rejected)).collect(),
            discarded: batch.counts[at].discarded,
        };
        preview.stages.insert(nodes[at].id.clone(), stage);
    }
    if let Some(fault) = fault {
        let failure = fault.failure();
        if let (Some(stage), Some(culprit)) = (&failure.stage, fault.culprit()) {
            preview.stages.entry(stage.clone()).or_default().errors.push(view::error(&culprit.rejected));
        }
        // A preview goes to its user and not to the hub, so it can say everything.
        let message = [failure.message.as_str()].into_iter().chain(fault.detail()).collect::<Vec<_>>().join(" ");
        preview.failure = Some(Failure { message, ..failure.clone() });
    }
    preview
}
