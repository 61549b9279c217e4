//! One batch on its way through the stages. Runs and previews both move records with this.

use std::time::{Duration, Instant};

use millrace_model::{Feed, OnError};
use millrace_protocol::{Counts, StageCounts};
use millrace_record::Record;
use millrace_stage::{Deferred, Encoded, Encoder, ErrorRecords, Finish, Output, Processor, Rejected, StageError};

use crate::fault::Fault;
use crate::gate::REFUSED;
use crate::growth::Growth;
use crate::lineage::Deliveries;
use crate::originals::Originals;
use crate::plan::Node;
use crate::rules::Sighting;
use crate::tap::Tap;
use crate::watch::Capture;

/// The origin's index among the nodes.
pub const ORIGIN: usize = 0;

pub struct Batch {
    /// For each stage and each of its inputs, the records that wait there.
    waiting: Vec<Vec<Vec<Record>>>,
    pub originals: Originals,
    pub deliveries: Deliveries,
    /// The pipeline's own event, in a batch that carries one.
    pub lifecycle: Option<(Feed, Record)>,
    /// For each destination, what its encoder has made.
    pub encoded: Vec<Option<Encoded>>,
    pub counts: Vec<StageCounts>,
    pub errors: Vec<Failed>,
    pub finish: Option<Finish>,
    /// What the rules on its links took from it.
    pub sightings: Vec<Sighting>,
    /// In a preview or a snapshot, a copy of each finished stage's outputs.
    pub tap: Option<Tap>,
    /// The snapshot that it is read for.
    pub capture: Option<Capture>,
    /// In a preview, the error records of the stages that are not run.
    pub given_errors: Vec<Record>,
}

/// A record that was sent to error.
#[derive(Clone)]
pub struct Failed {
    pub node: usize,
    pub rejected: Rejected,
    /// As the origin read it, if that is different.
    pub original: Option<Record>,
}

impl Batch {
    pub fn new(nodes: &[Node]) -> Self {
        let counts = |node: &Node| StageCounts { outputs: vec![0; node.readers.len()], ..StageCounts::default() };
        Self {
            waiting: nodes.iter().map(|node| vec![Vec::new(); node.inputs.len()]).collect(),
            originals: Originals::None,
            deliveries: Deliveries::default(),
            lifecycle: None,
            encoded: nodes.iter().map(|_| None).collect(),
            counts: nodes.iter().map(counts).collect(),
            errors: Vec::new(),
            finish: None,
            sightings: Vec::new(),
            tap: None,
            capture: None,
            given_errors: Vec::new(),
        }
    }

    pub fn tapped(nodes: &[Node]) -> Self {
        Self { tap: Some(Tap::new(nodes)), ..Self::new(nodes) }
    }

    /// One that is to receive the records of this input a slice at a time.
    pub fn sliced(nodes: &[Node], input: Deferred) -> Self {
        Self { originals: Originals::Unparsed(input), ..Self::new(nodes) }
    }

    /// Stores the batch as its snapshot, if it has one, once it has gone as far as it will.
    pub fn finish_capture(&mut self, nodes: &[Node], fault: Option<&Fault>) {
        if let Some(capture) = self.capture.take() {
            capture.finish(nodes, self, fault);
        }
    }

    /// Takes what the origin read, and parses whatever it left unparsed.
    pub fn receive(&mut self, nodes: &[Node], mut read: Output, busy: Duration) -> Result<(), Fault> {
        let started = Instant::now();
        let originals = match read.deferred.take() {
            Some(deferred) => {
                let parsed = deferred.parse();
                (read.lanes, read.rejected) = (parsed.lanes, parsed.rejected);
                Originals::Unparsed(deferred)
            }
            None if nodes.iter().skip(1).all(|node| node.is_destination) => Originals::None,
            None => Originals::Copied(read.lanes[0].clone()),
        };
        self.deliver(nodes, ORIGIN, read.count(), read, busy + started.elapsed())?;
        self.originals = originals;
        Ok(())
    }

    pub fn receive_slice(&mut self, nodes: &[Node], slice: Output, busy: Duration) -> Result<(), Fault> {
        // What the origin rejects has no other form to look for.
        let originals = std::mem::take(&mut self.originals);
        self.deliver(nodes, ORIGIN, slice.count(), slice, busy)?;
        self.originals = originals;
        Ok(())
    }

    /// Puts the errors in the order that a whole batch gives: stage by stage, and those of a stage's gate first.
    pub fn join_slices(&mut self) {
        self.errors.sort_by_key(|failed| (failed.node, failed.rejected.error.code != REFUSED));
    }

    pub fn process(&mut self, nodes: &[Node], at: usize, processor: &dyn Processor) -> Result<(), Fault> {
        self.process_within(nodes, at, processor, Growth::of_part(1))
    }

    pub fn process_within(
        &mut self,
        nodes: &[Node],
        at: usize,
        processor: &dyn Processor,
        mut growth: Growth,
    ) -> Result<(), Fault> {
        self.step(nodes, at, |records, output| {
            if let [only] = &mut output.lanes[..] {
                only.reserve(records.len());
            }
            records.into_iter().try_for_each(|record| {
                processor.process(record, output);
                growth.check(output)
            })
        })
    }

    /// Adds the records that wait at a destination to what its encoder has made.
    pub fn encode(&mut self, nodes: &[Node], at: usize, encoder: &dyn Encoder) -> Result<(), Fault> {
        let mut encoded = self.encoded[at].take();
        self.step(nodes, at, |records, output| {
            encoded = Some(encoder.encode(records, encoded.take(), output));
            Ok(())
        })?;
        self.encoded[at] = encoded;
        Ok(())
    }

