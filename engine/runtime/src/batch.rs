//! One batch on its way through the stages. Runs and previews both move records with this.

use std::time::{Duration, Instant};

use millrace_model::OnError;
use millrace_protocol::{Counts, StageCounts};
use millrace_record::Record;
use millrace_stage::{Output, Processor, Rejected, StageError};

use crate::fault::Fault;
use crate::plan::Node;

/// The origin's index among the nodes.
pub const ORIGIN: usize = 0;

pub struct Batch {
    /// For each stage and each of its inputs, the records that wait there.
    waiting: Vec<Vec<Vec<Record>>>,
    pub counts: Vec<StageCounts>,
    /// The records sent to error, each with its stage's index.
    pub errors: Vec<(usize, Rejected)>,
    /// In a preview, a copy of each finished stage's outputs.
    pub tapped: Option<Vec<Vec<Vec<Record>>>>,
}

impl Batch {
    pub fn new(nodes: &[Node]) -> Self {
        Self {
            waiting: nodes.iter().map(|node| vec![Vec::new(); node.input_count]).collect(),
            counts: vec![StageCounts::default(); nodes.len()],
            errors: Vec::new(),
            tapped: None,
        }
    }

    pub fn receive(&mut self, nodes: &[Node], read: Output, busy: Duration) -> Result<(), Fault> {
        self.deliver(nodes, ORIGIN, read.count(), read, busy)
    }

    pub fn process(&mut self, nodes: &[Node], at: usize, processor: &dyn Processor) -> Result<(), Fault> {
        self.step(nodes, at, |records, output| {
            records.into_iter().for_each(|record| processor.process(record, output));
            Ok(())
        })
    }

    /// Passes the records that wait at a stage through its gate and its logic, and sends the results on.
    pub fn step(
        &mut self,
        nodes: &[Node],
        at: usize,
        logic: impl FnOnce(Vec<Record>, &mut Output) -> Result<(), StageError>,
    ) -> Result<(), Fault> {
        let (node, started) = (&nodes[at], Instant::now());
        let mut inputs = std::mem::take(&mut self.waiting[at]).into_iter();
        let mut records = inputs.next().unwrap_or_default();
        records.extend(inputs.flatten());
        let received = records.len();
        let mut output = Output::new(node.readers.len());
        let admitted = node.gate.admit(records, &mut output);
        if !admitted.is_empty() {
            logic(admitted, &mut output).map_err(|error| Fault::of_stage(&node.id, error))?;
        }
        self.deliver(nodes, at, received, output, started.elapsed())
    }

    fn deliver(
        &mut self,
        nodes: &[Node],
        at: usize,
        received: usize,
        output: Output,
        busy: Duration,
    ) -> Result<(), Fault> {
        let node = &nodes[at];
        let Output { mut lanes, mut rejected, .. } = output;
        let counts = &mut self.counts[at];
        counts.input = received as u64;
        counts.busy_nanos = u64::try_from(busy.as_nanos()).unwrap_or(u64::MAX);
        counts.outputs = lanes.iter().map(|lane| lane.len() as u64).collect();
        let written = received.saturating_sub(rejected.len()) as u64;
        counts.output = if node.is_destination { written } else { counts.outputs.iter().sum() };
        match node.on_error {
            OnError::StopPipeline if rejected.is_empty() => {}
            OnError::StopPipeline => return Err(Fault::bad_record(&node.id, rejected.swap_remove(0))),
            OnError::Discard => counts.discarded = rejected.len() as u64,
            OnError::ToError => {
                counts.error = rejected.len() as u64;
                self.errors.extend(rejected.into_iter().map(|rejected| (at, rejected)));
            }
        }
        if node.signs_records {
            lanes.iter_mut().flatten().for_each(|record| record.header.pass_through(&node.id));
        }
        if let Some(tapped) = &mut self.tapped {
            tapped.push(lanes.clone());
        }
        for (records, readers) in lanes.into_iter().zip(&node.readers) {
            // The last reader takes the records themselves, so a plain link copies nothing.
            if let Some((last, others)) = readers.split_last() {
                others.iter().for_each(|inlet| self.waiting[inlet.node][inlet.input].clone_from(&records));
                self.waiting[last.node][last.input] = records;
            }
        }
        Ok(())
    }

    /// Adds this batch's counts to a run's.
    pub fn add_to(&self, nodes: &[Node], run: &mut Counts) {
        run.records.input += self.counts[ORIGIN].input;
        for (node, counts) in nodes.iter().zip(&self.counts) {
            run.records.error += counts.error;
            run.records.output += if node.is_destination { counts.output } else { 0 };
            let sum = run.stages.entry(node.id.clone()).or_default();
            sum.input += counts.input;
            sum.output += counts.output;
            sum.error += counts.error;
            sum.discarded += counts.discarded;
            sum.busy_nanos = sum.busy_nanos.saturating_add(counts.busy_nanos);
            sum.outputs.resize(node.readers.len(), 0);
            sum.outputs.iter_mut().zip(&counts.outputs).for_each(|(sum, count)| *sum += count);
        }
    }
}
