//! All of a test's input through the stages, batch by batch and on one thread, from the start event to the stop event.

use std::time::Duration;

use millrace_model::Feed;
use millrace_model::testing::Probe;
use millrace_protocol::Outcome;
use millrace_record::Record;
use millrace_stage::{Context, Logic, Output};

use super::rig::Rig;
use crate::batch::{Batch, Failed, ORIGIN};
use crate::fault::Fault;
use crate::growth::Growth;
use crate::lifecycle;
use crate::plan::{Node, Plan};
use crate::tap::Tap;

/// As in a run.
const BATCH_RECORDS: usize = 1000;
const MAX_KEPT_MIB: usize = 256;

#[derive(Default)]
pub struct Seen {
    /// For each probe.
    pub records: Vec<Vec<Record>>,
    pub errors: Vec<SeenError>,
    /// With its reason in words that quote no record.
    pub failure: Option<(SeenError, String)>,
}

pub struct SeenError {
    pub stage: Option<String>,
    pub code: String,
    pub message: String,
    pub record: Option<Record>,
}

struct Flow {
    nodes: Vec<Node>,
    logic: Vec<Logic>,
    /// For each probe, its node and, unless it is on what that takes, the lane.
    probes: Vec<Option<(usize, Option<usize>)>>,
    seen: Seen,
    kept_bytes: usize,
}

pub fn run(Rig { plan, outputs, .. }: Rig, input: Output, probes: Vec<Probe>) -> Seen {
    let Plan { nodes, logic, context, .. } = plan;
    let node_of = |id: &str| nodes.iter().position(|node| node.id == id);
    let place = |probe: &Probe| match probe {
        Probe::Intake(id) => Some((node_of(id)?, None)),
        Probe::Output(port) => {
            let at = node_of(&port.stage)?;
            Some((at, Some(outputs[at].iter().position(|output| *output == port.output)?)))
        }
    };
    let seen = Seen { records: vec![Vec::new(); probes.len()], ..Seen::default() };
    let probes = probes.iter().map(place).collect();
    let mut flow = Flow { nodes, logic, probes, seen, kept_bytes: 0 };
    let ended = flow.run(input, &context);
    Seen {
        failure: ended.err().map(|fault| (SeenError::of_fault(&fault), fault.failure().message.clone())),
        ..flow.seen
    }
}

/// What the origin rejects comes with the first, and its other outputs with the last.
fn batches(mut input: Output, origin: &Node) -> Vec<Output> {
    let mut records = input.lanes.remove(0).into_iter();
    let mut batches: Vec<Output> = Vec::new();
    while batches.is_empty() || records.len() > 0 {
        let mut batch = Output::new(origin.readers.len() - usize::from(origin.gives_events));
        batch.lanes[0].extend(records.by_ref().take(BATCH_RECORDS));
        batch.rejected = std::mem::take(&mut input.rejected);
        if records.len() == 0 {
            batch.events = input.lanes.pop_if(|_| origin.gives_events).unwrap_or_default();
            batch.lanes.splice(1.., input.lanes.drain(..));
        }
        batches.push(batch);
    }
    batches
}

impl Flow {
    fn run(&mut self, input: Output, context: &Context) -> Result<(), Fault> {
        self.restore()?;
        self.pass(Some(lifecycle::start(context)), None)?;
        for read in batches(input, &self.nodes[ORIGIN]) {
            if self.pass(None, Some(read))? || context.stop.is_cancelled() {
                break;
            }
        }
        self.pass(Some(lifecycle::stop(context, &Outcome::Finished)), None).map(drop)
    }

    fn restore(&mut self) -> Result<(), Fault> {
        self.nodes.iter().zip(&mut self.logic).try_for_each(|(node, logic)| {
            match logic {
                Logic::StatefulProcessor(stage) => stage.restore(None),
                Logic::Destination(stage) => stage.restore(None),
                Logic::Origin(_) | Logic::Processor(_) => Ok(()),
            }
            .map_err(|error| Fault::of_stage(&node.id, error))
        })
    }

    /// One batch. Returns whether a stage has asked to finish.
    fn pass(&mut self, event: Option<(Feed, Record)>, read: Option<Output>) -> Result<bool, Fault> {
        let (mut batch, is_last) = (Batch::tapped(&self.nodes), matches!(event, Some((Feed::Stop, _))));
        batch.lifecycle = event;
        let ended = read
            .map_or(Ok(()), |read| batch.receive(&self.nodes, read, Duration::ZERO))
            .and_then(|()| (ORIGIN + 1..self.nodes.len()).try_for_each(|at| self.step(&mut batch, at, is_last)));
        let tap = batch.tap.take().filter(|tap| !tap.has_overflowed()).ok_or_else(too_large)?;
        self.keep(&tap, batch.errors)?;
        ended.map(|()| batch.finish.is_some())
    }

    fn step(&mut self, batch: &mut Batch, at: usize, is_last: bool) -> Result<(), Fault> {
        let (nodes, logic) = (&self.nodes, &mut self.logic[at]);
        batch.step(nodes, at, |records, output| {
            let probed = self.probes.iter().zip(&mut self.seen.records).filter(|(it, _)| **it == Some((at, None)));
            for (_, kept) in probed {
                self.kept_bytes += size_of_all(&records);
                kept.extend_from_slice(&records);
            }
            let mut growth = Growth::of_part(1);
            match logic {
                Logic::Origin(_) => Ok(()),
                Logic::Processor(stage) => records.into_iter().try_for_each(|record| {
                    stage.process(record, output);
                    growth.check(output)
                }),
                Logic::StatefulProcessor(stage) => stage.process(records, output),
                Logic::Destination(stage) => stage.write(records, output),
            }
        })?;
        match logic {
            Logic::StatefulProcessor(stage) if is_last => batch.follow_up(nodes, at, |output| stage.tick(true, output)),
            Logic::Destination(stage) if is_last => batch.follow_up(nodes, at, |output| stage.tick(true, output)),
            _ => Ok(()),
        }
    }

    fn keep(&mut self, tap: &Tap, errors: Vec<Failed>) -> Result<(), Fault> {
        for (probe, kept) in self.probes.iter().zip(&mut self.seen.records) {
            if let Some((at, Some(lane))) = *probe {
                self.kept_bytes += size_of_all(tap.lane(at, lane));
                kept.extend_from_slice(tap.lane(at, lane));
            }
        }
        for Failed { node, rejected, .. } in errors {
            self.kept_bytes += rejected.record.approximate_size();
            let (stage, code) = (Some(self.nodes[node].id.clone()), rejected.error.code.to_owned());
            self.seen.errors.push(SeenError {
                stage,
                code,
                message: rejected.error.message,
                record: Some(rejected.record),
            });
        }
        if self.kept_bytes > MAX_KEPT_MIB << 20 { Err(too_large()) } else { Ok(()) }
    }
}

impl SeenError {
    fn of_fault(fault: &Fault) -> Self {
        let failure = fault.failure().clone();
        let message = fault.detail().map_or(failure.message, str::to_owned);
        let record = fault.culprit().map(|culprit| culprit.rejected.record.clone());
        Self { stage: failure.stage, code: failure.code, message, record }
    }
}

fn size_of_all(records: &[Record]) -> usize {
    records.iter().map(Record::approximate_size).sum()
}

fn too_large() -> Fault {
    Fault::new("too_large", "The stages make more records than a test can hold. Give it less input.")
}