    /// Passes the records that wait at a stage through its gate and its logic, and sends the results on.
    pub fn step(
        &mut self,
        nodes: &[Node],
        at: usize,
        logic: impl FnOnce(Vec<Record>, &mut Output) -> Result<(), StageError>,
    ) -> Result<(), Fault> {
        let mut records = self.gather(nodes, at);
        self.deliveries.admit(&nodes[at], at, &mut records);
        self.call(nodes, at, records.len(), |output| match nodes[at].gate.admit(records, output) {
            admitted if admitted.is_empty() => Ok(()),
            admitted => logic(admitted, output),
        })
    }

    /// Lets a stage give output for something other than its input.
    pub fn follow_up(
        &mut self,
        nodes: &[Node],
        at: usize,
        logic: impl FnOnce(&mut Output) -> Result<(), StageError>,
    ) -> Result<(), Fault> {
        self.call(nodes, at, 0, logic)
    }

    fn call(
        &mut self,
        nodes: &[Node],
        at: usize,
        received: usize,
        logic: impl FnOnce(&mut Output) -> Result<(), StageError>,
    ) -> Result<(), Fault> {
        let (node, started) = (&nodes[at], Instant::now());
        let mut output = Output::new(node.readers.len() - usize::from(node.gives_events));
        logic(&mut output).map_err(|error| Fault::of_stage(&node.id, error))?;
        self.deliver(nodes, at, received, output, started.elapsed())
    }

    /// The records at a stage's inputs, in the order in which those are listed.
    fn gather(&mut self, nodes: &[Node], at: usize) -> Vec<Record> {
        let mut records = Vec::new();
        for (input, feed) in nodes[at].inputs.iter().enumerate() {
            let arrived = match feed {
                None => std::mem::take(&mut self.waiting[at][input]),
                Some(feed) => self.fed(nodes, *feed),
            };
            append(&mut records, arrived);
        }
        records
    }

    /// The records of a feed in this batch.
    pub fn fed(&self, nodes: &[Node], feed: Feed) -> Vec<Record> {
        if feed == Feed::Errors {
            let passed_on = self.errors.iter().filter(|failed| !nodes[failed.node].follows_errors);
            let passed_on = passed_on.map(|failed| failed.to_record(&nodes[failed.node]));
            return self.given_errors.iter().cloned().chain(passed_on).collect();
        }
        self.lifecycle.iter().filter(|(carried, _)| *carried == feed).map(|(_, event)| event.clone()).collect()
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
        let Output { mut lanes, events, rejected, finish, .. } = output;
        self.finish = self.finish.or(finish);
        self.reject(node, at, rejected)?;
        let counts = &mut self.counts[at];
        counts.input += received as u64;
        counts.busy_nanos = counts.busy_nanos.saturating_add(u64::try_from(busy.as_nanos()).unwrap_or(u64::MAX));
        counts.output += lanes.iter().map(|lane| lane.len() as u64).sum::<u64>();
        if node.is_destination {
            counts.output = counts.input.saturating_sub(counts.error + counts.discarded);
        }
        lanes.extend(node.gives_events.then_some(events));
        counts.outputs.iter_mut().zip(&lanes).for_each(|(count, lane)| *count += lane.len() as u64);
        if node.signs_records {
            lanes.iter_mut().flatten().for_each(|record| record.header.pass_through(&node.id));
        }
        if let Some(tap) = &mut self.tap {
            tap.copy(at, &lanes);
        }
        for sighting in node.rules.iter().filter_map(|rule| rule.look_at(&lanes[rule.lane])) {
            sighting.add_to(&mut self.sightings);
        }
        for (records, readers) in lanes.into_iter().zip(&node.readers) {
            // The last reader takes the records themselves, so a plain link copies nothing.
            if let Some((last, others)) = readers.split_last() {
                others.iter().for_each(|inlet| self.waiting[inlet.node][inlet.input].extend_from_slice(&records));
                append(&mut self.waiting[last.node][last.input], records);
            }
        }
        Ok(())
    }

    fn reject(&mut self, node: &Node, at: usize, rejected: Vec<Rejected>) -> Result<(), Fault> {
        for rejected in rejected {
            if node.on_error == OnError::Discard {
                self.counts[at].discarded += 1;
                continue;
            }
            let original = self.originals.of(&rejected.record.header).filter(|original| **original != rejected.record);
            let failed = Failed { node: at, original: original.cloned(), rejected };
            if node.on_error == OnError::StopPipeline {
                return Err(Fault::bad_record(&node.id, failed));
            }
            self.counts[at].error += 1;
            self.errors.push(failed);
        }
        Ok(())
    }

    /// Adds this batch's counts to a run's.
    pub fn add_to(&self, nodes: &[Node], run: &mut Counts) {
        run.records.input += self.counts[ORIGIN].input;
        for (node, counts) in nodes.iter().zip(&self.counts) {
            run.records.error += counts.error;
            let is_output = node.is_destination && !node.is_executor && !node.follows_errors;
            run.records.output += if is_output { counts.output } else { 0 };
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

impl Failed {
    /// What a stage that reads the pipeline's errors gets.
    fn to_record(&self, node: &Node) -> Record {
        let Rejected { record, error } = &self.rejected;
        let original = self.original.as_ref().filter(|_| node.error_records == ErrorRecords::Original);
        node.error_record(original.unwrap_or(record).clone(), error.code, &error.message)
    }
}

/// Moves rather than copies where it can.
fn append(records: &mut Vec<Record>, mut more: Vec<Record>) {
    if records.is_empty() { *records = more } else { records.append(&mut more) }
}
